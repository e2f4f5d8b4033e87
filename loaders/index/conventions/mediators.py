"""Nodes that only join other nodes: list cells, containers, OWL restrictions and events."""

import polars as pl

from localqa.loaders.index.conventions.draft import ProfileDraft, is_domain_predicate
from localqa.loaders.index.conventions.triple_table import OBJECT, S
from localqa.loaders.index.conventions.vocabulary import CONVENTIONS
from localqa.store.profile import ANY_MEMBER, LAST_MEMBER, Derivation, Guard, PathStep, PropertyPath
from localqa.store.schema import BLANK, LABELS, OWL, RDF, RDFS

FIRST, REST, ON_PROPERTY = RDF + "first", RDF + "rest", OWL + "onProperty"
ORDINALS = ("first", "second", "third", "fourth", "fifth")
_SUBCLASS, _EQUIVALENT_CLASS, _INTERSECTION = RDFS + "subClassOf", OWL + "equivalentClass", OWL + "intersectionOf"
_FILLERS = (OWL + "someValuesFrom", OWL + "hasValue")
_CLASS_OPERATORS = (_INTERSECTION, OWL + "unionOf", OWL + "complementOf", OWL + "oneOf")
_FIRST_STEP, _REST_STEP, _CELLS_STEP = PathStep((FIRST,)), PathStep((REST,)), PathStep((REST,), True)


def add_collections(draft: ProfileDraft) -> None:
    """Replace each list or container with its members, and add a relation for each position."""
    list_predicates = _find_referring_predicates(draft, FIRST)
    container_predicates = _find_referring_predicates(draft, ANY_MEMBER)
    for iri in sorted(filter(is_domain_predicate, {*list_predicates, *container_predicates, *draft.derivations})):
        predicates = draft.get_implying_predicates(iri)
        lists = tuple(name for name in predicates if name in list_predicates)
        containers = tuple(name for name in predicates if name in container_predicates)
        if lists:
            path = PathStep(lists), PathStep((FIRST, REST), True)
            draft.extend_derivation(iri, path, mediator_predicates=(FIRST,))
            draft.conventions.add("RDF lists")
            draft.hidden_predicates.update((FIRST, REST))
        if containers:
            path = PathStep(containers), PathStep((ANY_MEMBER,))
            draft.extend_derivation(iri, path, mediator_predicates=(ANY_MEMBER,))
        if lists or containers:
            _add_positions(draft, iri, lists, containers)
    if draft.table.member_predicates:
        draft.conventions.add("RDF containers")
        draft.hidden_predicates.update(draft.table.member_predicates)
        if not draft.table.read_pairs(ANY_MEMBER).filter(~S.str.starts_with(f"<{BLANK}")).is_empty():
            draft.extend_derivation(RDFS + "member", (PathStep((ANY_MEMBER,)),))  # A question can name the container.


def _find_referring_predicates(draft: ProfileDraft, member_predicate: str) -> set[str]:
    """Return the predicates with an object that is a subject of `member_predicate`."""
    if (collections := draft.table.read_pairs(member_predicate)["s"]).is_empty():
        return set()
    predicates = draft.table.find_predicates(OBJECT.is_in(collections.implode()))
    return set(filter(is_domain_predicate, predicates))


def _add_positions(draft: ProfileDraft, iri: str, lists: tuple[str, ...], containers: tuple[str, ...]) -> None:
    sequences = PathStep(containers, guard=Guard(RDF + "type", (RDF + "Seq",)))  # The other containers have no order.
    positions: dict[str, tuple[PropertyPath, str]] = {
        ordinal: ((_REST_STEP,) * index, f"{ANY_MEMBER}{index + 1}") for index, ordinal in enumerate(ORDINALS)
    }
    positions["last"] = (PathStep((REST,), True, Guard(REST, (RDF + "nil",))),), LAST_MEMBER
    for ordinal, (cell_steps, member) in positions.items():
        paths = (PathStep(lists), *cell_steps, _FIRST_STEP), (sequences, PathStep((member,)))
        used_paths = tuple(path for path in paths if path[0].predicates)
        draft.add_relation(Derivation(used_paths, (FIRST,) * bool(lists), names=(ordinal + " {}",), base=iri))


def add_restrictions(draft: ProfileDraft) -> None:
    """Read "A is a subclass of (P some B)" as the fact "A P B"."""
    table = draft.table
    if not (restricted := {term[1:-1] for term in table.read_pairs(ON_PROPERTY)["o"]}):
        return
    table.load_predicates((_SUBCLASS, _EQUIVALENT_CLASS, FIRST, REST, *_FILLERS, *_CLASS_OPERATORS))
    operators = (iri for iri in _CLASS_OPERATORS if iri in table.predicates)
    anonymous = (iri for iri in operators if table.read_pairs(iri)["s"].str.starts_with(f"<{BLANK}").all())
    mediator_predicates = (ON_PROPERTY, *anonymous)
    parents = tuple(iri for iri in (_SUBCLASS, _EQUIVALENT_CLASS) if iri in table.predicates)
    fillers = tuple(iri for iri in _FILLERS if iri in table.predicates)
    draft.hidden_predicates.update((FIRST, REST))  # the operands of class expressions
    if _SUBCLASS in parents:
        draft.extend_derivation(_SUBCLASS, mediator_predicates=mediator_predicates)
        draft.conventions.add("OWL restrictions")
    for iri in sorted(filter(is_domain_predicate, restricted)) if parents and fillers else ():
        # "A part of some B" does not imply "B has part some A", so only sub-properties apply.
        guard = Guard(ON_PROPERTY, tuple(name for name in draft.implications.get(iri, (iri,)) if name in restricted))
        conjuncts = PathStep(parents), PathStep((_INTERSECTION,)), _CELLS_STEP, PathStep((FIRST,), guard=guard)
        paths = (PathStep(parents, guard=guard), PathStep(fillers)), (*conjuncts, PathStep(fillers))
        if used_paths := [path for path in paths if table.evaluate_path(path).height]:
            draft.extend_derivation(iri, *used_paths, mediator_predicates=mediator_predicates)
            draft.conventions.add("OWL restrictions")


def add_events(draft: ProfileDraft) -> None:
    """Add a relation such as "place of birth" for each path through an event."""
    for text, names in CONVENTIONS["events"].items():
        if (path := draft.resolver.resolve_path(text)) and draft.add_relation(Derivation((path,), names=tuple(names))):
            draft.conventions.add("CRM events")
            nodes = pl.concat([draft.table.evaluate_path(path[:length]) for length in range(1, len(path))])
            labelled_nodes = draft.table.read_pairs(*LABELS).select(o=S)
            draft.mark_mediators(nodes.join(labelled_nodes, on="o", how="anti")["o"])

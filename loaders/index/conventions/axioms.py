"""Property axioms: inverse, symmetric, equivalent and sub-properties."""

from collections import defaultdict
from collections.abc import Iterator

from localqa.loaders.index.conventions.draft import ProfileDraft, is_fact_predicate, is_public_iri
from localqa.loaders.index.conventions.triple_table import OBJECT
from localqa.loaders.index.conventions.vocabulary import CONVENTIONS, expand_name, invert_predicate
from localqa.logical_form.plans import INVERSE_PREFIX
from localqa.store.profile import Derivation, PathStep
from localqa.store.schema import BLANK, OWL, RDF, RDFS

SUBPROPERTY, EQUIVALENT, INVERSE = RDFS + "subPropertyOf", OWL + "equivalentProperty", OWL + "inverseOf"
SYMMETRIC = OWL + "SymmetricProperty"

type _Axiom = tuple[str, str, str]  # the convention, a predicate, and a predicate that it implies


def add_axioms(draft: ProfileDraft) -> None:
    """Derive each property from the stored predicates that imply it."""
    premises = defaultdict[str, dict[str, str]](dict)
    for convention, premise, conclusion in _iter_axioms(draft):
        premises[conclusion][premise] = premises[invert_predicate(conclusion)][invert_predicate(premise)] = convention
    for iri in sorted(name for name in premises if not name.startswith((INVERSE_PREFIX, BLANK))):
        conventions = _find_implying_predicates(iri, premises)
        draft.implications[iri] = (iri, *sorted(conventions.keys() - {iri}))
        stored_predicates = draft.get_implying_predicates(iri)
        if is_fact_predicate(iri) and (others := set(stored_predicates) - {iri}):
            draft.derivations[iri] = Derivation(((PathStep(stored_predicates),),))
            draft.conventions.update(conventions[other] for other in others)


def _find_implying_predicates(iri: str, premises: dict[str, dict[str, str]]) -> dict[str, str]:
    """Return each predicate that implies `iri`, with the convention of the first axiom that applies to it."""
    conventions = {iri: ""}
    for conclusion in (queue := [iri]):
        for premise, convention in premises.get(conclusion, {}).items():
            if premise not in conventions:
                conventions[premise] = convention
                queue.append(premise)
    return conventions


def _iter_axioms(draft: ProfileDraft) -> Iterator[_Axiom]:
    draft.table.load_predicates((SUBPROPERTY, EQUIVALENT, INVERSE, RDF + "type"))
    for child, parent in _read_property_pairs(draft, SUBPROPERTY):
        yield "sub-properties", child, parent
    for first, second in _read_property_pairs(draft, EQUIVALENT):
        yield from (("equivalent properties", first, second), ("equivalent properties", second, first))
    standard_inverses = [(*expand_name(left), *expand_name(right)) for left, right in CONVENTIONS["inverses"].items()]
    symmetric = draft.table.read_pairs(RDF + "type").filter(OBJECT.eq(f"<{SYMMETRIC}>"))["s"].sort()
    inverses = [*standard_inverses, *_read_property_pairs(draft, INVERSE), *((term[1:-1],) * 2 for term in symmetric)]
    for first, second in inverses:
        convention = "symmetric properties" if first == second else "inverse properties"
        yield from ((convention, INVERSE_PREFIX + first, second), (convention, INVERSE_PREFIX + second, first))
    for predicates in draft.resolver.crm_predicates.values():
        yield from (("inverse properties", left, right) for left in predicates for right in predicates if left != right)


def _read_property_pairs(draft: ProfileDraft, predicate: str) -> list[tuple[str, str]]:
    rows = draft.table.read_pairs(predicate).filter(OBJECT.str.contains("^<[^<]")).sort("s", "o").iter_rows()
    pairs = ((subject[1:-1], target[1:-1]) for subject, target in rows)
    return [pair for pair in pairs if not any(map(is_public_iri, pair))]

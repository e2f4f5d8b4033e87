"""Names that are not a literal under a standard label predicate."""

import re

import polars as pl
from msgspec.structs import replace

from localqa.loaders.index.columns import is_literal
from localqa.loaders.index.conventions.draft import PUBLIC_TERM, ProfileDraft
from localqa.loaders.index.conventions.triple_table import OBJECT, S
from localqa.loaders.index.conventions.vocabulary import CONVENTIONS, CRM_NAMESPACE
from localqa.store import schema
from localqa.store.profile import PathStep, PropertyPath
from localqa.store.spelling import get_name_from_iri

_ALIAS_NAME = re.compile(r"(?i)\b(alt|alternat\w+|variant|synonym|alias|nick\w*|former|hidden|abbreviat\w+|acronym)\b")


def add_names(draft: ProfileDraft) -> None:
    for table, paths in (("labels", draft.label_paths), ("aliases", draft.alias_paths)):
        for convention, texts in CONVENTIONS[table].items():
            for path in filter(None, map(draft.resolver.resolve_path, texts)):
                if not draft.table.evaluate_path(path).is_empty():
                    paths.append(path)
                    draft.conventions.add(convention)
                    _mark_name_nodes(draft, path)
    _add_label_subproperties(draft)
    _add_personal_names(draft)
    _add_crm_class_names(draft)
    for name, relation_names in CONVENTIONS["relation_names"].items():
        for iri in draft.resolver.resolve_predicates(name):
            draft.derivations[iri] = replace(draft.get_derivation(iri), names=tuple(relation_names))


def _mark_name_nodes(draft: ProfileDraft, path: PropertyPath) -> None:
    """A node that only holds a name must not be linked in place of its owner."""
    if len(path) > 1:
        draft.mark_mediators(draft.table.evaluate_path(path[:1])["o"])
        if path[-1].predicates == (schema.SKOS_XL + "literalForm",):
            draft.hidden_predicates.update(predicate for step in path for predicate in step.predicates)


def _add_label_subproperties(draft: ProfileDraft) -> None:
    known = {*schema.LABELS, *schema.ALIASES, *(iri for path in draft.alias_paths for iri in path[0].predicates)}
    labels, aliases = (
        {iri for root in roots for iri in draft.get_implying_predicates(root) if iri in draft.table.predicates} - known
        for roots in (schema.LABELS[:2], schema.ALIASES)
    )
    aliases.update(iri for iri in labels if _ALIAS_NAME.search(get_name_from_iri(iri)))
    for predicates, paths in ((labels - aliases, draft.label_paths), (aliases, draft.alias_paths)):
        if predicates:
            paths.append((PathStep(tuple(sorted(predicates))),))
            draft.conventions.add("sub-properties of labels")


def _add_crm_class_names(draft: ProfileDraft) -> None:
    """Name `E53_Place` "Place": coarse types, which "who" and "where" are checked against, go by class name."""
    classes = draft.table.read_pairs(schema.RDF + "type").select(s=OBJECT.unique())
    name = S.str.extract(rf"^<{CRM_NAMESPACE}(?:E[0-9]+_)+([\w-]+)>$").str.replace_all("_", " ")
    draft.annotations[schema.DERIVED_LABELS[0]].append(classes.select(S, o=pl.format('"{}"', name)).drop_nulls())


def _add_personal_names(draft: ProfileDraft) -> None:
    given, family = (draft.resolver.resolve_predicates(CONVENTIONS["name_parts"][part]) for part in ("given", "family"))
    given_names, family_names = (
        draft.table.read_pairs(*predicates)
        .filter(is_literal(OBJECT), ~S.str.contains(PUBLIC_TERM))
        .select(S, OBJECT.str.extract(r'^"(.*)"'))
        for predicates in (given, family)
    )
    full_names = given_names.join(family_names, on="s").select(S, o=pl.format('"{} {}"', "o", "o_right"))
    if full_names.height:
        draft.name_parts = given, family
        draft.annotations[schema.DERIVED_LABELS[1]].append(full_names)
        draft.conventions.add("given and family names")

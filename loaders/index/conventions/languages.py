"""Text in several languages: every name links, English is the default, and a question can ask for another."""

import polars as pl
from msgspec.structs import replace

from localqa.loaders.index.columns import format_iris, is_english, is_literal
from localqa.loaders.index.conventions.draft import PUBLIC_TERM, ProfileDraft, is_domain_predicate
from localqa.loaders.index.conventions.triple_table import LANGUAGE, OBJECT, S
from localqa.loaders.index.conventions.vocabulary import CONVENTIONS
from localqa.logical_form.plans import INVERSE_PREFIX
from localqa.store import schema
from localqa.store.profile import Derivation, PathStep

IS_FOREIGN_TEXT = is_literal(OBJECT) & ~is_english(OBJECT) & ~S.str.contains(PUBLIC_TERM)
_NAME_NOUNS = ("name", "term", "label", "word", "translation")


def add_languages(draft: ProfileDraft) -> None:
    if not (multilingual := set(draft.table.find_predicates(IS_FOREIGN_TEXT))):
        return
    draft.table.load_predicates(multilingual)
    for iri in sorted(filter(is_domain_predicate, {*multilingual, *draft.derivations} - draft.hidden_predicates)):
        derivation = draft.get_derivation(iri)
        last_predicates = (name for path in derivation.paths for name in path[-1].predicates)
        if not multilingual.isdisjoint(name.removeprefix(INVERSE_PREFIX) for name in last_predicates):
            _add_translated_values(draft, iri, derivation)
    _add_translated_names(draft)


def _add_translated_values(draft: ProfileDraft, iri: str, derivation: Derivation) -> None:
    pairs = draft.table.evaluate_derivation(derivation)
    if pairs.select(LANGUAGE.drop_nulls().n_unique()).item() < 2:
        return
    draft.derivations[iri] = replace(derivation, prefers_english=True)
    draft.conventions.add("values in several languages")
    if not schema.is_label_predicate(iri):
        _add_language_relations(draft, replace(derivation, base=iri), pairs, ("{}",))


def _add_translated_names(draft: ProfileDraft) -> None:
    labels = tuple(sorted(filter(schema.is_label_predicate, draft.table.predicates)))
    label_paths = (*([(PathStep(labels),)] if labels else []), *draft.label_paths)
    # Relations are named in English only: their words are compared with the question's.
    is_entity = ~S.is_in(format_iris(*draft.table.predicates, *draft.derivations)) & ~S.str.contains(PUBLIC_TERM)
    names = draft.table.evaluate_paths(label_paths).filter(is_entity)
    aliases = draft.table.evaluate_paths([(PathStep(schema.ALIASES),), *draft.alias_paths]).filter(is_entity)
    if (foreign_names := pl.concat([names, aliases]).filter(IS_FOREIGN_TEXT)).height:
        draft.annotations[schema.FOREIGN_ALIAS].append(foreign_names)
        draft.conventions.add("names in several languages")
        _add_language_relations(draft, Derivation(label_paths), names, _NAME_NOUNS)


def _add_language_relations(
    draft: ProfileDraft, derivation: Derivation, pairs: pl.DataFrame, nouns: tuple[str, ...]
) -> None:
    """Add a relation such as "French motto" for each language of `pairs`."""
    for code in pairs.select(LANGUAGE.drop_nulls().unique().sort()).to_series():
        if language := CONVENTIONS["languages"].get(code):
            names = (*(f"{language} {noun}" for noun in nouns), f"{nouns[0]} in {language}")
            draft.add_relation(replace(derivation, language=code, names=names))

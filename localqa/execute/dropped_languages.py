"""Refuse a query whose language filter can match only text that the load dropped.

A default load drops non-English values of `TEXT_PREDICATES`, and only for Wikidata's and DBpedia's entities.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from localqa.execute.dropped import build_dropped_error, format_dropped_note
from localqa.execute.query_result import QueryResult
from localqa.execute.tokens import Token, collect_prefixes, resolve_iri, strip_ignorable
from localqa.store.manifest import OTHER_LANGUAGES, Manifest
from localqa.store.schema import DBO, RDFS, SCHEMA, SKOS

TEXT_PREDICATES = frozenset(
    {RDFS + "label", RDFS + "comment", SKOS + "prefLabel", SKOS + "altLabel"}
    | {SCHEMA + "name", SCHEMA + "description", DBO + "abstract"}
)
_LOADED_LANGUAGES = ("en", "mul", "*", "")
_LANG_CALL = r"LANG \( \S+ \)"
_TAG = r"""["'][\w*-]*["']"""
_LANGUAGE_TEST = re.compile(
    rf"{_LANG_CALL}(?: \))? (?:=|,) {_TAG}|{_TAG} = {_LANG_CALL}|{_LANG_CALL} IN \((?: {_TAG}| ,)+",
    re.IGNORECASE,
)
# With these, a query can return rows although its language filter matched nothing.
_INDIRECT_KEYWORDS = frozenset({"OPTIONAL", "UNION", "MINUS", "EXISTS"})


def check_dropped_languages(tokens: Sequence[Token], manifest: Manifest, result: QueryResult) -> list[str]:
    """Return a note if `result` may lack dropped text. Raise `QueryError` if no loaded text matched the filter."""
    tokens = strip_ignorable(tokens)
    dropped, languages = manifest.get_dropped_kind(OTHER_LANGUAGES), set(_iter_text_languages(tokens))
    dropped_languages = languages.difference(_LOADED_LANGUAGES)
    if not (dropped and dropped_languages):
        return []
    if languages == dropped_languages and not _has_match(result, languages, tokens):
        raise build_dropped_error(f"text in the language `{min(languages)}`", dropped)
    return [format_dropped_note(dropped)]


def _iter_text_languages(tokens: list[Token]) -> Iterator[str]:
    """Yield the primary language subtags that the query requires of values which may be from `TEXT_PREDICATES`."""
    prefixes = collect_prefixes(tokens)
    predicates: dict[str, set[str | None]] = {}
    for index, token in enumerate(tokens):
        if token.kind == "variable" and (predicate := _find_predicate(tokens, index, prefixes)):
            predicates.setdefault(token.text[1:], set()).add(predicate)
        elif token.kind == "language" and _find_predicate(tokens, index - 1, prefixes) in (None, *TEXT_PREDICATES):
            yield _get_primary_subtag(token.text[1:])
    for test in _LANGUAGE_TEST.findall(" ".join(token.text for token in tokens)):
        variable = "".join(re.findall(r"[?$](\w+)", test))
        if variable not in predicates or predicates[variable] & TEXT_PREDICATES:
            yield from (_get_primary_subtag(tag[1:-1]) for tag in re.findall(_TAG, test))


def _find_predicate(tokens: list[Token], object_index: int, prefixes: Mapping[str, str]) -> str | None:
    """Return the IRI just before an object. A variable, an alternative path or an object list gives None."""
    if object_index < 2 or tokens[object_index - 2].text in ("|", "!", "^"):
        return None
    return resolve_iri(tokens[object_index - 1], prefixes)


def _has_match(result: QueryResult, languages: set[str], tokens: list[Token]) -> bool:
    terms = [term for row in result.rows for term in row if term]
    if any(_get_primary_subtag(term.language or "") in languages for term in terms):
        return True
    is_direct = not any(token.text.upper() in _INDIRECT_KEYWORDS for token in tokens)
    return is_direct and (bool(result.boolean) or any(term.value not in ("0", "") for term in terms))


def _get_primary_subtag(tag: str) -> str:
    return tag.lower().partition("-")[0]

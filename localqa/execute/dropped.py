"""Refuse a query that needs predicates or classes which the load dropped, since its empty result would mislead."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from localqa.errors import QueryError
from localqa.execute.graph import uses_term
from localqa.execute.tokens import Token, collect_prefixes, resolve_iri, strip_ignorable
from localqa.store.manifest import OUTSIDE_SUBSET, Dropped, Manifest

_REMEDY = "Load the dump again with `--keep all`"


def check_dropped_terms(tokens: Sequence[Token], manifest: Manifest, generation: Path) -> list[str]:
    """Return notes on the partly dropped kinds of triple that the query reads. A fully dropped kind is an error."""
    notes = list(_iter_term_notes(tokens, manifest, generation))
    if manifest.get_dropped_kind(OUTSIDE_SUBSET):
        notes.append("This store holds a subset of its dumps; `localqa info` shows which.")
    return notes


def build_dropped_error(requirement: str, dropped: Dropped) -> QueryError:
    return QueryError(f"The query needs {requirement}, which the load left out ({dropped.kind}). {_REMEDY}.")


def format_dropped_note(dropped: Dropped) -> str:
    return (
        f"The query reads triples that were thinned at load ({dropped.kind}: {dropped.triples:,} left out), "
        f"so rows may be missing. {_REMEDY} for all of them."
    )


def _iter_term_notes(tokens: Sequence[Token], manifest: Manifest, generation: Path) -> Iterator[str]:
    """A term of a fully dropped kind may remain in other triples, as `schema:name` does for Wikipedia titles."""
    prefixes = collect_prefixes(tokens)
    for token in dict.fromkeys(_strip_declarations(strip_ignorable(tokens))):
        iri = resolve_iri(token, prefixes)
        if iri and (dropped := manifest.find_dropped_by_term(iri)):
            if dropped.whole and not uses_term(generation, iri):
                raise build_dropped_error(token.text, dropped)
            yield format_dropped_note(dropped)


def _strip_declarations(tokens: list[Token]) -> list[Token]:
    starts = [index for index, token in enumerate(tokens) if token.text.upper() == "PREFIX"]
    declaration_indices = {start + offset for start in starts for offset in (1, 2)}
    return [token for index, token in enumerate(tokens) if index not in declaration_indices]

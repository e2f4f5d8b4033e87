"""Normalize terms, so that an entity has the same IRI in every file and release."""

import re
from urllib.parse import unquote

import polars as pl

from localqa.loaders.read.lines import NON_ASCII_LETTERS, SCHEMA, decode_escapes, split_triples
from localqa.store.schema import BLANK

_ENCODED_DBPEDIA_IRI = r"^<http://(?:[a-z-]+\.)?dbpedia\.org/(?:resource|property)/.*%"
_PERCENT_ESCAPES = re.compile(r"%[2-7][0-9A-F]|%[C-F][0-9A-F](?:%[89AB][0-9A-F])+", re.IGNORECASE)
_UNESCAPED_CHARACTER = re.compile(rf"(?!\ufffd)[A-Za-z0-9._~!$&'()*+,;=:@/{NON_ASCII_LETTERS}-]")


def normalize_terms(triples: pl.DataFrame, scope: str) -> pl.DataFrame:
    """`scope` identifies the file: the same blank node label in another file is another node."""
    return _normalize_nodes(decode_escapes(triples), scope)


def _normalize_nodes(triples: pl.DataFrame, scope: str) -> pl.DataFrame:
    triples = triples.with_columns(
        _normalize_dbpedia_iris(_replace_blank_nodes(triples[column], scope)) for column in SCHEMA
    )
    objects = triples["o"]
    if not (is_triple_term := objects.str.starts_with("<<")).any():
        return triples
    inner_triples = split_triples(objects.filter(is_triple_term).str.strip_prefix("<<( ").str.strip_suffix(" )>>"))
    triple_terms = _normalize_nodes(inner_triples, scope).select(pl.format("<<( {} {} {} )>>", *SCHEMA)).to_series()
    return triples.with_columns(objects.clone().scatter(is_triple_term.arg_true(), triple_terms))


def _replace_blank_nodes(terms: pl.Series, scope: str) -> pl.Series:
    if not (is_blank := terms.str.starts_with("_:")).any():
        return terms
    iris = f"<{BLANK}{scope}:" + terms.filter(is_blank).str.slice(2) + ">"
    return terms.clone().scatter(is_blank.arg_true(), iris)


def _normalize_dbpedia_iris(terms: pl.Series) -> pl.Series:
    """Old releases percent-encode characters that later ones do not. Both encode characters such as `?` and `"`."""
    candidates = terms.filter(terms.str.contains("%", literal=True))
    encoded_iris = candidates.filter(candidates.str.contains(_ENCODED_DBPEDIA_IRI)).unique()
    replacements = {iri: new for iri in encoded_iris if (new := _PERCENT_ESCAPES.sub(_decode_escape, iri)) != iri}
    return terms.replace(replacements) if replacements else terms


def _decode_escape(escape: re.Match[str]) -> str:
    character = unquote(escape[0])
    return character if _UNESCAPED_CHARACTER.fullmatch(character) else escape[0].upper()

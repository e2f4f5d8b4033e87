"""Parse N-Triples and N-Quads into a data frame of `s`, `p`, `o`, without a Python loop over lines.

A regular expression accepts the lines that are valid and canonical, which is nearly all. Only the rest go through
Oxigraph's strict parser, which converts them to canonical form or reports the syntax error.
"""

import re
from dataclasses import dataclass, field

import polars as pl
import pyoxigraph as ox

from localqa.loaders.read.errors import Reject, get_syntax_error_reason, make_reject
from localqa.loaders.read.nesting import check_triple_term_depth

SCHEMA = {"s": pl.String, "p": pl.String, "o": pl.String}
NON_ASCII_LETTERS = "\u00a0-\ud7ff\uf900-\ufdcf\ufdf0-\uffef\U00010000-\U0001fffd\U00020000-\U0002fffd"

_HOST = r"[A-Za-z0-9._~-]+(?::[0-9]{1,5})?"
_CHARACTERS = rf"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?{NON_ASCII_LETTERS}-]|%[0-9A-Fa-f]{{2}})*"
_IRI = rf"<[a-z]+:(?://{_HOST}(?:[/?]{_CHARACTERS})?|[A-Za-z0-9]{_CHARACTERS})(?:#{_CHARACTERS})?>"
_NODE = rf"(?:{_IRI}|_:[A-Za-z0-9_]+)"
_CODE_POINT = r"u(?:[0-9A-Ca-cEFef][0-9A-Fa-f]|[Dd][0-7])[0-9A-Fa-f]{2}|U000[1-9A-Fa-f][0-9A-Fa-f]{4}"
_TEXT = rf'"(?:[^"\\\x00-\x1f\x7f\ufffe\uffff]|\\(?:["\\nrtbf]|{_CODE_POINT}))*"'
_LANGUAGE = r"@[a-z]{2,3}(?:-[a-z]{3}){0,2}(?:-[a-z]{4})?(?:-[a-z]{2}|-[0-9]{3})?(?:-[a-z]{5,8})?(?:-x-[a-z0-9]{1,8})?"
_TRIPLE = rf"{_NODE} {_IRI} (?:{_NODE}|{_TEXT}(?:{_LANGUAGE}|\^\^{_IRI})?)"
_CANONICAL_TRIPLE = rf"^{_TRIPLE} \.$"
_CANONICAL_QUAD = rf"^{_TRIPLE} {_NODE} \.$"
_LANGUAGE_DATATYPES = ("-rdf-syntax-ns#langString> .", "-rdf-syntax-ns#dirLangString> .")
_LACKS_LANGUAGE = pl.any_horizontal(pl.col("line").str.ends_with(end) for end in _LANGUAGE_DATATYPES)
_STRING_DATATYPE = "^^<http://www.w3.org/2001/XMLSchema#string>"
_REPAIRS = (
    (re.compile(rb'"@zh-classical(?=\s*(?:<[^<>"]*>\s*)?\.\s*$)', re.IGNORECASE), b'"@lzh'),
    (re.compile(rb'"\^\^<http://www\.w3\.org/1999/02/22-rdf-syntax-ns#langString>(?=[^"]*$)'), b'"'),
    (re.compile(rb"^\xef\xbb\xbf"), b""),  # Files joined with `cat` have byte order marks in the middle.
)


@dataclass
class Batch:
    """The triples of one chunk. Literals may still hold `\\u` escapes, and blank nodes their labels."""

    triples: pl.DataFrame
    rejects: list[Reject] = field(default_factory=list)
    repaired: int = 0


def read_lines(data: bytes, first_line: int = 1, quads: bool = False) -> Batch:
    """With `quads`, a line may name a graph, which is ignored."""
    lines, rejects = _decode_lines(data, first_line)
    is_canonical = lines["line"].str.contains(_CANONICAL_TRIPLE)
    if quads and not is_canonical.all():
        is_quad = lines["line"].str.contains(_CANONICAL_QUAD)
        lines, is_canonical = _remove_graph_names(lines["line"], is_quad), is_canonical | is_quad
    is_canonical &= ~lines.select(_LACKS_LANGUAGE).to_series()
    if is_canonical.all():
        return Batch(split_triples(lines["line"]), rejects)
    other_lines = lines.with_row_index(offset=0).filter(~is_canonical)
    batch = _parse_strictly([(first_line + index, text.encode()) for index, text in other_lines.iter_rows()], quads)
    triples = pl.concat([split_triples(lines["line"].filter(is_canonical)), batch.triples])
    return Batch(triples, sorted(rejects + batch.rejects), batch.repaired)


def decode_escapes(triples: pl.DataFrame) -> pl.DataFrame:
    """Decode `\\u` escapes. This runs after selection, which drops most of the text that has them."""
    has_escape = triples.select(pl.col("o").str.contains(r"\\[uU]")).to_series()
    if not has_escape.any():
        return triples
    text = "".join(f"<a:> <a:> {literal} .\n" for literal in triples["o"].filter(has_escape))
    decoded = split_lines(_convert_to_canonical(text.encode(), quads=False))["o"]
    return triples.with_columns(triples["o"].clone().scatter(has_escape.arg_true(), decoded))


def _decode_lines(data: bytes, first_line: int) -> tuple[pl.DataFrame, list[Reject]]:
    if not data:
        return pl.DataFrame(schema={"line": pl.String}), []
    try:
        # Polars would try to decompress a chunk that starts with certain bytes, none of which starts a valid line.
        return pl.read_lines(data) if data[:1] in b"<_#" else pl.read_lines(b"\n" + data).slice(1), []
    except pl.exceptions.ComputeError:
        lines = data.split(b"\n")
        invalid_indices = [index for index, line in enumerate(lines) if not _is_utf8(line)]
        rejects = [
            make_reject(first_line + index, "The line is not UTF-8 text", lines[index]) for index in invalid_indices
        ]
        for index in invalid_indices:
            lines[index] = b""
        return pl.read_lines(b"\n" + b"\n".join(lines)).slice(1), rejects


def _is_utf8(line: bytes) -> bool:
    return line.isascii() or line.decode(errors="ignore").encode() == line


def _remove_graph_names(lines: pl.Series, is_quad: pl.Series) -> pl.DataFrame:
    return (lines.str.replace(r" [^ ]+ \.$", " .").zip_with(is_quad, lines) if is_quad.any() else lines).to_frame()


def split_lines(ntriples: bytes) -> pl.DataFrame:
    """Split canonical N-Triples, such as Oxigraph's output, without validation."""
    return split_triples(pl.read_lines(ntriples)["line"])


def split_triples(lines: pl.Series) -> pl.DataFrame:
    """Split canonical triples, with or without their final dots, into the columns `s`, `p` and `o`."""
    terms = lines.str.splitn(" ", 3).struct.rename_fields(list(SCHEMA)).struct.unnest()
    return terms.with_columns(pl.col("o").str.strip_suffix(" .").str.strip_suffix(_STRING_DATATYPE))


def _parse_strictly(lines: list[tuple[int, bytes]], quads: bool) -> Batch:
    batch, canonical_lines = Batch(pl.DataFrame(schema=SCHEMA)), []
    for number, line in lines:
        repaired = _repair_line(line)
        try:
            canonical_lines.append(_convert_to_canonical(repaired, quads))
            batch.repaired += repaired != line
        except SyntaxError as error:
            batch.rejects.append(make_reject(number, get_syntax_error_reason(error), line))
    if text := b"".join(canonical_lines):
        batch.triples = split_lines(text)
    return batch


def _repair_line(line: bytes) -> bytes:
    for pattern, replacement in _REPAIRS:
        line = pattern.sub(replacement, line)
    return line


def _convert_to_canonical(text: bytes, quads: bool) -> bytes:
    check_triple_term_depth(text)
    parsed = ox.parse(text, ox.RdfFormat.N_QUADS if quads else ox.RdfFormat.N_TRIPLES)
    return ox.serialize((quad.triple for quad in parsed), format=ox.RdfFormat.N_TRIPLES) or b""

"""Parse RDF/XML and JSON-LD, which can't be split into chunks. Neither parser opens a network connection."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice

import pyoxigraph as ox

from localqa.loaders.read.blank_nodes import BlankNodeNumbering
from localqa.loaders.read.errors import DumpFileError, TruncatedDataError, get_syntax_error_reason
from localqa.loaders.read.nesting import check_document_depth
from localqa.loaders.read.rdf_xml import check_xml, convert_xml_to_utf8
from localqa.loaders.read.sniff import Format
from localqa.loaders.read.streams import IteratorStream

BATCH_TRIPLES = 100_000
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_DEPTH_CHANGE = {ord("{"): 1, ord("["): 1, ord("}"): -1, ord("]"): -1}
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _DEPTH_CHANGE)


def read_document(pieces: Iterable[bytes], syntax: Format, base: str | None) -> Iterator[bytes]:
    """Yield the document as batches of N-Quads. `base` is the base IRI."""
    pieces = (piece for piece in pieces if piece)
    first_piece = next(pieces, b"").removeprefix(codecs.BOM_UTF8)
    if syntax is Format.RDF_XML:
        checked_pieces, rdf_format = check_xml(convert_xml_to_utf8(first_piece, pieces)), ox.RdfFormat.RDF_XML
    else:
        checked_pieces, rdf_format = _check_json(chain([first_piece], pieces)), ox.RdfFormat.JSON_LD
    quads = ox.parse(io.BufferedReader(IteratorStream(checked_pieces)), rdf_format, base_iri=base, lenient=True)
    numbering = BlankNodeNumbering("node")
    try:
        while batch := ox.serialize(islice(quads, BATCH_TRIPLES), format=ox.RdfFormat.N_QUADS):
            yield numbering.apply(batch)
    except SyntaxError as error:
        raise _convert_syntax_error(error, syntax) from error


def _convert_syntax_error(error: SyntaxError, syntax: Format) -> DumpFileError:
    if "LoadDocumentCallback" in error.msg or "remote context" in error.msg:
        return DumpFileError("refers to an external JSON-LD context, which is never fetched. Put it in the file.")
    position = f" at line {error.lineno:,}" if error.lineno else ""
    return DumpFileError(f"is not valid {syntax}{position}: {get_syntax_error_reason(error)}")


def _check_json(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Pass on `pieces`, raising an error if the JSON is nested too deeply or truncated."""
    depth, open_string = 0, b""
    for piece in pieces:
        outside, quote, inside = _JSON_STRING.sub(b"", open_string + piece).partition(b'"')
        open_string = quote + b"\\" * ((len(inside) - len(inside.rstrip(b"\\"))) % 2)
        depths = list(accumulate(map(_DEPTH_CHANGE.__getitem__, outside.translate(None, _NOT_BRACKETS)), initial=depth))
        check_document_depth(max(depths))
        depth = depths[-1]
        yield piece
    if depth > 0:
        raise TruncatedDataError("it ends with JSON objects still open")

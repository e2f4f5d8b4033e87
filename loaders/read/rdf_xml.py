"""Prepare RDF/XML for Oxigraph, which reads only UTF-8, does not bound entities and accepts unclosed elements."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from xml.parsers import expat

from localqa.loaders.limits import MAX_XML_ENTITY_BYTES
from localqa.loaders.read.errors import DumpFileError, TruncatedDataError
from localqa.loaders.read.nesting import check_document_depth
from localqa.loaders.read.sniff import detect_utf16

_ENCODING_DECLARATION = re.compile(r"""(<\?xml[^>]*?)\sencoding\s*=\s*["']([\w.-]+)["']""", re.ASCII)


def convert_xml_to_utf8(first_piece: bytes, other_pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Transcode from the encoding that XML's rules give, and remove the encoding declaration."""
    encoding = detect_utf16(first_piece) or _get_declared_encoding(first_piece)
    try:
        "".encode(encoding)  # Raises LookupError for a codec that is not a text encoding.
        texts = codecs.iterdecode(chain([first_piece], other_pieces), encoding)
        text = next(texts, "").lstrip("\ufeff \t\r\n")
        if declaration := _ENCODING_DECLARATION.match(text):
            text = declaration[1] + text[declaration.end() :]
        yield from map(str.encode, chain([text], texts))
    except (LookupError, UnicodeError) as error:
        raise DumpFileError(f"can't be read as {encoding} text.") from error


def _get_declared_encoding(head: bytes) -> str:
    """A declaration of UTF-16 that is readable as ASCII is wrong; some serializers write it on UTF-8 output."""
    declaration = _ENCODING_DECLARATION.match(head.lstrip().decode("latin-1"))
    return declaration[2] if declaration and not declaration[2].upper().startswith("UTF-16") else "UTF-8"


def check_xml(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Pass on each piece after Expat has checked its syntax, entities and nesting depth."""
    parser, entity_sizes = expat.ParserCreate(), dict[str, int]()
    parser.EntityDeclHandler = lambda name, _, value, *__: _record_entity_size(entity_sizes, name, value)
    open_elements: list[str] = []
    parser.StartElementHandler = lambda name, _: _push_element(open_elements, name)
    parser.EndElementHandler = lambda _: open_elements.pop()
    try:
        for piece in pieces:
            parser.Parse(piece, False)
            yield piece
    except expat.ExpatError as error:
        raise DumpFileError(f"is not valid XML: {error}.") from error
    try:
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise TruncatedDataError(f"it ends at line {error.lineno:,} with XML elements still open") from error


def _push_element(open_elements: list[str], name: str) -> None:
    open_elements.append(name)
    check_document_depth(len(open_elements))


def _record_entity_size(sizes: dict[str, int], name: str, value: str | None) -> None:
    if value is None:
        raise DumpFileError("declares an external XML entity, which is never fetched.")
    sizes[name] = len(value) + sum(sizes.get(reference, 0) for reference in re.findall(r"&([^&;]+);", value))
    if sizes[name] > MAX_XML_ENTITY_BYTES:
        raise DumpFileError(f"declares an XML entity of over {MAX_XML_ENTITY_BYTES:,} characters, which is the limit.")

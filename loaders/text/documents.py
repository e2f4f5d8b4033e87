"""Convert a `.txt` or `.md` document to triples: a node for each section, with a comment for each paragraph.

The text is stored in the graph, so export and reindex include it.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from localqa.loaders.limits import MEGABYTE
from localqa.loaders.read.errors import DumpFileError
from localqa.store.schema import RDFS
from localqa.text.index import DOCUMENT

DOCUMENT_SUFFIXES = (".txt", ".md", ".markdown")
MAX_DOCUMENT_BYTES = 32 * MEGABYTE
MAX_HEADING_LENGTH = 200

# Some RDF dumps have the suffix `.txt`.
_RDF = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|#[^\n]*\n)*+"
    rb'(?:@prefix|@base|(?i:prefix\s+\S*:|base)\s*<|(?:<[^<>\s]+>|_:\S+)\s+(?:<[^<>\s]+>|a\s)|<\?xml|<rdf:|\[?\s*\{\s*")'
)
_HEADING = re.compile(r"#{1,6}\s+(.*)|(.+)\n(?:===+|---+)")
_NOT_PROSE = re.compile(r"(?ms)\A---\n.*?\n---$|^```.*?(?:^```|\Z)|<!--.*?(?:-->|\Z)")
_BLOCK_START = re.compile(r"(?m)^[ \t]*(?:[-*+]|\d{1,3}[.)])[ \t]+")
_INLINE = (
    (re.compile(r"(?m)^[ \t]*>[ \t]?|!\[[^\[\]]*\]\([^()]*\)"), ""),
    (re.compile(r"\[([^\[\]]*)\]\([^()]*\)"), r"\1"),
    (re.compile(r"(?<!\w)(\*{1,3}|_{1,3}|`)(?=\S)([^*_`\n]+)\1(?!\w)"), r"\2"),
    (re.compile(r"(?m)^(#{1,6}[ \t].*|.+\n(?:===+|---+)$)"), r"\n\1\n"),
)


def is_document(path: Path) -> bool:
    if path.suffix.lower() not in DOCUMENT_SUFFIXES or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return not _RDF.match(file.read(MEGABYTE // 16))
    except OSError:
        return False  # Reading the file as a dump reports the error.


def convert_document(path: Path) -> bytes:
    """Return the document as N-Triples. Its IRIs depend only on the file's name and text."""
    text, name = _read_text(path), path.name.encode(errors="replace").decode()
    blocks = list(_split_blocks(text, is_markdown=path.suffix.lower() != ".txt"))
    if all(is_heading for is_heading, _ in blocks):
        raise DumpFileError("holds no text.")
    digest = hashlib.sha256(repr(blocks).encode()).hexdigest()[:8]
    title = re.sub(r"[-_\s]+", " ", Path(name).stem).strip() or name
    triples = _generate_triples(blocks, f"{DOCUMENT}{digest}/{quote(name, safe='')}", title)
    return serialize(triples, format=RdfFormat.N_TRIPLES) or b""


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise DumpFileError(f"is larger than {MAX_DOCUMENT_BYTES // MEGABYTE} MB, the limit for a document. Split it.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DumpFileError("is not UTF-8 text. Convert it to UTF-8.") from error
    if "\0" in text:
        raise DumpFileError("is not text: it holds binary data.")
    return text


def _split_blocks(text: str, is_markdown: bool) -> Iterator[tuple[bool, str]]:
    """Yield (is_heading, text) for each heading and paragraph. A list item is a paragraph."""
    if is_markdown:
        text = _NOT_PROSE.sub("", text)
        for pattern, replacement in _INLINE:
            text = pattern.sub(replacement, text)
    for block in re.split(r"\n\s*\n", _BLOCK_START.sub("\n\n", text)):
        heading = _HEADING.fullmatch(block.strip()) if is_markdown else None
        words = " ".join(((heading[1] or heading[2] or "").rstrip("# ") if heading else block).split())
        if any(map(str.isalnum, words)):
            yield bool(heading), words


def _generate_triples(blocks: list[tuple[bool, str]], iri: str, title: str) -> Iterator[Triple]:
    section = 0
    for is_heading, words in blocks:
        if is_heading:
            section, title = section + 1, words[:MAX_HEADING_LENGTH]
            continue
        node = NamedNode(f"{iri}#{section}" if section else iri)
        yield Triple(node, NamedNode(RDFS + "label"), Literal(title, language="en"))
        yield Triple(node, NamedNode(RDFS + "comment"), Literal(words, language="en"))

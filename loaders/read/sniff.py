"""Detect a dump's format and date from its first bytes and, where those are ambiguous, from its name."""

import codecs
import re
from datetime import date
from enum import StrEnum

from localqa.loaders.read.errors import ArchiveFoundError, DumpFileError, NotRdfError


class Format(StrEnum):
    N_TRIPLES = "N-Triples"
    N_QUADS = "N-Quads"
    TURTLE = "Turtle"
    TRIG = "TriG"
    RDF_XML = "RDF/XML"
    JSON_LD = "JSON-LD"
    ENTITY_LINES = "Wikidata JSON"
    ENTITY_DOCUMENT = "Wikidata JSON document"


COMPRESSED_SUFFIXES = ("gz", "gzip", "bz2", "bzip2", "xz", "zst", "zstd")
RDF_SUFFIXES = ("nt", "ntriples", "nq", "nquads", "tql", "ttl", "turtle", "n3", "trig", "rdf", "rdfs", "owl", "jsonld")
MAYBE_RDF_SUFFIXES = ("json", "jsonl", "ndjson", "xml")
ARCHIVE_SUFFIXES = ("zip", "tar", "tgz", "tbz", "tbz2", "txz", "tzst")
SAMPLE_LINE_COUNT = 50

_ARCHIVE = re.compile(rb"(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<tar>.{257}ustar(?:\x0000|  \0))", re.DOTALL)
_UTF16_STARTS = {b"\xff\xfe": "UTF-16LE", b"\xfe\xff": "UTF-16BE", b"<\0": "UTF-16LE", b"\0<": "UTF-16BE"}
_NOT_RDF = (
    (
        rb"\s*(?:<\?xml[^>]*>\s*)?(?i:<!doctype html|<(?:html|head|body)[\s>])",
        "is a web page, not a dump. Its download probably failed",
    ),
    (rb"version https://git-lfs", "is a Git LFS pointer, not the dump itself"),
    (rb"7z\xbc\xaf|Rar!\x1a", "is a 7z or RAR archive. Extract it, and load the files inside"),
    (rb"\x1f\x8b|BZh[1-9]1AY", "is compressed twice. Decompress it once"),
    (rb"\$HDT", "is in the HDT format. Convert it to N-Triples"),
    (rb"""[^\n\0"'#]{0,200}\0""", "is not RDF: it holds binary data"),  # NUL is valid in a literal or comment.
)
_XML = re.compile(rb"\s*(?:<\?xml|<!--|<!DOCTYPE|<[\w:.-]+\s[^<>]*xmlns)")
_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*\{|\[\s*\]\s*$|\[\s*$)')
_JSON_LD = re.compile(rb'"@(?:context|id|graph|type)"\s*:')
_ENTITY = re.compile(rb'"entities"\s*:\s*\{|"id"\s*:\s*"[QPL]\d+"|^\s*\[\s*\]?\s*$')
_ENTITY_LINE = re.compile(rb'\s*(?:\[[ \t\r]*\n\s*)?\{[^\n]*"id"')
_DIRECTIVE = re.compile(rb"^[ \t]*(?:@prefix|@base|(?i:prefix\s+\S*:|base)\s*<)", re.MULTILINE)
_NODE = rb"(?:<[^<>]*>|_:\S+)"
_QUAD = re.compile(rb'%b\s+%b\s+(?:%b|".*"\S*)\s+%b\s*\.\s*' % ((_NODE,) * 4))
_DATE_IN_HEADER = re.compile(
    rb'(?:# started |(?:wikibase:|ontology#)Dump\b.{0,600}?dateModified>?\s+")(\d{4}-\d\d-\d\d)', re.DOTALL
)
_DATE_IN_NAME = re.compile(r"(?<!\d)(20\d\d)[-._]?(\d\d)[-._]?(\d\d)(?!\d)")


def get_format_suffix(name: str) -> str:
    """Return the suffix that names the format: `ttl` for `labels.TTL.bz2`."""
    parts = name.rpartition("/")[2].lower().split(".")[1:]
    if parts and parts[-1] in COMPRESSED_SUFFIXES:
        parts.pop()
    return parts[-1] if parts else ""


def detect_archive(head: bytes) -> str | None:
    """Return `"zip"`, `"tar"` or None."""
    return match.lastgroup if (match := _ARCHIVE.match(head)) else None


def detect_utf16(head: bytes) -> str | None:
    """Return the encoding of an XML document if it is UTF-16, by the rule in appendix F of the XML specification."""
    return _UTF16_STARTS.get(head[:2])


def detect_format(name: str, head: bytes) -> Format:
    if detect_archive(head):
        raise ArchiveFoundError("is an archive, which loads only from a file, or from a member named *.zip or *.tar.")
    if encoding := detect_utf16(head):
        head = head.decode(encoding, errors="replace").encode()
    head, suffix = head.removeprefix(codecs.BOM_UTF8), get_format_suffix(name)
    for pattern, message in _NOT_RDF:
        if re.match(pattern, head):
            raise DumpFileError(f"{message}.")
    if _XML.match(head):
        if b"rdf-syntax-ns" not in head and suffix not in ("rdf", "rdfs"):
            raise NotRdfError("is XML, but not RDF/XML.")
        return Format.RDF_XML
    if encoding:
        raise DumpFileError("is UTF-16 text, which is valid only for RDF/XML. Convert it to UTF-8.")
    if _JSON.match(head) or (suffix == "jsonld" and _JSON_LD.search(head)):
        return _detect_json_format(suffix, head)
    return _detect_text_format(suffix, head)


def _detect_json_format(suffix: str, head: bytes) -> Format:
    if suffix == "jsonld" or _JSON_LD.search(head):
        return Format.JSON_LD
    if not _ENTITY.search(head):
        raise NotRdfError("is JSON, but neither JSON-LD nor Wikidata entities.")
    return Format.ENTITY_LINES if _ENTITY_LINE.match(head) else Format.ENTITY_DOCUMENT


def _detect_text_format(suffix: str, head: bytes) -> Format:
    if suffix == "trig":
        return Format.TRIG
    if _DIRECTIVE.search(head):
        return Format.TURTLE
    lines = [line for line in head.split(b"\n")[:SAMPLE_LINE_COUNT] if line.startswith((b"<", b"_:"))]
    quad_count = sum(1 for line in lines if _QUAD.fullmatch(line))
    if suffix in ("nq", "nquads", "tql") or quad_count > len(lines) / 2:
        return Format.N_QUADS
    return Format.N_TRIPLES if suffix in ("nt", "ntriples") else Format.TURTLE


def find_stated_date(name: str, head: bytes) -> date | None:
    """Return the date in the header of a Wikidata or DBpedia dump, or else in the file name."""
    header_match, name_match = _DATE_IN_HEADER.search(head), _DATE_IN_NAME.search(name)
    name_date = "-".join(name_match.groups()) if name_match else ""
    try:
        return date.fromisoformat(header_match[1].decode() if header_match else name_date)
    except ValueError:
        return None

"""Convert a chunk of any line-based format to a batch of valid triples."""

import re
from collections import Counter
from dataclasses import dataclass, field

from localqa.loaders.read import entities, turtle
from localqa.loaders.read.chunks import BoundaryFinder, Chunk, find_last_line_end, find_no_boundary
from localqa.loaders.read.errors import Reject, TruncatedDataError
from localqa.loaders.read.lines import Batch, read_lines
from localqa.loaders.read.parser_state import ParserState
from localqa.loaders.read.sniff import Format
from localqa.loaders.read.turtle_statements import find_last_statement_end
from localqa.loaders.read.workers import WorkerPool

_SINGLE_TRIPLE = re.compile(r'(?:<[^<>]*>\s+){2}(?:<[^<>]*>|"[^"].*"\S*)\s*\.', re.DOTALL)
_TERM = re.compile(r'<([^<>]+)>|"(@[\w-]+)')
_SAMPLE_BYTES = 1 << 15
_MAX_LOCATED_REJECTS = 1_000  # Each search reads the whole chunk.


@dataclass
class ParsedChunk:
    batch: Batch
    context: ParserState
    dropped: Counter[str] = field(default_factory=Counter)  # Triples that the JSON reader omitted, by rule.
    entities: int = 0


def get_boundary_finder(syntax: Format) -> BoundaryFinder:
    if syntax in (Format.TURTLE, Format.TRIG):
        return find_last_statement_end
    return find_no_boundary if syntax is Format.ENTITY_DOCUMENT else find_last_line_end


def read_chunk(
    chunk: Chunk, syntax: Format, context: ParserState, keep_all: bool, workers: WorkerPool | None
) -> ParsedChunk:
    """Slow conversions run in `workers`, if there are any."""
    if syntax in (Format.N_TRIPLES, Format.N_QUADS):
        return _check_last_line(
            read_lines(chunk.data, chunk.start.line, quads=syntax is Format.N_QUADS), chunk, context
        )
    if syntax in (Format.TURTLE, Format.TRIG):
        return _read_turtle(chunk, context, workers)
    arguments = (chunk.data, chunk.start.line, syntax is Format.ENTITY_DOCUMENT, keep_all, context.in_list)
    converted = workers.run(entities.convert_entities, *arguments) if workers else entities.convert_entities(*arguments)
    if chunk.last and (converted.unfinished or converted.in_list):
        raise _make_truncation_error(chunk, "an entity or the list of entities")
    batch = validate_ntriples(converted.ntriples, converted.rejects, chunk)
    return ParsedChunk(batch, context._replace(in_list=converted.in_list), converted.dropped, converted.entity_count)


def validate_ntriples(ntriples: bytes, rejects: list[Reject], chunk: Chunk | None = None) -> Batch:
    """Validate a lenient parser's output for `chunk`, and find the line numbers of the invalid triples."""
    batch = read_lines(ntriples, quads=True)
    located_rejects = [
        reject._replace(line=_find_line_number(reject, chunk) if chunk and index < _MAX_LOCATED_REJECTS else None)
        for index, reject in enumerate(batch.rejects)
    ]
    batch.rejects = sorted(rejects + located_rejects, key=lambda reject: reject.line or 0)
    return batch


def _find_line_number(reject: Reject, chunk: Chunk) -> int | None:
    """Return the line of `chunk` that has the invalid term of `reject`."""
    for iri, tag in _TERM.findall(reject.text):
        probe = f'<a:s> <a:p> ""{tag} .' if tag else f"<a:s> <a:p> <{iri}> ."
        if turtle.is_invalid(probe.encode()):
            for substring in (iri or tag, re.split("[/#]", iri)[-1]):  # It may be written with a prefix.
                if substring and (offset := chunk.data.find(substring.encode())) >= 0:
                    return chunk.start.line + chunk.data.count(b"\n", 0, offset)
    return None


def _check_last_line(batch: Batch, chunk: Chunk, context: ParserState) -> ParsedChunk:
    is_truncated = (
        batch.rejects and batch.rejects[-1].line == chunk.end.line and not chunk.data.rstrip().endswith(b" .")
    )
    if is_truncated and _is_rdf(batch, chunk, context):
        raise _make_truncation_error(chunk, "a triple")
    return ParsedChunk(batch, context)


def _is_rdf(batch: Batch, chunk: Chunk, context: ParserState) -> bool:
    """A file with no RDF content is not truncated but has another format, which the caller reports."""
    return bool(batch.triples.height or context.prefixes or chunk.start.line > 1 or chunk.data.startswith(b"<"))


def _read_turtle(chunk: Chunk, context: ParserState, workers: WorkerPool | None) -> ParsedChunk:
    """DBpedia's `.ttl` files have one triple per line, which is several times faster to parse.

    If the line parser rejects lines that might be valid Turtle, both run, and the result with more triples is used.
    """
    lines = read_lines(chunk.data, chunk.start.line) if _starts_with_lines(chunk.data, context) else None
    if lines and all(_is_invalid_turtle(reject, context) for reject in lines.rejects):
        return _check_last_line(lines, chunk, context)
    arguments = (chunk.data, chunk.start.line, context)
    converted = workers.run(turtle.convert_turtle, *arguments) if workers else turtle.convert_turtle(*arguments)
    batch = validate_ntriples(converted.ntriples, converted.rejects, chunk)
    if lines and batch.rejects and lines.triples.height >= batch.triples.height and converted.context == context:
        return _check_last_line(lines, chunk, context)
    if chunk.last and converted.unfinished and _is_rdf(batch, chunk, converted.context):
        raise _make_truncation_error(chunk, "a statement")
    return ParsedChunk(batch, converted.context)


def _starts_with_lines(data: bytes, context: ParserState) -> bool:
    return not context.prefixes and read_lines(data[:_SAMPLE_BYTES]).triples.height > 0


def _is_invalid_turtle(reject: Reject, context: ParserState) -> bool:
    return bool(_SINGLE_TRIPLE.fullmatch(reject.text)) and turtle.is_invalid(reject.text.encode(), context.base)


def _make_truncation_error(chunk: Chunk, construct: str) -> TruncatedDataError:
    line = chunk.end.line - chunk.data.endswith(b"\n")
    return TruncatedDataError(f"it ends at line {line:,}, in the middle of {construct}")

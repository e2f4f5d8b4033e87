"""Convert a chunk of Turtle or TriG to N-Triples.

A chunk is parsed whole. If that fails, it is split into statements, and a failing statement into its triples, so
that only the invalid triples are rejected.
"""

from dataclasses import dataclass, field

import pyoxigraph as ox

from localqa.loaders.read.blank_nodes import BlankNodeNumbering
from localqa.loaders.read.errors import Reject, get_syntax_error_reason, make_reject
from localqa.loaders.read.nesting import check_triple_term_depth
from localqa.loaders.read.parser_state import ParserState
from localqa.loaders.read.turtle_statements import Statement, split_at_line_starts, split_into_triples, split_statements


@dataclass
class TurtleConversion:
    context: ParserState
    ntriples: bytes = b""
    rejects: list[Reject] = field(default_factory=list)
    unfinished: bool = False  # The text ends inside a statement.


def convert_turtle(data: bytes, first_line: int, context: ParserState) -> TurtleConversion:
    try:
        converted = _parse(data, context)
    except SyntaxError:
        converted = _parse_with_recovery(data, first_line, context)
    if b"_:" in converted.ntriples:
        converted.ntriples = BlankNodeNumbering(f"line{first_line}", source_text=data).apply(converted.ntriples)
    return converted


def is_invalid(text: bytes, base: str | None = None) -> bool:
    try:
        list(ox.parse(text, ox.RdfFormat.TURTLE, base_iri=base))
    except SyntaxError:
        return True
    return False


def _parse(text: bytes, context: ParserState) -> TurtleConversion:
    """Parse leniently, because the line reader checks IRIs and language tags afterwards, one triple at a time."""
    check_triple_term_depth(text)
    header = "".join(f"@prefix {name}: <{iri}> . " for name, iri in context.prefixes.items()).encode()
    parser = ox.parse(header + text, ox.RdfFormat.TRIG, base_iri=context.base, lenient=True)
    ntriples = ox.serialize(parser, format=ox.RdfFormat.N_QUADS) or b""
    return TurtleConversion(ParserState(parser.base_iri, parser.prefixes), ntriples)


def _parse_with_recovery(data: bytes, first_line: int, context: ParserState) -> TurtleConversion:
    recovery = _ErrorRecovery(data, first_line, context)
    statements = list(split_statements(data))
    if statements and not statements[-1].finished:
        recovery.result.unfinished = True
    recovery.read(statements)
    recovery.result.ntriples = b"".join(recovery.parts)
    return recovery.result


class _ErrorRecovery:
    def __init__(self, data: bytes, first_line: int, context: ParserState) -> None:
        self.result = TurtleConversion(context)
        self.parts: list[bytes] = []
        self._data, self._line, self._line_offset = data, first_line, 0

    def read(self, statements: list[Statement]) -> None:
        """Bisect `statements` to isolate those that fail."""
        if not self._try_parse(b"\n".join(self._data[part.start : part.end] + part.dot for part in statements)):
            return
        if len(statements) > 1:
            self.read(statements[: len(statements) // 2])
            self.read(statements[len(statements) // 2 :])
            return
        for statement in split_at_line_starts(self._data, statements[0]):
            self._read_each_triple(statement)

    def _read_each_triple(self, statement: Statement) -> None:
        triples = list(split_into_triples(self._data, statement))
        for number, (offset, text) in enumerate(triples, 1):
            lacks_end = number == len(triples) and not statement.finished
            if reason := "The statement does not end with a dot" if lacks_end else self._try_parse(text):
                self.result.rejects.append(make_reject(self._get_line_number(offset), reason, text))

    def _try_parse(self, text: bytes) -> str | None:
        """Add the triples of `text` to the result, or return the syntax error."""
        try:
            parsed = _parse(text, self.result.context)
        except SyntaxError as error:
            return get_syntax_error_reason(error)
        self.parts.append(parsed.ntriples)
        self.result.context = parsed.context
        return None

    def _get_line_number(self, offset: int) -> int:
        self._line += self._data.count(b"\n", self._line_offset, offset)
        self._line_offset = offset
        return self._line

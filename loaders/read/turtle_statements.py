"""Find the boundaries of statements and triples in Turtle or TriG text, which may be invalid."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from localqa.loaders.limits import MAX_LONG_STRING_BYTES

_LONG_STRING = rb'"""(?:[^"\\]++|\\.|"(?!""))*+(?:"""|\\?\Z)' + rb"|'''(?:[^'\\]++|\\.|'(?!''))*+(?:'''|\\?\Z)"
_STRING = rb'"(?:[^"\\\n]++|\\[^\n])*+"' + rb"|'(?:[^'\\\n]++|\\[^\n])*+'"
_IRI = rb"<(?!<)[^<>\n]*+>"
_COMMENT = rb"#[^\n]*+"
_UNCLOSED = rb"""(?:["']|<(?!<))(?:(?![.;,][ \t\r]*+\n)[^\n])*+"""  # Runs up to the punctuation that ends its line.
_NAME_PART = rb"""(?:[^\s"'<>#.;,\[\](){}|\\]++|\\[^\n])++"""
_WORD = rb"(?:(?<![^\s,(])\.(?=\d))?%b(?:\.++%b)*+" % (_NAME_PART, _NAME_PART)
_TOKEN = re.compile(
    b"|".join((_LONG_STRING, _STRING, rb"<<|>>|\{\||\|\}", _IRI, _COMMENT, _UNCLOSED, _WORD, rb"\S")), re.DOTALL
)
_QUOTED = re.compile(b"|".join((b"(%b)" % _LONG_STRING, _STRING, _IRI, _COMMENT, rb"\\.")), re.DOTALL)
_FINAL_DOT = re.compile(rb"[.}][ \t\r]*(?:#[^\n]*)?\n")
_OPENING, _CLOSING = (b"[", b"(", b"<<", b"{|"), (b"]", b")", b">>", b"|}")
_BARE_DIRECTIVES = {b"prefix": 3, b"base": 2, b"version": 2}  # They end after this number of tokens, with no dot.
_BOUNDARY_SEARCH_BYTES = 1 << 16


class Statement(NamedTuple):
    start: int
    end: int
    finished: bool = True
    dot: bytes = b""  # The last statement of a graph may lack its dot.


def find_last_statement_end(data: bytes) -> int:
    """Return the end offset of the last line that completes a statement, or 0."""
    quoted = _QUOTED.finditer(data) if b'"""' in data or b"'''" in data else ()
    strings = [match.span() for match in quoted if match[1] and len(match[1]) <= MAX_LONG_STRING_BYTES]
    for window in (max(len(data) - _BOUNDARY_SEARCH_BYTES, 0), 0):
        for end in reversed([match.end() for match in _FINAL_DOT.finditer(data, window)]):
            start = data.rfind(b"\n", 0, end - 1) + 1
            if not any(first < end and start < last for first, last in strings) and _ends_statement(data[start:end]):
                return end
    return 0


def _ends_statement(line: bytes) -> bool:
    return [token[0] for token in _tokenize(line)][-1:] in ([b"."], [b"}"])


def _tokenize(data: bytes, start: int = 0, end: int | None = None) -> Iterator[re.Match[bytes]]:
    return (token for token in _TOKEN.finditer(data, start, end or len(data)) if not token[0].startswith(b"#"))


def split_statements(data: bytes) -> Iterator[Statement]:
    """Graph names and their braces are skipped, since a store has one graph."""
    start = count = length = 0
    for token in _tokenize(data):
        text = token[0]
        if not count:
            start, length = token.start(), _BARE_DIRECTIVES.get(text.lower(), 0)
        count += 1
        if text == b"." or count == length:
            yield Statement(start, token.end())
        elif text == b"}" and count > 1:
            yield Statement(start, token.start(), dot=b" .")
        if text in (b".", b"{", b"}") or count == length:
            count = 0
    if count:
        yield Statement(start, len(data), finished=False)


def split_at_line_starts(data: bytes, statement: Statement) -> Iterator[Statement]:
    """An invalid line without a dot merges with the next statement, which usually starts a line."""
    depth, previous, start = 0, b";", statement.start
    for token in _tokenize(data, statement.start, statement.end):
        starts_line = data[token.start() - 1] == ord("\n")
        if starts_line and depth <= 0 and not {previous, token[0]} & {b";", b",", b"."}:
            yield Statement(start, token.start(), finished=False)
            start = token.start()
        depth += (token[0] in _OPENING) - (token[0] in _CLOSING)
        previous = token[0]
    yield statement._replace(start=start)


def split_into_triples(data: bytes, statement: Statement) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and text of a separate statement for each object of `statement`."""
    tokens = list(_tokenize(data, statement.start, statement.end))
    subject, predicate = tokens[0][0], b""
    if len(tokens) < 4 or subject in _OPENING or subject.startswith(b"@") or subject.lower() in _BARE_DIRECTIVES:
        yield statement.start, data[statement.start : statement.end] + statement.dot
        return
    for separator, part in _split_at_separators(tokens[1:]):
        text = data[part[0].start() : part[-1].end()]
        start = (subject, predicate) if separator == b"," else (subject,)
        yield part[0].start(), b" ".join((*start, text, b"."))
        predicate = predicate if separator == b"," else part[0][0]


def _split_at_separators(tokens: list[re.Match[bytes]]) -> Iterator[tuple[bytes, list[re.Match[bytes]]]]:
    """Yield the runs of tokens between the outermost `;` and `,`, each with the separator before it."""
    depth, separator, start = 0, b";", 0
    for index, token in enumerate(tokens):
        depth += (token[0] in _OPENING) - (token[0] in _CLOSING)
        if token[0] == b"." or (depth <= 0 and token[0] in (b";", b",")):
            if index > start:
                yield separator, tokens[start:index]
            separator, start = token[0], index + 1
    if start < len(tokens):
        yield separator, tokens[start:]

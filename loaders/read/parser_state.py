"""The parser state that carries over from one chunk to the next."""

from typing import NamedTuple


class ParserState(NamedTuple):
    base: str | None
    prefixes: dict[str, str]
    in_list: bool = False  # Whether the `[` of a JSON dump is still open.

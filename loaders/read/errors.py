"""File errors, which stop a load, and rejected lines, which do not."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from localqa.errors import DumpError
from localqa.loaders.limits import MAX_REJECT_TEXT

_POSITION = re.compile(r"^Parser error (?:at|between) .*?: | \(line \d+\)$")


class DumpFileError(Exception):
    """The message continues a sentence that starts with the file name."""


class NotRdfError(DumpFileError):
    """The file is intact, but has another format."""


class ArchiveFoundError(DumpFileError):
    """The file is a zip or tar archive."""


class TruncatedDataError(DumpFileError):
    def __init__(self, detail: str) -> None:
        super().__init__(f"is incomplete: {detail}. Copy or download it again.")


class CorruptDataError(DumpFileError):
    def __init__(self, detail: str) -> None:
        super().__init__(f"is damaged: {detail}. Copy or download it again.")


@contextmanager
def add_filename_to_errors(name: str) -> Iterator[None]:
    """Convert a `DumpFileError` to a `DumpError` whose message starts with `name`."""
    try:
        yield
    except DumpFileError as error:
        raise DumpError(f"{name} {error}") from error


class Reject(NamedTuple):
    """A rejected line. `line` counts from 1, and is None if the parser gives no position."""

    line: int | None
    reason: str
    text: str


def make_reject(line: int | None, reason: str, text: bytes) -> Reject:
    return Reject(line, reason[:MAX_REJECT_TEXT], text[:MAX_REJECT_TEXT].decode(errors="backslashreplace").strip())


def get_syntax_error_reason(error: SyntaxError) -> str:
    """Return the parser's message without its position, which is relative to the chunk."""
    return " ".join(_POSITION.sub("", error.msg).split())[:MAX_REJECT_TEXT]

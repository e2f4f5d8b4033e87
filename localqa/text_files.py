"""Read the lines of a user's text file: plain or gzipped, in UTF-8, UTF-16 or Windows-1252."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from typing import IO, cast

lazy import chardet

from localqa.errors import InputError

MAX_LINE_LENGTH = 1_000_000
ENCODING_SAMPLE_BYTES = 16 << 20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")  # Those that Excel and Notepad write for English text.
_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODED_BYTE = re.compile(r"[\x00\udc80-\udcff]")


def read_lines(name: str) -> Iterator[str]:
    """Yield the lines of the file `name`, or of standard input for `-`. Validate each with `check_text`.

    A pipe is read as UTF-8, so that each line is available as soon as it arrives.
    """
    try:
        with nullcontext(cast("io.BufferedReader", sys.stdin.buffer)) if name == "-" else open(name, "rb") as file:
            stream = cast(IO[bytes], gzip.GzipFile(fileobj=file)) if file.peek(2).startswith(_GZIP_MAGIC) else file
            encoding = _detect_encoding(stream) if file.seekable() else None
            yield from _read_bounded_lines(io.TextIOWrapper(stream, encoding or "utf-8", errors="surrogateescape"))
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(f"Can't read {name}: {getattr(error, 'strerror', None) or error}.") from error


def check_text(text: str) -> None:
    """Raise `InputError` if `text`, from `read_lines`, is too long or has bytes that could not be decoded."""
    if len(text.rstrip("\n")) > MAX_LINE_LENGTH:
        raise InputError(f"longer than {MAX_LINE_LENGTH:,} characters")
    if _UNDECODED_BYTE.search(text):
        raise InputError("not UTF-8 text, or it holds a NUL byte; save the file as UTF-8")


def _detect_encoding(stream: IO[bytes]) -> str | None:
    start, sample = stream.tell(), stream.read(ENCODING_SAMPLE_BYTES)
    stream.seek(start)
    return chardet.detect(sample, max_bytes=ENCODING_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"]


def _read_bounded_lines(text: IO[str]) -> Iterator[str]:
    """Truncate a line just past `MAX_LINE_LENGTH`, so that a huge one is never in memory."""
    while line := text.readline(MAX_LINE_LENGTH + 1):
        remainder = line
        while remainder and not remainder.endswith("\n"):
            remainder = text.readline(MAX_LINE_LENGTH)
        yield line.lstrip("\ufeff")  # Concatenated files have a byte order mark at each boundary.

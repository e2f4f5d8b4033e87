"""Split a stream into chunks that can be parsed independently. A load can resume from the end of any chunk."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from localqa.loaders import limits
from localqa.loaders.read.compression import Piece
from localqa.loaders.read.errors import DumpFileError

BoundaryFinder = Callable[[bytes], int]
"""Returns the length of the longest prefix that has only complete records, or 0."""


class Position(NamedTuple):
    """A position in a dump: decode from bit offset `restart` of the file, and discard `skip` bytes."""

    restart: int = 0
    skip: int = 0
    line: int = 1

    @property
    def restart_byte(self) -> int:
        return self.restart // 8


class Chunk(NamedTuple):
    data: bytes
    start: Position
    end: Position
    last: bool = False


def find_last_line_end(data: bytes) -> int:
    return data.rfind(b"\n") + 1


def find_no_boundary(_: bytes) -> int:
    return 0


def split_into_chunks(pieces: Iterable[Piece], find_boundary: BoundaryFinder, start: Position) -> Iterator[Chunk]:
    """Only the final chunk has `last` set, and it is empty only if the whole rest of the stream is."""
    buffers: list[bytes] = []
    restarts = {-start.skip: start.restart}  # By offset from the start of `buffers`.
    size, target_size = -start.skip, limits.CHUNK_BYTES
    for data, restart in pieces:
        if size >= target_size and data.strip():
            lines, newline, rest = buffers.pop().rpartition(b"\n")  # The usual boundary; this saves a copy.
            content = b"".join([*buffers, lines, newline])
            buffers = [content, rest]
            if length := _find_boundary_within_limit(content, find_boundary, start):
                restarts = _translate_restarts(restarts, length)
                chunk = _make_chunk(content[:length], start, restarts)
                yield chunk
                buffers, size, start = [content[length:], rest], size - length, chunk.end
            target_size = size + limits.CHUNK_BYTES
        if restart is not None:
            restarts[size] = restart
        buffers.append(data[-size:] if size < 0 else data)
        size += len(data)
        if size > target_size + limits.MAX_RECORD_BYTES:  # A long run of white space.
            raise _make_record_size_error(start)
    content = b"".join(buffers)
    _find_boundary_within_limit(content, find_boundary, start)
    yield _make_chunk(content, start, _translate_restarts(restarts, size))._replace(last=True)


def _find_boundary_within_limit(data: bytes, find_boundary: BoundaryFinder, start: Position) -> int:
    length = find_boundary(data)
    if len(data) - length > limits.MAX_RECORD_BYTES:
        raise _make_record_size_error(start._replace(line=start.line + data.count(b"\n", 0, length)))
    return length


def _make_record_size_error(start: Position) -> DumpFileError:
    limit = limits.MAX_RECORD_BYTES // limits.MEGABYTE
    return DumpFileError(f"has a line or record of over {limit} MB, which is the limit, at line {start.line:,}.")


def _translate_restarts(restarts: dict[int, int], length: int) -> dict[int, int]:
    """Make offsets relative to `length`, and drop all but the last restart point before it."""
    nearest = max(offset for offset in restarts if offset <= length)
    return {offset - length: restart for offset, restart in restarts.items() if offset >= nearest}


def _make_chunk(data: bytes, start: Position, restarts: dict[int, int]) -> Chunk:
    nearest = min(restarts)
    end = Position(restarts[nearest], -nearest, start.line + data.count(b"\n"))
    return Chunk(data.removeprefix(codecs.BOM_UTF8), start, end)

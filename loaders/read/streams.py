"""Adapters that give other sources of bytes the file interface."""

import io
import os
from collections.abc import Buffer, Callable, Iterator
from typing import override

from localqa.loaders.limits import MEGABYTE

WINDOW_BYTES = 4 * MEGABYTE  # More than format detection reads, so that returning to a member's start is cheap.


class IteratorStream(io.RawIOBase):
    """Reads the concatenation of `pieces`."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._current_piece = pieces, io.BytesIO()

    @override
    def readable(self) -> bool:
        return True

    @override
    def readinto(self, buffer: Buffer) -> int:
        while not (size := self._current_piece.readinto(buffer)) and (piece := next(self._pieces, None)) is not None:
            self._current_piece = io.BytesIO(piece)
        return size


class RandomAccessStream(io.RawIOBase):
    """A seekable stream over `read_at(offset, max_size)`. `get_size` is called for a seek relative to the end."""

    def __init__(self, read_at: Callable[[int, int], bytes], get_size: Callable[[], int]) -> None:
        self._read_at, self._get_size, self._position = read_at, get_size, 0

    @override
    def readable(self) -> bool:
        return True

    @override
    def seekable(self) -> bool:
        return True

    @override
    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = self._get_size() if whence == os.SEEK_END else self._position if whence == os.SEEK_CUR else 0
        if origin + offset < 0:
            raise OSError("the seek position is negative")
        self._position = origin + offset
        return self._position

    @override
    def readinto(self, buffer: Buffer) -> int:
        target = memoryview(buffer)
        data = self._read_at(self._position, len(target))
        target[: len(data)] = data
        self._position += len(data)
        return len(data)


class SequentialReader:
    """Random access to sequential data. A read before the buffered window calls `open_pieces` again."""

    def __init__(self, open_pieces: Callable[[], Iterator[bytes]]) -> None:
        self._open_pieces = open_pieces
        self._reset()

    def read_at(self, offset: int, max_size: int) -> bytes:
        if offset < self._window_offset:
            self._reset()
        while offset >= self._window_offset + len(self._window) and (piece := next(self._pieces, None)) is not None:
            excess_bytes = max(len(self._window) - WINDOW_BYTES, 0)
            del self._window[:excess_bytes]
            self._window_offset += excess_bytes
            self._window += piece
        start = offset - self._window_offset
        return bytes(self._window[start : start + max_size])

    def compute_size(self) -> int:
        return sum(map(len, self._open_pieces()))

    def _reset(self) -> None:
        self._pieces, self._window, self._window_offset = self._open_pieces(), bytearray(), 0

"""Streaming compression and decompression. Decompression detects all truncated and corrupt streams.

The standard library's file objects treat a corrupt later stream as trailing garbage, and end without an error.
"""

import bz2
import gzip
import lzma
from collections.abc import Callable, Generator
from compression import zstd
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, cast

from isal import igzip_lib

from localqa.loaders.limits import MEGABYTE
from localqa.loaders.read import bzip2
from localqa.loaders.read.errors import CorruptDataError, TruncatedDataError

MAGIC_BYTES = 8
PIECE_BYTES = MEGABYTE
READ_BYTES = MEGABYTE // 8
_MAGIC = {b"\x1f\x8b": "gzip", b"BZh": "bzip2", b"\xfd7zXZ\0": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"P*M\x18": "zstd"}
_ERRORS = (cast(type[Exception], igzip_lib.IsalError), lzma.LZMAError, zstd.ZstdError)
_ZSTD_MAX_WINDOW_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}

Read = Callable[[int], bytes]


class Piece(NamedTuple):
    """Decompressed bytes. `restart` is the bit offset from which they can be decoded again, if there is one."""

    data: bytes
    restart: int | None = None


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


_DECOMPRESSORS: dict[str, Callable[[], _Decompressor]] = {
    "gzip": partial(igzip_lib.IgzipDecompressor, flag=igzip_lib.DECOMP_GZIP),
    "xz": lzma.LZMADecompressor,
    "zstd": partial(zstd.ZstdDecompressor, options=_ZSTD_MAX_WINDOW_OPTIONS),
}
_WRITERS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=3),
    ".bz2": bz2.open,
    ".xz": partial(lzma.open, preset=1),
    ".zst": zstd.open,
}


def open_for_writing(file: Path) -> IO[bytes]:
    """Open `file` with the compression that its suffix names."""
    return cast(IO[bytes], _WRITERS.get(file.suffix.lower(), open)(file, "wb"))


def detect_compression(head: bytes) -> str | None:
    return next((name for magic, name in _MAGIC.items() if head.startswith(magic)), None)


def decompress(read: Read, compression: str | None, start: int = 0, jobs: int = 1) -> Generator[Piece]:
    """`read` must be positioned at the byte that contains bit offset `start`."""
    if compression == "bzip2":
        yield from (Piece(*block) for block in bzip2.decompress(read, start, jobs))
    elif compression:
        yield from map(Piece, _decompress_streams(read, compression))
    else:
        while data := read(PIECE_BYTES):
            yield Piece(data, start)
            start += 8 * len(data)


def _decompress_streams(read: Read, compression: str) -> Generator[bytes]:
    data = read(READ_BYTES)
    while data:
        if data := data.lstrip(b"\0"):  # Streams may be padded with zeros.
            data = yield from _decompress_stream(data, read, compression)
        data = data or read(READ_BYTES)


def _decompress_stream(data: bytes, read: Read, compression: str) -> Generator[bytes, None, bytes]:
    """Decompress one stream and return the bytes that were read beyond it."""
    decompressor = _DECOMPRESSORS[compression]()
    while True:
        try:
            piece = decompressor.decompress(data, PIECE_BYTES)
        except _ERRORS as error:
            raise CorruptDataError(f"its {compression} data can't be decompressed") from error
        yield piece
        if decompressor.eof:
            return decompressor.unused_data
        data = read(READ_BYTES) if decompressor.needs_input else b""
        if decompressor.needs_input and not data and not piece:
            raise TruncatedDataError(f"it ends in the middle of a {compression} stream")

"""Parallel bzip2, for files of one stream or many.

Blocks are independent, but start at any bit. Each is found by its 48-bit magic number, wrapped as a stream and passed
to the standard decompressor, which verifies the block's checksum. The checksum of each whole stream is verified here,
which detects a missing block.
"""

import bz2
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from localqa.loaders.limits import MEGABYTE
from localqa.loaders.parallel import map_in_order
from localqa.loaders.read.errors import CorruptDataError, TruncatedDataError

BLOCK_MAGIC = 0x314159265359
END_MAGIC = 0x177245385090
MAGIC_BITS = 48
HEADER_BITS = MAGIC_BITS + 32  # A magic number and a checksum.
MAX_BLOCK_BYTES = 4 * MEGABYTE
_BETWEEN_STREAMS = re.compile(rb"\0*BZh[1-9]")
_CORRUPT_DETAIL = "its bzip2 data can't be decompressed"


class _Span(NamedTuple):
    """The bits from one magic number up to the next, or to the end of the file."""

    start: int
    length: int
    bits: int
    last: bool = False

    def get_bits(self, offset: int, length: int) -> int:
        return self.bits >> (self.length - offset - length) & ((1 << length) - 1)

    def join(self, other: _Span) -> _Span:
        bits = self.bits << other.length | other.bits
        return _Span(self.start, self.length + other.length, bits, other.last)


def decompress(read: Callable[[int], bytes], start: int, jobs: int) -> Iterator[tuple[bytes, int]]:
    """Yield each block's data and bit offset, starting with the block at bit offset `start`."""
    checksum: int | None = None if start else 0  # Unknown for a stream that is entered in the middle.
    for span, data in _decode_spans(read, start, jobs):
        stored_checksum = span.get_bits(MAGIC_BITS, 32)
        if span.get_bits(0, MAGIC_BITS) == END_MAGIC:
            if checksum not in (None, stored_checksum):
                raise CorruptDataError("a bzip2 stream does not match its checksum")
            checksum = 0
        elif checksum is not None:
            checksum = (checksum << 1 & 0xFFFFFFFF | checksum >> 31) ^ stored_checksum
        yield data, span.start


def _decode_spans(read: Callable[[int], bytes], start: int, jobs: int) -> Iterator[tuple[_Span, bytes]]:
    """A magic number can occur by chance inside a block, so a span that fails is retried join to the next."""
    failed: _Span | None = None
    for span, data in map_in_order(lambda span: (span, _decode_span(span)), _split_spans(read, start), jobs):
        if failed:
            if (data := _decode_span(span := failed.join(span))) is None:
                raise CorruptDataError(_CORRUPT_DETAIL)
            failed = None
        if data is None:
            failed = span
        else:
            yield span, data
    if failed:
        raise TruncatedDataError("it ends in the middle of a bzip2 stream")


def _decode_span(span: _Span) -> bytes | None:
    if span.length < HEADER_BITS:
        return None
    if span.get_bits(0, MAGIC_BITS) == END_MAGIC:
        return b"" if _is_valid_stream_end(span) else None
    if span.last:
        return None
    stream = (span.bits << MAGIC_BITS | END_MAGIC) << 32 | span.get_bits(MAGIC_BITS, 32)
    padding = -span.length % 8
    try:
        return bz2.decompress(b"BZh9" + (stream << padding).to_bytes((span.length + HEADER_BITS + padding) // 8))
    except OSError, ValueError:
        return None


def _is_valid_stream_end(span: _Span) -> bool:
    """The end of a stream must be followed by a stream header or the end of the file."""
    size = (span.length - HEADER_BITS) // 8
    rest = span.get_bits(span.length - 8 * size, 8 * size).to_bytes(size)
    return not rest.strip(b"\0") if span.last else bool(_BETWEEN_STREAMS.fullmatch(rest))


def _split_spans(read: Callable[[int], bytes], start: int) -> Iterator[_Span]:
    offset, span_start = start // 8 * 8, start % 8 if start else 32  # In bits; `span_start` is within the buffer.
    buffer = b""
    while data := read(MEGABYTE):
        buffer += data
        for next_offset in _find_magic_offsets(buffer):
            if next_offset > span_start:
                yield _slice_span(buffer, offset, span_start, next_offset)
                span_start = next_offset
        buffer, offset, span_start = buffer[span_start // 8 :], offset + span_start // 8 * 8, span_start % 8
        if len(buffer) > MAX_BLOCK_BYTES:
            raise CorruptDataError(_CORRUPT_DETAIL)
    yield _slice_span(buffer, offset, span_start, 8 * len(buffer))._replace(last=True)


def _slice_span(buffer: bytes, offset: int, first: int, end: int) -> _Span:
    length = max(end - first, 0)
    bits = int.from_bytes(buffer[first // 8 : (end + 7) // 8]) >> (-end % 8)
    return _Span(offset + first, length, bits & ((1 << length) - 1))


def _find_magic_offsets(buffer: bytes) -> list[int]:
    return sorted(
        bit
        for magic in (BLOCK_MAGIC, END_MAGIC)
        for shift in range(8)
        for bit in _find_shifted_magic(buffer, magic, shift)
    )


def _find_shifted_magic(buffer: bytes, magic: int, shift: int) -> Iterator[int]:
    """Yield the bit offsets of `magic` that are `shift` bits into a byte. Five of its bytes are always whole."""
    middle = (magic << 8 - shift).to_bytes(7)[1:6]
    index = 0
    while (index := buffer.find(middle, index + 1)) > 0:
        window = int.from_bytes(buffer[index - 1 : index + 6].ljust(7, b"\0"))
        if window >> 8 - shift & ((1 << MAGIC_BITS) - 1) == magic and 8 * index - 8 + shift + MAGIC_BITS <= 8 * len(
            buffer
        ):
            yield 8 * (index - 1) + shift

"""The members of zip and tar archives, read in place without extraction.

Members are yielded in archive order. Reading them in that order decompresses a compressed tar only once.
"""

import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import IO, NamedTuple

from localqa.loaders.limits import MEGABYTE
from localqa.loaders.read.compression import MAGIC_BYTES, decompress, detect_compression
from localqa.loaders.read.errors import CorruptDataError, DumpFileError, TruncatedDataError, add_filename_to_errors
from localqa.loaders.read.input_file import InputFile, convert_os_errors, make_printable
from localqa.loaders.read.sniff import ARCHIVE_SUFFIXES, detect_archive, get_format_suffix
from localqa.loaders.read.streams import RandomAccessStream, SequentialReader

MAX_ARCHIVE_MEMBERS = 10_000  # Including directories and the members of nested archives.
MAX_ARCHIVE_DEPTH = 2
_BUFFER_BYTES = MEGABYTE // 16
_ZIP_ENCRYPTED_FLAG = 1
_FORMAT_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    EOFError,
    ValueError,
)


class _Entry(NamedTuple):
    """`open` is None for a directory, link or device."""

    name: str
    size: int
    open: Callable[[], IO[bytes] | None] | None


def iter_members(archive: InputFile) -> Iterator[InputFile]:
    """Yield the regular files of `archive` and of the archives in it, except hidden ones."""
    return _ArchiveWalker().walk(archive, 1)


class _ArchiveWalker:
    def __init__(self) -> None:
        self._members: dict[Path, InputFile] = {}
        self._entry_count = 0

    def walk(self, archive: InputFile, depth: int) -> Iterator[InputFile]:
        with add_filename_to_errors(archive.name), _convert_archive_errors():
            if depth > MAX_ARCHIVE_DEPTH:
                raise DumpFileError(
                    f"exceeds the limit of {MAX_ARCHIVE_DEPTH} levels of archives. Extract the outer one."
                )
            for member in self._list_members(archive):
                if get_format_suffix(member.name) in ARCHIVE_SUFFIXES and _detect_format(member):
                    yield from self.walk(member, depth + 1)
                else:
                    yield member

    def _list_members(self, archive: InputFile) -> Iterator[InputFile]:
        list_entries = _list_zip_entries if _detect_format(archive) == "zip" else _list_tar_entries
        for entry in list_entries(_open_decompressed(archive, os.cpu_count() or 1)):
            self._entry_count += 1
            if self._entry_count > MAX_ARCHIVE_MEMBERS:
                raise DumpFileError(f"exceeds the limit of {MAX_ARCHIVE_MEMBERS:,} archive members. Extract it first.")
            parts = [part for part in entry.name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            if entry.open and parts and not any(part.startswith(".") or part == "__MACOSX" for part in parts):
                name, location = make_printable("/".join([archive.name, *parts])), archive.location.joinpath(*parts)
                member = InputFile(name, archive.path, location, entry.size, partial(_open_entry, entry), self._members)
                self._members[Path(os.path.normpath(location))] = member
                yield member


def _list_zip_entries(stream: IO[bytes]) -> Iterator[_Entry]:
    try:
        archive = zipfile.ZipFile(stream)
    except zipfile.BadZipFile as error:
        raise TruncatedDataError("the zip archive has no valid central directory") from error
    for info in archive.infolist():
        yield _Entry(info.filename, info.file_size, None if info.is_dir() else partial(_open_zip_entry, archive, info))


def _open_zip_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & _ZIP_ENCRYPTED_FLAG:
        raise DumpFileError("is encrypted. Extract it first.")
    return archive.open(info)


def _list_tar_entries(stream: IO[bytes]) -> Iterator[_Entry]:
    archive = tarfile.TarFile(fileobj=stream)
    for info in archive:
        yield _Entry(info.name, info.size, partial(archive.extractfile, info) if info.isfile() else None)
    # `tarfile` ends silently at a missing or invalid header. An intact archive ends with blocks of zeros.
    stream.seek(archive.offset)
    if len(data := stream.read(MEGABYTE)) < tarfile.BLOCKSIZE:
        raise TruncatedDataError("the tar archive has no end marker")
    while data:
        if data.strip(b"\0"):
            raise CorruptDataError("a tar header is invalid, or data follows the end marker")
        data = stream.read(MEGABYTE)


def _open_entry(entry: _Entry) -> IO[bytes]:
    assert entry.open
    open_once = cache(entry.open)

    def read_at(offset: int, max_size: int) -> bytes:
        with _convert_archive_errors():
            stream = open_once()
            assert stream
            stream.seek(offset)
            return stream.read(max_size)

    return _make_stream(read_at, lambda: entry.size)


def _open_decompressed(file: InputFile, jobs: int) -> IO[bytes]:
    if not (compression := detect_compression(_read_at(file, 0, MAGIC_BYTES))):
        return _open_lazily(file)

    def iter_pieces() -> Iterator[bytes]:
        return (piece.data for piece in decompress(_open_lazily(file).read, compression, jobs=jobs))

    reader = SequentialReader(iter_pieces)
    return _make_stream(reader.read_at, cache(reader.compute_size))


def _open_lazily(file: InputFile) -> IO[bytes]:
    """Return a stream that holds no file descriptor between reads, since a load may have thousands of archives."""
    return file.open() if file.archive_members else _make_stream(partial(_read_at, file), lambda: file.size)


def _read_at(file: InputFile, offset: int, max_size: int) -> bytes:
    with convert_os_errors(), file.open() as stream:
        stream.seek(offset)
        return stream.read(max_size)


def _make_stream(read_at: Callable[[int, int], bytes], get_size: Callable[[], int]) -> IO[bytes]:
    return io.BufferedReader(RandomAccessStream(read_at, get_size), _BUFFER_BYTES)


def _detect_format(file: InputFile) -> str | None:
    return detect_archive(_open_decompressed(file, jobs=1).read(tarfile.BLOCKSIZE))


@contextmanager
def _convert_archive_errors() -> Iterator[None]:
    try:
        with convert_os_errors():
            yield
    except NotImplementedError as error:
        raise DumpFileError(f"uses an unsupported zip feature ({error}). Extract it first.") from error
    except _FORMAT_ERRORS as error:
        is_truncated = isinstance(error, EOFError) or "unexpected end" in str(error)
        if is_truncated:
            raise TruncatedDataError("the archive ends in the middle of a member") from error
        raise CorruptDataError(f"its archive data is invalid ({make_printable(str(error))})") from error

"""Record the size and the CRC-32 of each file of a generation, and detect damage."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

lazy from isal import isal_zlib

from localqa.errors import LocalQAError, StoreError
from localqa.store.layout import (
    SIZES,
    SOURCES_DIRECTORY,
    STORE_FORMAT,
    format_damage_message,
    read_versioned_json,
    write_json,
)

# In order of severity, so that the first damaged file determines the repair.
PARTS = ("graph", SOURCES_DIRECTORY, "index")
MAX_VERIFIED_ON_OPEN_BYTES = 32 << 20
_BUFFER_BYTES = 1 << 18


class FileRecord(NamedTuple):
    """`checksum` is None in a generation from before checksums were recorded."""

    size: int
    checksum: int | None


def record_checksums(generation: Path, base: Path | None) -> None:
    """Write `SIZES`. A hard link to a file of `base` inherits its record, so that damage stays detectable."""
    base_records = read_file_records(base, *PARTS) if base else {}
    records = {}
    for file in (file for part in PARTS for file in (generation / part).rglob("*") if file.is_file()):
        name, size = file.relative_to(generation).as_posix(), file.stat().st_size
        if size and not file.name.startswith("LOG"):
            is_linked = base and name in base_records and (base / name).exists() and file.samefile(base / name)
            is_inherited = is_linked and base_records[name].checksum is not None
            records[name] = base_records[name] if is_inherited else FileRecord(size, _compute_checksum(file))
    sizes = {name: record.size for name, record in records.items()}
    checksums = {name: record.checksum for name, record in records.items()}
    write_json(generation / SIZES, {"format": STORE_FORMAT, "sizes": sizes, "checksums": checksums})


def read_file_records(generation: Path, *parts: str) -> dict[str, FileRecord]:
    """Return the records of the files in the directories `parts`. The oldest generations have none."""
    if not (generation / SIZES).exists():
        return {}
    content = read_versioned_json(generation / SIZES, generation.parent)
    sizes, checksums = content.get("sizes", {}), content.get("checksums", {})
    return {
        name: FileRecord(size, checksums.get(name))
        for part in parts
        for name, size in sizes.items()
        if name.startswith(part)
    }


def check_sizes(generation: Path, *parts: str) -> None:
    """Raise StoreError if a file in `parts` is missing or has another size, as in an incomplete copy."""
    for name, record in read_file_records(generation, *parts).items():
        if not _has_size(generation / name, record.size):
            raise _build_damage_error(generation, name, "is missing or incomplete")


def find_damaged_files(generation: Path, *parts: str) -> list[str]:
    """Return the names of the files in `parts` whose size or checksum differs from its record."""
    records = read_file_records(generation, *parts)
    return [name for name, record in records.items() if not _matches_record(generation / name, record)]


def verify_checksums(generation: Path, *parts: str) -> None:
    """Raise StoreError, with the command that repairs the store, if a file in `parts` is damaged."""
    check_sizes(generation, *parts)
    if names := find_damaged_files(generation, *parts):
        raise _build_damage_error(generation, names[0], "does not match its checksum")


def verify_small_index(generation: Path) -> None:
    """Damage can give wrong labels without any error, so an index is verified up front if that is cheap."""
    if sum(record.size for record in read_file_records(generation, "index").values()) <= MAX_VERIFIED_ON_OPEN_BYTES:
        verify_checksums(generation, "index")


@contextmanager
def verify_on_failure(generation: Path) -> Iterator[None]:
    """Replace an unexpected exception with StoreError if `generation` is damaged."""
    try:
        yield
    except BrokenPipeError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except BaseException as error:  # A panic in a Rust library is not an `Exception`.
        if not generation.exists():
            raise StoreError(f"{generation} no longer exists. Open the store again.") from error
        if isinstance(error, LocalQAError):
            raise
        # Oxigraph raises only these types. The graph is the largest part, so it is not read without cause.
        is_graph_error = isinstance(error, RuntimeError) or (isinstance(error, OSError) and error.filename is None)
        verify_checksums(generation, *(("graph", "index") if is_graph_error else ("index",)))
        raise


def verify_methods_on_failure[Reader](reader_class: type[Reader]) -> type[Reader]:
    """Apply `verify_on_failure` to the public methods of a class that has the attribute `generation`."""
    for name, member in list(vars(reader_class).items()):
        if isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(reader_class, name, _wrap_method(member))
    return reader_class


def _wrap_method(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call_with_verification(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with verify_on_failure(self.generation):
            return method(self, *arguments, **keywords)

    return call_with_verification


def _build_damage_error(generation: Path, name: str, problem: str) -> StoreError:
    detail = f"{generation.name}/{name} {problem}"
    if name.startswith("index"):
        return StoreError(f"The store at {generation.parent} is damaged: {detail}. Run `localqa reindex`.")
    return StoreError(format_damage_message(generation.parent, detail))


def _has_size(file: Path, size: int) -> bool:
    return os.path.isfile(file) and file.stat().st_size == size


def _matches_record(file: Path, record: FileRecord) -> bool:
    return _has_size(file, record.size) and (record.checksum is None or record.checksum == _compute_checksum(file))


def _compute_checksum(file: Path) -> int:
    checksum, buffer = 0, memoryview(bytearray(_BUFFER_BYTES))
    with file.open("rb", buffering=0) as stream:
        while length := stream.readinto(buffer):
            checksum = isal_zlib.crc32(buffer[:length], checksum)
    return checksum

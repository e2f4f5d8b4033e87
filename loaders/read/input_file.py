"""A file on disk or in an archive, which can be opened any number of times."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from localqa.loaders.limits import MEGABYTE
from localqa.loaders.read.errors import DumpFileError

MAX_HASHED_BYTES = 256 * MEGABYTE
HASH_SAMPLE_COUNT = 64


@dataclass(frozen=True, eq=False)
class InputFile:
    """`path` is the file on disk: for a member, its outermost archive. `location` continues into the archives.

    `archive_members` has all members of that archive by location, and is empty for a file on disk.
    """

    name: str
    path: Path
    location: Path
    size: int
    open: Callable[[], IO[bytes]]
    archive_members: Mapping[Path, InputFile] = field(default_factory=dict)

    @classmethod
    def from_path(cls, path: Path) -> InputFile:
        with convert_os_errors():
            return cls(make_printable(path.name), path, path.absolute(), path.stat().st_size, lambda: path.open("rb"))

    def compute_hash(self) -> hashlib._Hash:
        """Hash the content. Of a large file on disk, hash the size, modification time and samples, to save minutes."""
        digest = hashlib.sha256()
        is_sampled = self.size > MAX_HASHED_BYTES and not self.archive_members
        with convert_os_errors(), self.open() as stream:
            if is_sampled:
                digest.update(f"{self.size} {int(self.path.stat().st_mtime)}".encode())
            for offset in range(0, self.size, self.size // HASH_SAMPLE_COUNT if is_sampled else MEGABYTE):
                stream.seek(offset)
                digest.update(stream.read(MEGABYTE))
        return digest


@contextmanager
def convert_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DumpFileError(f"can't be read: {error.strerror or error}.") from error


def make_printable(name: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in name)

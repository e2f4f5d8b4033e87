"""Match the files that a user names with the sources of a store.

A source is identified by its path, ignoring a compression suffix. If no file has that path any more, it is identified
by its file name, so that a store still works after its files have moved.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from localqa.errors import InputError
from localqa.formatting import format_first_items
from localqa.loaders.read.sniff import COMPRESSED_SUFFIXES
from localqa.loaders.sources import Dump
from localqa.store.manifest import Source

MAX_LISTED_SOURCES = 3


class SourceFile(NamedTuple):
    """One of a source's `paths`. `path` is empty for a source that has none."""

    source: Source
    path: str

    @property
    def name(self) -> str:
        return _strip_compression(self.path or self.source.name).name

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)


def normalize_path(path: str | os.PathLike[str]) -> str:
    """Return the absolute path. A final symbolic link is not resolved, since it may point to each new version."""
    absolute_path = Path(os.path.abspath(os.path.expanduser(path)))
    return str(absolute_path.parent.resolve() / absolute_path.name)


def get_dump_paths(dump: Dump) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(normalize_path, dump.origins)))


def list_source_files(sources: Iterable[Source]) -> list[SourceFile]:
    return [SourceFile(source, path) for source in sources for path in source.paths or ("",)]


def find_previous_versions(dumps: Sequence[Dump], sources: Sequence[Source]) -> list[SourceFile]:
    """Return the source files that `dumps` are versions of, whether or not their content has changed."""
    files_by_path, files_by_name = defaultdict[Path, list[SourceFile]](list), defaultdict[str, list[SourceFile]](list)
    fingerprints = {dump.fingerprint for dump in dumps}
    paths = {_strip_compression(path) for dump in dumps for path in get_dump_paths(dump)}
    matches: list[SourceFile] = []
    for file in list_source_files(sources):
        if _strip_compression(file.path) in paths:
            files_by_path[_strip_compression(file.path)].append(file)
        elif not file.exists:
            (matches if file.source.fingerprint in fingerprints else files_by_name[file.name]).append(file)
    unchanged_fingerprints = {source.fingerprint for source in sources}
    for dump in dumps:
        for path in map(_strip_compression, get_dump_paths(dump)):
            if path in files_by_path:
                matches += files_by_path[path]
            elif dump.fingerprint not in unchanged_fingerprints:
                matches += _choose_closest(path, files_by_name[path.name])
    return list(dict.fromkeys(matches))


def find_named_files(name: str, sources: Sequence[Source]) -> list[SourceFile]:
    """Return the source files that `name` refers to: a path, a directory, a source's name or its fingerprint."""
    files, path = list_source_files(sources), _strip_compression(normalize_path(name))
    directory = Path(os.path.expanduser(name)).resolve()
    is_bare_name = os.sep not in name
    matches = (
        [file for file in files if file.path and _strip_compression(file.path) == path]
        or [file for file in files if file.path and Path(file.path).is_relative_to(directory)]
        or [file for file in files if file.source.fingerprint == name]
        or _require_one_file(name, [file for file in files if file.source.name == name])
        or _choose_closest(
            path, [file for file in files if file.name == path.name and (is_bare_name or not file.exists)]
        )
    )
    if not matches:
        raise InputError(f"{name} is not a source of this store. Its sources are: {format_source_files(files)}.")
    return matches


def format_source_files(files: Iterable[SourceFile]) -> str:
    labels = (file.path or f"{file.source.name} (fingerprint {file.source.fingerprint})" for file in files)
    return format_first_items(list(dict.fromkeys(labels)), MAX_LISTED_SOURCES) or "none"


def _choose_closest(path: Path, files: list[SourceFile]) -> list[SourceFile]:
    """Return the one of `files` whose path has the longest suffix in common with `path`."""
    lengths = [_count_common_parts(path, _strip_compression(file.path)) for file in files]
    closest_files = [file for file, length in zip(files, lengths, strict=True) if length == max(lengths)]
    return _require_one_file(path.name, closest_files)


def _require_one_file(name: str, files: list[SourceFile]) -> list[SourceFile]:
    """The members of an archive have one path, and count as one file. Untracked sources are refused later."""
    if len({file.path or file.source.fingerprint for file in files if file.source.tracked}) > 1:
        raise InputError(
            f"Several sources are named {name}: {format_source_files(files)}. "
            "Give `localqa remove` the path or fingerprint of the one that you mean."
        )
    return files


def _count_common_parts(first: Path, second: Path) -> int:
    pairs = list(zip(reversed(first.parts), reversed(second.parts), strict=False))
    return next((index for index, (left, right) in enumerate(pairs) if left != right), len(pairs))


def _strip_compression(path: str) -> Path:
    stem, suffix = os.path.splitext(path)
    return Path(stem if suffix[1:].lower() in COMPRESSED_SUFFIXES else path)

"""Find the dumps of a load in files, directories, archives, standard input and rdflib graphs."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

lazy from rdflib import Graph

from localqa.errors import DumpError
from localqa.loaders.read.archives import iter_members
from localqa.loaders.read.dump import Dump, get_modification_date
from localqa.loaders.read.duplicates import deduplicate_dumps
from localqa.loaders.read.errors import ArchiveFoundError, NotRdfError, add_filename_to_errors
from localqa.loaders.read.input_file import InputFile, make_printable
from localqa.loaders.read.jsonld_contexts import ContextFiles, ContextLoader
from localqa.loaders.read.sniff import ARCHIVE_SUFFIXES, MAYBE_RDF_SUFFIXES, RDF_SUFFIXES, Format, get_format_suffix
from localqa.loaders.text.documents import convert_document, is_document
from localqa.store.layout import POINTER
lazy from localqa.loaders.read.rdflib_graph import serialize_graph

__all__ = ["ContextFiles", "Dump", "DumpLike", "add_filename_to_errors", "find_dumps"]

type DumpLike = str | os.PathLike[str] | Graph


def find_dumps(
    inputs: DumpLike | Iterable[DumpLike], context_files: ContextFiles | None = None
) -> tuple[list[Dump], list[Path]]:
    """Return the distinct dumps of `inputs`, and the files in directories and archives that are not dumps.

    `context_files` maps the URLs of JSON-LD contexts to local files.
    """
    is_single = isinstance(inputs, str | os.PathLike) or _is_graph(inputs)
    input_list: list[object] = [inputs] if is_single or not isinstance(inputs, Iterable) else list(inputs)
    if input_list.count("-") > 1:
        raise DumpError("Standard input can be read only once.")
    finder = _DumpFinder(ContextLoader(context_files))
    dumps = [dump for item in input_list for dump in finder.find(item)]
    if not dumps:
        raise DumpError("No dump was given.")
    for dump in dumps:  # Only now are all members of each archive known.
        dump.resolve_contexts()
    return deduplicate_dumps(dumps), finder.skipped_files


class _DumpFinder:
    def __init__(self, context_loader: ContextLoader) -> None:
        self.skipped_files: list[Path] = []
        self._context_loader = context_loader

    def find(self, item: object) -> list[Dump]:
        if _is_graph(item):
            return [Dump("rdflib graph.nt", io.BytesIO(serialize_graph(item)))]
        if not isinstance(item, str | os.PathLike):
            raise DumpError(f"A dump is a path, '-' or an rdflib graph, not {type(item).__name__}.")
        if not os.fspath(item):
            raise DumpError("The dump's name is empty.")
        if item == "-":
            return [Dump("standard input", _get_standard_input(), self._context_loader)]
        path = Path(os.path.expanduser(item))
        if not (os.path.isdir(path) or os.path.isfile(path)):
            return [Dump(make_printable(path.name), _open_named_pipe(item), self._context_loader)]
        if dumps := self._find_in_directory(path) if path.is_dir() else self._find_in_file(path):
            return dumps
        suffixes = ".nt, .ttl, .rdf, .json, .md" if path.is_dir() else ".nt, .ttl, .rdf, .json"
        raise DumpError(f"{path} holds no dump: no file there ends in {suffixes} or the like.")

    def _find_in_file(self, path: Path) -> list[Dump]:
        if is_document(path):
            return [_convert_document(path)]
        return self._open_file(_make_input_file(path), self._context_loader.bind_directory(path.parent), is_named=True)

    def _find_in_directory(self, directory: Path) -> list[Dump]:
        """Text documents load only from a directory without RDF. Beside RDF, they are its README and licence."""
        loader = self._context_loader.bind_directory(directory)
        dumps = {
            path: self._open_file(_make_input_file(path), loader) if _has_dump_suffix(path.name) else []
            for path in _walk_directory(directory)
        }
        if not any(dumps.values()):
            dumps |= {path: [_convert_document(path)] for path in dumps if is_document(path) and path.stat().st_size}
        self.skipped_files += [path for path in dumps if not dumps[path]]
        return list(chain.from_iterable(dumps.values()))

    def _open_file(self, file: InputFile, loader: ContextLoader, is_named: bool = False) -> list[Dump]:
        """Unless the user named `file`, JSON or XML that is not RDF gives no dump instead of an error."""
        try:
            return [Dump(file.name, file, loader)]
        except DumpError as error:
            is_optional = not is_named and get_format_suffix(file.name) in MAYBE_RDF_SUFFIXES
            if is_optional and isinstance(error.__cause__, NotRdfError):
                return []
            if file.archive_members or not isinstance(error.__cause__, ArchiveFoundError):
                raise
        return self._find_in_archive(file, loader)

    def _find_in_archive(self, archive: InputFile, loader: ContextLoader) -> list[Dump]:
        dumps = {
            member: self._open_file(member, loader) if _has_dump_suffix(member.name) else []
            for member in iter_members(archive)
        }
        if any(dumps.values()):
            self.skipped_files += [archive.path.parent / member.name for member in dumps if not dumps[member]]
        return list(chain.from_iterable(dumps.values()))


def _has_dump_suffix(name: str) -> bool:
    return get_format_suffix(name) in RDF_SUFFIXES + MAYBE_RDF_SUFFIXES + ARCHIVE_SUFFIXES


def _make_input_file(path: Path) -> InputFile:
    with add_filename_to_errors(make_printable(path.name)):
        return InputFile.from_path(path)


def _convert_document(path: Path) -> Dump:
    with add_filename_to_errors(name := make_printable(path.name)):
        dump = Dump(name, io.BytesIO(convert_document(path)))
    dump.format, dump.date, dump.origins = Format.N_TRIPLES, get_modification_date(path), [path]
    return dump


def _walk_directory(directory: Path) -> Iterator[Path]:
    """Yield all files, except hidden ones and those in stores or under symbolic links to directories."""
    try:
        entries = sorted(entry for entry in directory.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise DumpError(f"{directory} can't be read: {error.strerror}.") from error
    if directory / POINTER in entries:
        return
    for entry in entries:
        if not entry.is_dir():
            yield entry
        elif not entry.is_symlink():
            yield from _walk_directory(entry)


def _is_graph(item: object) -> bool:
    rdflib = sys.modules.get("rdflib")  # A caller that passes a graph has imported rdflib; others avoid the cost.
    return rdflib is not None and isinstance(item, rdflib.Graph)


def _get_standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise DumpError("Nothing is piped to standard input. Name a file, or pipe one: cat dump.nt | localqa load -")
    return sys.stdin.buffer


def _open_named_pipe(path: str | os.PathLike[str]) -> IO[bytes]:
    try:
        return open(path, "rb")
    except FileNotFoundError as error:
        hint = " Nothing is downloaded: fetch the file first." if "://" in str(path) else ""
        raise DumpError(f"No such file or directory: {path}.{hint}") from error
    except (OSError, ValueError) as error:
        raise DumpError(f"{path} can't be read: {getattr(error, 'strerror', error)}.") from error

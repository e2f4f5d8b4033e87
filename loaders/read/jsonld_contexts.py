"""Find the local file for a JSON-LD context URL. Nothing is fetched."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from localqa.errors import InputError
from localqa.loaders.limits import MEGABYTE
from localqa.loaders.read.errors import DumpFileError
from localqa.loaders.read.input_file import InputFile, make_printable

MAX_CONTEXT_BYTES = 16 * MEGABYTE
_MAX_SHOWN_URL_LENGTH = 200

type ContextFiles = Mapping[str, str | os.PathLike[str]]


class ContextLoader:
    """Reads the files of `context_files` (by URL), and those in the dump's archive or directory."""

    def __init__(self, context_files: ContextFiles | None = None) -> None:
        self._mapped_paths = {
            url.rstrip("/"): Path(os.path.expanduser(path)) for url, path in (context_files or {}).items()
        }
        for url, path in self._mapped_paths.items():
            if not os.path.isfile(path):
                raise InputError(f"The file for the JSON-LD context {url} does not exist: {path}")
        self._directory: Path | None = None
        self._cache: dict[Path, bytes] = {}

    def bind_directory(self, directory: Path) -> ContextLoader:
        """Return a loader that may also read the files under `directory`."""
        loader = copy.copy(self)
        loader._directory = directory.resolve()
        return loader

    def load(self, url: str, reference: str, document: InputFile | None) -> bytes:
        """Return the context file for the absolute `url`, which `document` writes as `reference`."""
        try:
            file = self._find_file(url, reference, document)
            if file.size > MAX_CONTEXT_BYTES:
                raise DumpFileError(f"is larger than {MAX_CONTEXT_BYTES // MEGABYTE} MB, which is the limit.")
            if file.location not in self._cache:
                with file.open() as stream:
                    self._cache[file.location] = stream.read()
        except OSError as error:
            raise make_context_error(reference, f"can't be read: {error.strerror}.") from error
        except DumpFileError as error:
            raise make_context_error(reference, str(error)) from error
        return self._cache[file.location]

    def _find_file(self, url: str, reference: str, document: InputFile | None) -> InputFile:
        if path := self._mapped_paths.get(url.rstrip("/")) or self._mapped_paths.get(reference.rstrip("/")):
            return InputFile.from_path(path)
        option = (
            f"--context {_truncate_url(url if '://' in reference or not url.startswith('file:') else reference)}=FILE"
        )
        if not (path := _parse_file_url(url)):
            raise DumpFileError(f"is remote and never fetched. Download it, and pass {option}.")
        if document and (member := document.archive_members.get(Path(os.path.normpath(path)))):
            return member
        if not (self._directory and path.resolve().is_relative_to(self._directory)):
            raise DumpFileError(f"is outside the dump's directory. To allow reading it, pass {option}.")
        if not os.path.isfile(path):
            raise DumpFileError(f"is missing: there is no file {make_printable(str(path))}. Add it, or pass {option}.")
        return InputFile.from_path(path)


def make_context_error(reference: str, problem: str) -> DumpFileError:
    return DumpFileError(f"refers to the JSON-LD context {_truncate_url(reference)}, which {problem}")


def _parse_file_url(url: str) -> Path | None:
    """Return None unless `url` is a `file:` URL without a host, for which no name is looked up."""
    parts = urlsplit(url)
    path = os.fsdecode(unquote_to_bytes(parts.path))
    return Path(path) if parts.scheme == "file" and not parts.netloc and "\0" not in path else None


def _truncate_url(url: str) -> str:
    return make_printable(url[:_MAX_SHOWN_URL_LENGTH])

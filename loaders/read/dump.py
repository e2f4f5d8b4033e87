"""One input of a load: its format, date, fingerprint and decompressed bytes."""

import hashlib
import io
import os
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from datetime import date
from itertools import chain
from pathlib import Path
from typing import IO

from localqa.loaders.limits import MEGABYTE
from localqa.loaders.read.compression import MAGIC_BYTES, Piece, decompress, detect_compression
from localqa.loaders.read.errors import DumpFileError, add_filename_to_errors
from localqa.loaders.read.input_file import InputFile, convert_os_errors
from localqa.loaders.read.jsonld_contexts import ContextLoader
from localqa.loaders.read.jsonld_inlining import embed_contexts
from localqa.loaders.read.sniff import Format, detect_format, find_stated_date

HEAD_BYTES = MEGABYTE // 16
_SCOPE_LENGTH = 12
_FINGERPRINT_LENGTH = 32


class Dump:
    """A file, an archive member or a stream.

    path: the file on disk, or None for a stream, which can be read only once.
    origins: the files on disk that have this content.
    consumed: the number of bytes read, before decompression.
    """

    def __init__(self, name: str, source: InputFile | IO[bytes], context_loader: ContextLoader | None = None) -> None:
        self.name, self._source = name, source
        self._file = file = source if isinstance(source, InputFile) else None
        self.path = file.path if file else None
        self.size = file.size if file else None
        self.origins = [file.path] if file else []
        self.consumed = 0
        self._context_loader = context_loader or ContextLoader()
        self._digest = hashlib.sha256()
        with add_filename_to_errors(name):
            head = self._read_head()
            self.format = detect_format(name, head)
            if file:
                self._digest = file.compute_hash()
        self.head_hash = hashlib.sha256(head).hexdigest()
        self.date = find_stated_date(name, head) or (get_modification_date(self.path) if self.path else date.today())

    @property
    def fingerprint(self) -> str:
        """Identifies the content. For a stream, it is final only after the stream has been read."""
        return self._digest.hexdigest()[:_FINGERPRINT_LENGTH]

    @property
    def scope(self) -> str:
        """The namespace of this dump's blank nodes."""
        return (self.fingerprint if self._file else self.head_hash)[:_SCOPE_LENGTH]

    @property
    def base(self) -> str:
        """The base IRI."""
        return (self._file.location if self._file else Path.cwd() / "-").as_uri()

    def resolve_contexts(self) -> None:
        """Add the external contexts of a JSON-LD file to its fingerprint, since they determine its triples."""
        if self._file and self.format is Format.JSON_LD:
            used_contexts: dict[str, bytes] = {}
            with add_filename_to_errors(self.name):
                for _ in self._embed_contexts(self._read_source(0, 1), used_contexts):
                    pass
            self._digest.update(b"".join(used_contexts.values()))

    def compute_content_hash(self) -> str:
        """Hash the decompressed content. This reads the whole file."""
        digest = hashlib.sha256()
        with add_filename_to_errors(self.name):
            for piece in self.read_pieces(jobs=os.cpu_count() or 1):
                digest.update(piece.data)
        self.consumed = 0
        return digest.hexdigest()

    def read_pieces(self, restart: int = 0, jobs: int = 1) -> Generator[Piece]:
        """Yield the decompressed content from bit `restart` of the file, with JSON-LD contexts inlined."""
        with closing(self._read_source(restart, jobs) if self._file else self._initial_reader) as reader:
            pieces = chain(self._buffered_pieces, reader)
            yield from map(Piece, self._embed_contexts(pieces, {})) if self.format is Format.JSON_LD else pieces

    def _embed_contexts(self, pieces: Iterator[Piece], used_contexts: dict[str, bytes]) -> Iterator[bytes]:
        def load_context(url: str, reference: str) -> bytes:
            used_contexts[url] = self._context_loader.load(url, reference, self._file)
            return used_contexts[url]

        return embed_contexts((piece.data for piece in pieces), self.base, load_context)

    def _read_head(self) -> bytes:
        """For a stream, keep the reader and its first pieces for `read_pieces`."""
        self._initial_reader = self._read_source(0, 1 if self._file else os.cpu_count() or 1)
        pieces: list[Piece] = []
        head = b""
        while len(head) < HEAD_BYTES and (piece := next(self._initial_reader, None)):
            pieces.append(piece)
            head += piece.data[: HEAD_BYTES - len(head)]
        self._buffered_pieces = [] if self._file else pieces
        if self._file:
            self._initial_reader.close()
        return head

    def _read_source(self, restart: int, jobs: int) -> Generator[Piece]:
        source = self._source
        with convert_os_errors(), source.open() if isinstance(source, InputFile) else nullcontext(source) as stream:
            yield from self._decompress(stream, restart, jobs)

    def _decompress(self, stream: IO[bytes], restart: int, jobs: int) -> Iterator[Piece]:
        lookahead = io.BytesIO(magic := stream.read(MAGIC_BYTES))
        if not magic:
            raise DumpFileError("is empty.")
        if restart:
            stream.seek(restart // 8)
            lookahead.truncate(0)
        self.consumed = restart // 8

        def read(size: int) -> bytes:
            data = lookahead.read() + stream.read(size)
            self.consumed += len(data)
            if not self._file:
                self._digest.update(data)
            return data

        return decompress(read, detect_compression(magic), restart, jobs)


def get_modification_date(path: Path) -> date:
    return date.fromtimestamp(path.stat().st_mtime)

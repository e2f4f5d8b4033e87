"""Export a generation's graph, as N-Triples (`localqa.export_graph`) or as Parquet files for the index builder."""

import io
import os
import tempfile
from collections.abc import Buffer
from os import PathLike
from pathlib import Path
from typing import IO, cast

import pyoxigraph as ox

from localqa.errors import InputError
from localqa.execute.graph import open_graph
from localqa.loaders import limits
from localqa.loaders.files import remove_directory, save_frame
from localqa.loaders.read.compression import open_for_writing
from localqa.loaders.read.lines import split_lines
from localqa.store.integrity import verify_on_failure
from localqa.store.layout import get_store_path
from localqa.store.leases import GenerationLease


def export_graph(
    output: str | PathLike[str] | IO[bytes], store: str | PathLike[str] | None = None, *, overwrite: bool = False
) -> None:
    """Write the graph of `store` as N-Triples to `output`: a binary stream, or a file, compressed by its suffix."""
    with GenerationLease(get_store_path(store)) as generation:
        if not isinstance(output, str | PathLike):
            _dump_graph(generation, output)
            return
        file = Path(os.path.expanduser(output))
        if file.exists() and not (overwrite and file.is_file()):
            raise InputError(f"{file} exists. Name another file" + (", or pass --force." if file.is_file() else "."))
        try:
            _export_atomically(generation, file)
        except OSError as error:
            raise InputError(f"Can't write {file}: {error.strerror or error}.") from error


def write_graph_parquet(generation: Path, directory: Path) -> list[Path]:
    """Write the graph to Parquet files in `directory`, with the columns s, p, o, and return them."""
    remove_directory(directory)
    directory.mkdir()
    sink = _ParquetSink(directory)
    _dump_graph(generation, cast(IO[bytes], sink))
    sink.save_lines()
    return sink.files


def _export_atomically(generation: Path, file: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".export-", dir=file.parent) as directory:
        temporary_file = Path(directory) / file.name
        with open_for_writing(temporary_file) as stream:
            _dump_graph(generation, stream)
        temporary_file.replace(file)


def _dump_graph(generation: Path, output: IO[bytes]) -> None:
    with verify_on_failure(generation):
        open_graph(generation).dump(output, ox.RdfFormat.N_TRIPLES, from_graph=ox.DefaultGraph())


class _ParquetSink(io.RawIOBase):
    def __init__(self, directory: Path) -> None:
        self.files: list[Path] = []
        self._directory, self._buffer = directory, bytearray()

    def write(self, data: Buffer) -> int:
        self._buffer += data
        if len(self._buffer) > 4 * limits.CHUNK_BYTES:
            self.save_lines()
        return memoryview(data).nbytes

    def save_lines(self) -> None:
        if length := self._buffer.rfind(b"\n") + 1:
            self.files.append(self._directory / f"{len(self.files)}.parquet")
            save_frame(split_lines(bytes(self._buffer[:length])), self.files[-1])
            del self._buffer[:length]

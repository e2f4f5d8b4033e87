"""Write triples to Oxigraph in segments, with a checkpoint after each."""

import io
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

import polars as pl

from localqa.loaders.files import count_rows, read_checkpoint, scan_parquet
from localqa.loaders.limits import INDEX_BYTES_PER_TRIPLE, MEGABYTE, MIN_MEMORY, Budget
from localqa.loaders.parallel import start_module
from localqa.progress import Stage
from localqa.store.layout import write_json

# A bulk load writes one compressed sorted run for each million triples. A few runs are not compacted, because
# RocksDB would write the merged tables of such a small graph uncompressed.
MAX_UNMERGED_TRIPLES = 4_000_000
# RocksDB compacts after each segment, so there are few. If the first fits in one level,
# the second is compacted in a single pass.
MAX_FIRST_SEGMENT_TRIPLES = 8_000_000
MAX_SEGMENT_TRIPLES = 50_000_000
BATCH_TRIPLES = 1_000_000  # Oxigraph's batch size. It holds one batch for the parser and one for each writer.
BATCH_BYTES = 550 * MEGABYTE
SLICE_TRIPLES = 100_000
SMALL_TABLE_BYTES = 32 * MEGABYTE
MAX_SMALL_TABLE_COUNT = 40
MIN_MEMORY_FRACTION = 0.4  # The writer's minimum fraction of the memory budget.
MAX_TABLE_NUMBER_DIGITS = 11  # In digits.


class GraphWriter:
    """Inserts the triples of `files` into the graph in `directory`. `checkpoint_file` records the count so far."""

    def __init__(self, files: list[Path], directory: Path, checkpoint_file: Path, budget: Budget) -> None:
        self.total = count_rows(files)
        self._files, self._directory, self._checkpoint_file = files, directory, checkpoint_file
        self._thread_count, self._segment_size = _plan_resources(self.total, budget)
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def write(self, progress: Stage) -> None:
        written_count = (read_checkpoint(self._checkpoint_file) or {}).get("triples")
        progress.skip(written_count or 0)
        first = min(max(MAX_UNMERGED_TRIPLES, self.total // 2), MAX_FIRST_SEGMENT_TRIPLES)
        compact = self._needs_compaction()
        while written_count != self.total:
            start = written_count or 0
            written_count = min(start + (self._segment_size if start else min(first, self._segment_size)), self.total)
            self._write_segment(
                _iter_slices(self._files, start, written_count), progress, compact and written_count == self.total
            )
            write_json(self._checkpoint_file, {"triples": written_count})

    def stop(self) -> None:
        """Make `write` fail. Call this from another thread."""
        self._stopped = True
        if self._process:
            self._process.kill()

    def _needs_compaction(self) -> bool:
        """Each small insertion adds small tables, which slow down queries."""
        small_table_count = sum(
            1 for table in self._directory.glob("*.sst") if table.stat().st_size < SMALL_TABLE_BYTES
        )
        return self.total > min(MAX_UNMERGED_TRIPLES, self._segment_size) or small_table_count > MAX_SMALL_TABLE_COUNT

    def _write_segment(self, frames: Iterator[pl.DataFrame], progress: Stage, compact: bool) -> None:
        _remove_unfinished_tables(self._directory)
        child_pipe, parent_pipe = os.pipe()
        with open(child_pipe, "rb"), open(parent_pipe, "wb"), self._start_process(child_pipe, compact) as process:
            try:
                _write_to_process(process, frames, progress)
                with progress.create_substage("Compacting") if compact else nullcontext():
                    _, message = process.communicate()
            finally:
                process.kill()
        if process.returncode:
            reason = message.decode(errors="replace").strip()
            raise OSError(reason or "the graph's writer was killed, perhaps for lack of memory")

    def _start_process(self, child_pipe: int, compact: bool) -> subprocess.Popen[bytes]:
        arguments = (self._directory, child_pipe, self._thread_count, compact)
        self._process = start_module(
            "localqa.loaders.graph_process", *arguments, bufsize=0, stderr=subprocess.PIPE, pass_fds=[child_pipe]
        )
        if self._stopped:
            self._process.kill()
        return self._process


def _write_to_process(process: subprocess.Popen[bytes], frames: Iterator[pl.DataFrame], progress: Stage) -> None:
    assert process.stdin
    with (
        suppress(BrokenPipeError),
        open(process.stdin.fileno(), "wb", closefd=False) as pipe,
    ):  # The caller reports its stderr.
        for frame in frames:
            pipe.write(serialize_ntriples(frame))
            progress.advance(frame.height)


def serialize_ntriples(frame: pl.DataFrame) -> bytes:
    text = io.BytesIO()
    frame.write_csv(text, include_header=False, separator=" ", quote_style="never", line_terminator=" .\n")
    return text.getvalue()


def _plan_resources(triples: int, budget: Budget) -> tuple[int, int]:
    """Return the thread count and the segment size that fit in the memory that indexing leaves."""
    available_memory = max(
        budget.memory - MIN_MEMORY - triples * INDEX_BYTES_PER_TRIPLE, budget.memory * MIN_MEMORY_FRACTION
    )
    thread_count = min(int(available_memory // BATCH_BYTES) - 1, budget.jobs)
    if thread_count < 1 or (sys.platform != "linux" and thread_count < (os.cpu_count() or 1)):
        return 1, int(BATCH_TRIPLES * available_memory / BATCH_BYTES / 2)
    return thread_count, MAX_SEGMENT_TRIPLES


def _remove_unfinished_tables(directory: Path) -> None:
    """RocksDB names its tables by number. Any other table is from a bulk load that was killed."""
    for table in directory.glob("*.sst"):
        if not (table.stem.isdecimal() and len(table.stem) <= MAX_TABLE_NUMBER_DIGITS):
            table.unlink()


def _iter_slices(files: list[Path], start: int, end: int) -> Iterator[pl.DataFrame]:
    for file in files:
        row_count = count_rows([file])
        for first in range(max(start, 0), min(end, row_count), SLICE_TRIPLES):
            yield scan_parquet([file]).slice(first, min(SLICE_TRIPLES, end - first)).collect()
        start, end = start - row_count, end - row_count

"""Estimate the cost of a load from a sample of each dump."""

import os
import shutil
import time
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from localqa.errors import StoreError
from localqa.formatting import format_size
from localqa.loaders.limits import INDEX_BYTES_PER_TRIPLE, MIN_MEMORY, Budget
from localqa.loaders.read.chunks import Position
from localqa.loaders.read.parser_state import ParserState
from localqa.loaders.sources import Dump, add_filename_to_errors
from localqa.loaders.staging import Part, read_parts

SAMPLE_PARTS = 8
# Measured with benchmarks/load.py, for each triple that is kept.
STORE_BYTES_PER_TRIPLE = 200
WORK_BYTES_PER_TRIPLE = 150  # Parts, and the graph's files before they are compacted.
WRITE_SECONDS_PER_TRIPLE = 6e-6
DEFERRED_KEPT_FRACTION = 0.65
MIN_MEMORY_TRIPLES = 1_000_000  # Up to this many triples fit in MIN_MEMORY.
# A load is refused only if this fraction of the estimate would not fit.
REFUSAL_FRACTION = 0.5
# With this much free disk and memory for each byte of the dumps, the dumps are not sampled.
UNSAMPLED_DISK_RATIO, UNSAMPLED_MEMORY_RATIO = 40, 5


@dataclass(frozen=True)
class Estimate:
    """All values are approximate. `disk` is the finished store; `peak_disk` includes the temporary files."""

    read: int
    kept: int
    seconds: float
    disk: int
    peak_disk: int
    free_disk: int
    memory: int

    @property
    def fits(self) -> bool:
        return self.peak_disk <= self.free_disk and self.memory <= get_installed_memory()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"fits": self.fits}


def estimate_load(dumps: list[Dump], store: Path, keep_all: bool, budget: Budget) -> Estimate:
    samples = [_sample_dump(dump, keep_all, budget) for dump in dumps]
    read_count, selected_count, seconds = (sum(sample[column] for sample in samples) for column in range(3))
    return Estimate(
        read=round(read_count),
        kept=round(selected_count),
        seconds=round(seconds + selected_count * WRITE_SECONDS_PER_TRIPLE, 1),
        disk=round(selected_count * STORE_BYTES_PER_TRIPLE),
        peak_disk=round(selected_count * (STORE_BYTES_PER_TRIPLE + WORK_BYTES_PER_TRIPLE)),
        free_disk=get_free_disk(store),
        memory=round(budget.memory / 2 + selected_count * INDEX_BYTES_PER_TRIPLE)
        if selected_count > MIN_MEMORY_TRIPLES
        else MIN_MEMORY,
    )


def check_capacity(dumps: list[Dump], store: Path, keep_all: bool, budget: Budget, used_bytes: int) -> None:
    """Raise StoreError if the load can't fit. `used_bytes` is the disk that an interrupted run already uses."""
    files = [dump for dump in dumps if dump.size]
    size = sum(dump.size or 0 for dump in files)
    if UNSAMPLED_DISK_RATIO * size <= get_free_disk(store) and UNSAMPLED_MEMORY_RATIO * size <= get_installed_memory():
        return
    estimate = estimate_load(files, store, keep_all, budget)
    if REFUSAL_FRACTION * estimate.peak_disk > estimate.free_disk + used_bytes:
        raise StoreError(
            f"This load needs about {format_size(estimate.peak_disk)} of disk, but "
            f"{format_size(estimate.free_disk)} is free at {store}. "
            "Free some space, choose another --store, or load a subset."
        )
    if REFUSAL_FRACTION * estimate.memory > get_installed_memory():
        raise StoreError(
            f"Indexing these dumps needs about {format_size(estimate.memory)} of memory, but this machine has "
            f"{format_size(get_installed_memory())}. Load a subset with --class or --predicate."
        )


def get_installed_memory() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def get_free_disk(store: Path) -> int:
    return shutil.disk_usage(
        next(directory for directory in (store, *store.absolute().parents) if directory.exists())
    ).free


def _sample_dump(dump: Dump, keep_all: bool, budget: Budget) -> tuple[float, float, float]:
    """Return triples read, triples kept and seconds of reading, extrapolated from the start of `dump`."""
    start_time, read_count, selected_count, fraction = time.monotonic(), 0, 0.0, 1.0
    parts = read_parts(dump, Position(), ParserState(dump.base, {}), keep_all, budget)
    with add_filename_to_errors(dump.name), closing(parts):
        for number, part in enumerate(parts, 1):
            read_count, selected_count = (
                read_count + part.counts["read"],
                selected_count + _estimate_selected_count(part),
            )
            if number == SAMPLE_PARTS and dump.size:
                fraction = part.consumed / dump.size
                break
    return read_count / fraction, selected_count / fraction, (time.monotonic() - start_time) / fraction


def _estimate_selected_count(part: Part) -> float:
    return part.selected.accepted.height + DEFERRED_KEPT_FRACTION * part.selected.deferred.height

"""File operations for a build: checkpoints, Parquet files, hard links and durable writes."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl


def read_checkpoint(file: Path) -> dict[str, Any] | None:
    """Return the JSON object in `file`, or None if the file is missing or incomplete."""
    try:
        return dict(json.loads(file.read_bytes()))
    except FileNotFoundError, ValueError:
        return None


def write_durably(file: Path, content: bytes) -> None:
    file.write_bytes(content)
    sync_path(file)


def save_frame(frame: pl.DataFrame | pl.LazyFrame, file: Path) -> None:
    with file.open("wb") as stream:
        write = frame.write_parquet if isinstance(frame, pl.DataFrame) else frame.sink_parquet
        write(stream, compression="lz4", statistics=False)
    sync_path(file)


def scan_parquet(files: list[Path]) -> pl.LazyFrame:
    """Scan `files` as one table. No files give an empty table of triples."""
    if not files:
        return pl.LazyFrame(schema=dict.fromkeys("spo", pl.String))
    return pl.scan_parquet(files, glob=False, hive_partitioning=False)


def count_rows(files: list[Path]) -> int:
    return int(scan_parquet(files).select(pl.len()).collect().item())


def link_or_copy(source: Path | str, target: Path | str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def remove_directory(directory: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(directory)


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

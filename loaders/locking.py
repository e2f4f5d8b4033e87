"""Open a store for writing: take its lock, and convert I/O errors to `StoreError`."""

import errno
import fcntl
import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import polars as pl

from localqa.errors import DumpError, InputError, StoreError
from localqa.loaders.files import remove_directory
from localqa.loaders.workspace import Workspace
from localqa.store.layout import POINTER, write_pointer

LOCK = "localqa-store.lock"
MIN_RESUMABLE_BYTES = 1 << 20
_IGNORED_ENTRIES = {LOCK, POINTER + ".new", "lost+found", ".DS_Store"}
_DISK_FULL_MESSAGES = ("No space left", "quota exceeded", "File too large", " requested and ")  # The last is NumPy's.
_OPEN_FILE_LIMIT = 65_536


def check_store_directory(store: Path) -> None:
    """Raise StoreError unless `store` is a store, an empty directory or a path that does not exist."""
    if os.path.exists(store) and not os.path.isdir(store):
        raise StoreError(f"{store} is a file, not a store. Name a new or empty directory.")
    if os.path.isdir(store) and not (store / POINTER).exists() and set(os.listdir(store)) - _IGNORED_ENTRIES:
        raise StoreError(f"{store} is not a localqa store and is not empty. Name a new or empty directory.")


@contextmanager
def lock_store(store: Path) -> Iterator[Workspace]:
    """Take the writer's lock on `store`, which is created if it does not exist."""
    _raise_open_file_limit()
    try:
        check_store_directory(store)
        is_new = not store.exists()
        store.mkdir(parents=True, exist_ok=True)
        with (store / LOCK).open("ab") as lock:
            _acquire_lock(lock.fileno(), store)
            if not (store / POINTER).exists():
                write_pointer(store, None)
            with _clean_up_on_input_error(workspace := Workspace(store.absolute()), is_new):
                yield workspace
    except (OSError, duckdb.IOException, pl.exceptions.ComputeError) as error:
        if any(message in str(error) for message in _DISK_FULL_MESSAGES):
            raise StoreError(
                f"The disk of {store} is full. Nothing was lost: free some space and run the same command to resume."
            ) from error
        if isinstance(error, pl.exceptions.ComputeError | BrokenPipeError):
            raise
        raise StoreError(f"Can't write to {store}: {getattr(error, 'strerror', None) or error}.") from error


@contextmanager
def _clean_up_on_input_error(workspace: Workspace, is_new: bool) -> Iterator[None]:
    """Delete the files of a load that failed on its input, unless they reach `MIN_RESUMABLE_BYTES`."""
    try:
        yield
    except DumpError, InputError:
        if workspace.get_used_bytes() < MIN_RESUMABLE_BYTES:
            remove_directory(workspace.store if is_new else workspace.building)
        raise


def _acquire_lock(descriptor: int, store: Path) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            raise StoreError(
                f"Another load is writing to {store}. Wait for it to finish; questions still work."
            ) from error
        raise


def _raise_open_file_limit() -> None:
    """RocksDB keeps a file open for each of its tables."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    new_limit = _OPEN_FILE_LIMIT if hard_limit == resource.RLIM_INFINITY else min(hard_limit, _OPEN_FILE_LIMIT)
    if soft_limit != resource.RLIM_INFINITY and soft_limit < new_limit:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (new_limit, hard_limit))

"""Readers' leases. A load does not delete a generation while a reader has a shared lock on its manifest."""

import fcntl
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

from localqa.errors import StoreError
from localqa.store.integrity import check_sizes
from localqa.store.layout import MANIFEST, format_damage_message, get_current_generation

MAX_PINNED_GENERATIONS = 32

_pinned_leases: dict[tuple[int, int], GenerationLease] = {}
_pinned_leases_lock = threading.Lock()


class GenerationLease:
    """A lease on the current generation of `store`. As a context manager, it gives the generation's directory."""

    def __init__(self, store: Path) -> None:
        self.generation = get_current_generation(store)
        while not (manifest := _lock_manifest(self.generation)):
            generation = get_current_generation(store)  # A load may have replaced and deleted it in the meantime.
            if generation == self.generation:
                raise StoreError(format_damage_message(store, f"{generation.name}/{MANIFEST} can't be read"))
            self.generation = generation
        self._manifest = manifest
        try:
            check_sizes(self.generation, "graph", "index")
        except StoreError:
            self.release()
            raise

    def __enter__(self) -> Path:
        return self.generation

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        self._manifest.close()


def pin_current_generation(store: Path) -> Path:
    """Return the current generation of `store`, with a lease that lasts until this process exits."""
    lease = GenerationLease(store)
    status = os.stat(lease.generation / MANIFEST)
    with _pinned_leases_lock:
        if previous_lease := _pinned_leases.pop((status.st_dev, status.st_ino), None):
            previous_lease.release()
        _pinned_leases[status.st_dev, status.st_ino] = lease
        if len(_pinned_leases) > MAX_PINNED_GENERATIONS:
            _pinned_leases.pop(next(iter(_pinned_leases))).release()
    return lease.generation


def _lock_manifest(generation: Path) -> IO[bytes] | None:
    """Return the locked manifest, or None if it can't be opened or was deleted before the lock was granted."""
    try:
        manifest = (generation / MANIFEST).open("rb")
    except OSError:
        return None
    with suppress(OSError):  # Some read-only file systems have no locks, but then no writer exists either.
        fcntl.flock(manifest, fcntl.LOCK_SH)
    if (generation / MANIFEST).exists():
        return manifest
    manifest.close()
    return None

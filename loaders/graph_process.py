"""The subprocess in which Oxigraph bulk-loads standard input.

A bulk load can't be interrupted and does not free its memory, whereas a process can be killed.
"""

import os
import sys
import threading
from typing import IO, cast

import pyoxigraph as ox

FAILURE_EXIT_CODE = 3


class _AffinityLimitedInput:
    """Standard input, with the CPU affinity limited to `thread_count` cores until the first read.

    Oxigraph starts one writer thread, with a 500 MB batch, for each core that is available before it reads.
    """

    def __init__(self, thread_count: int) -> None:
        self._cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()
        self._set_affinity(set(sorted(self._cores)[:thread_count]))

    def read(self, size: int) -> bytes:
        self._set_affinity(self._cores)
        self._cores = set()
        return sys.stdin.buffer.read(size)

    def _set_affinity(self, cores: set[int]) -> None:
        if sys.platform == "linux" and cores:
            os.sched_setaffinity(0, cores)


def _exit_with_parent(parent_pipe: int) -> None:
    os.read(parent_pipe, 1)
    os._exit(FAILURE_EXIT_CODE)


def run_bulk_load(directory: str, parent_pipe: str, thread_count: str, compact: str) -> None:
    threading.Thread(target=_exit_with_parent, args=(int(parent_pipe),), daemon=True).start()
    graph = ox.Store(directory)
    # Lenient parsing is faster, and every triple has been validated.
    graph.bulk_load(cast(IO[bytes], _AffinityLimitedInput(int(thread_count))), ox.RdfFormat.N_TRIPLES, lenient=True)
    if compact == "True":
        graph.optimize()
    del graph  # Closing cancels RocksDB's background compactions.
    if compact == "True":
        ox.Store(directory)  # Reopening deletes the files that compaction replaced.


if __name__ == "__main__":
    try:
        run_bulk_load(*sys.argv[1:])
    except (OSError, RuntimeError) as error:
        print(error, file=sys.stderr)
        sys.exit(FAILURE_EXIT_CODE)

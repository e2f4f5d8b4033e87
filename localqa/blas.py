"""Limit BLAS to one thread during our calls. Our matrices are small: more threads only spin between products."""

import os
import sys
import threading
from contextlib import ExitStack
from functools import lru_cache

lazy from threadpoolctl import ThreadpoolController

THREAD_COUNT_VARIABLE = "OPENBLAS_NUM_THREADS"


class _SingleThreadScope:
    """A reentrant context manager. The limit is process-wide, so the last thread to exit restores it."""

    def __init__(self) -> None:
        self._lock, self._depth, self._limits = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._depth and THREAD_COUNT_VARIABLE not in os.environ:
                self._limits.enter_context(_get_controller(len(sys.modules)).limit(limits=1, user_api="blas"))
            self._depth += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._depth -= 1
            if not self._depth:
                self._limits.close()


@lru_cache(1)
def _get_controller(_module_count: int) -> ThreadpoolController:
    """Finding the loaded libraries takes milliseconds, so it is repeated only after an import: OpenCV has its own."""
    return ThreadpoolController()


single_blas_thread = _SingleThreadScope()

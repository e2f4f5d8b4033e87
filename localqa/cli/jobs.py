"""Map a function over questions in order, in this process or in workers that each open the store."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
lazy from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
lazy from multiprocessing import get_context, parent_process

import click

import localqa
from localqa.cli.process import configure_garbage_collector
from localqa.errors import LocalQAError
lazy from localqa.knowledge_base import KnowledgeBase
lazy from localqa.store.leases import pin_current_generation

MAX_JOBS = 256
CHUNK_SIZE = 4
MAX_PENDING_CHUNK_COUNT = 32  # per job, so that a slow question does not idle the other workers


jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, MAX_JOBS), default=1, metavar="N", help="Answer in N processes."
)


def map_in_order[Task, Outcome](
    store: Path, function: Callable[[KnowledgeBase, Task], Outcome], tasks: Iterable[Task], jobs: int
) -> Iterator[Outcome]:
    """Yield `function(kb, task)` for each task. With `jobs` > 1, `function`, tasks and results must be picklable."""
    if jobs > 1:
        yield from _map_in_processes(store, function, iter(tasks), jobs)
        return
    with localqa.open(store) as kb:
        kb.warm()
        yield from (function(kb, task) for task in tasks)


def _map_in_processes[Task, Outcome](
    store: Path, function: Callable[[KnowledgeBase, Task], Outcome], tasks: Iterator[Task], jobs: int
) -> Iterator[Outcome]:
    pool = _start_pool(store, jobs)
    pending: deque[Future[list[Outcome]]] = deque()
    try:
        while chunk := list(islice(tasks, CHUNK_SIZE)):
            with _mask_interrupts():
                pending.append(pool.submit(_map_chunk, store, function, chunk))
            while pending and (pending[0].done() or len(pending) > jobs * MAX_PENDING_CHUNK_COUNT):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenExecutor as error:
        raise LocalQAError("A worker process died, probably for lack of memory. Try fewer --jobs.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_pool(store: Path, jobs: int) -> Executor:
    pin_current_generation(store)  # a missing store is an error even with no questions
    return ProcessPoolExecutor(jobs, get_context("spawn"), _start_worker)


@contextmanager
def _mask_interrupts() -> Iterator[None]:
    """A worker that starts now inherits the signal mask, so SIGINT can't interrupt its imports."""
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _start_worker() -> None:
    configure_garbage_collector()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


@cache
def _open_cached_store(store: Path) -> KnowledgeBase:
    kb = localqa.open(store)
    kb.warm()
    return kb


def _map_chunk[Task, Outcome](
    store: Path, function: Callable[[KnowledgeBase, Task], Outcome], chunk: list[Task]
) -> list[Outcome]:
    return [function(_open_cached_store(store), task) for task in chunk]

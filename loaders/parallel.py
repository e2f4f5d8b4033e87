"""Thread pool and subprocess helpers."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


def map_in_order[Item, Output](
    function: Callable[[Item], Output], items: Iterable[Item], jobs: int
) -> Generator[Output]:
    """Yield `function(item)` for each of `items` in order, using `jobs` threads and a bounded queue."""
    pending: deque[Future[Output]] = deque()
    pool = ThreadPoolExecutor(jobs)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while len(pending) > jobs or (pending and pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def start_module(module: str, *arguments: object, **pipes: Any) -> subprocess.Popen[bytes]:
    """Run `module` in a subprocess. `multiprocessing` would import the user's script again.

    The subprocess has its own process group, so only the parent receives Ctrl-C. Huge pages reduce page faults.
    """
    environment = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"} | dict(os.environ)
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, process_group=0, **pipes)

"""The worker process: runs each job that arrives on standard input."""

import os
import pickle
import signal
import sys
import threading
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

from localqa.errors import LocalQAError
from localqa.tui.worker.jobs import WorkerState
from localqa.tui.worker.messages import LENGTH_BYTES, Kind, pack_message


def serve(store: Path) -> None:
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive_requests, args=(_take_stdin(), requests), daemon=True).start()
    send = partial(_send, _take_stdout(), threading.Lock())
    state = WorkerState(store, report_progress=partial(send, "progress"))
    while True:
        job, arguments, options = pickle.loads(requests.get())
        try:
            send("done", job(state, *arguments, **options))
        except LocalQAError as error:
            send("failed", error)


def _take_stdin() -> BinaryIO:
    """Return a duplicate of standard input, and redirect the original so that no job can consume requests."""
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return pipe


def _take_stdout() -> BinaryIO:
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return pipe


def _receive_requests(pipe: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    """At end of file the parent has exited, so kill this process group."""
    while length := pipe.read(LENGTH_BYTES):
        requests.put(pipe.read(int.from_bytes(length)))
    os.killpg(os.getpid(), signal.SIGKILL)


def _send(pipe: BinaryIO, lock: threading.Lock, kind: Kind, value: object) -> None:
    with lock:
        pipe.write(pack_message((kind, value)))
        pipe.flush()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))

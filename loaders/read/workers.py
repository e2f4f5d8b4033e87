"""Worker processes for the conversions that hold the GIL: Turtle and Wikidata JSON."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import cast

from localqa.loaders.parallel import start_module
from localqa.loaders.read.errors import DumpFileError


class WorkerPool:
    """Each concurrent caller of `run` gets its own process. Processes start on demand."""

    def __init__(self) -> None:
        self._idle_processes: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._processes: list[subprocess.Popen[bytes]] = []

    def run[**Arguments, Output](
        self, function: Callable[Arguments, Output], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Output:
        process = self._acquire_process()
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, args, kwargs), process.stdin)
            process.stdin.flush()
            output = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
            raise DumpFileError("could not be read: a worker process stopped, perhaps for lack of memory.") from error
        self._idle_processes.put(process)
        return cast(Output, output)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            with suppress(BrokenPipeError), process:
                pass

    def _acquire_process(self) -> subprocess.Popen[bytes]:
        with suppress(Empty):
            return self._idle_processes.get_nowait()
        process = start_module(__name__, stdout=subprocess.PIPE)  # It exits at EOF, even if the parent is killed.
        self._processes.append(process)
        return process


def _serve() -> None:
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), open(1, "wb") as replies:
        while True:
            function, args, kwargs = pickle.load(sys.stdin.buffer)
            pickle.dump(function(*args, **kwargs), replies)
            replies.flush()


if __name__ == "__main__":
    _serve()

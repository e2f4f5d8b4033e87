"""Process-wide settings of the command: streams, garbage collection, threads and exit codes."""

import atexit
import gc
import io
import os
import sys
from types import TracebackType
from typing import NoReturn

from localqa.answers.text import clean
from localqa.blas import THREAD_COUNT_VARIABLE
from localqa.cli.interrupts import INTERRUPTED

NO_ANSWER = 1
ERROR = 2
CLOSED_PIPE = 141
GC_THRESHOLD = 50_000


def prepare_streams() -> None:
    """A closed stream acts as an empty one. JSON, CSV and N-Triples are UTF-8 whatever the locale."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def configure_garbage_collector() -> None:
    """Collect rarely: nearly all objects created at start-up live until exit."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)


def limit_blas_threads() -> None:
    """Call before importing numpy, so that BLAS creates no threads for `single_blas_thread` to disable."""
    os.environ.setdefault(THREAD_COUNT_VARIABLE, "1")


def exit_with_error(message: str, title: str = "Error") -> NoReturn:
    print(f"{title}: {clean(message)}", file=sys.stderr)
    sys.exit(ERROR)


def handle_uncaught_exception(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> NoReturn:
    """Exit with `ERROR`. Python's own exit code is 1, which here means "no answer"."""
    sys.__excepthook__(kind, error, trace)
    sys.exit(ERROR)


def exit_interrupted() -> NoReturn:
    sys.exit(INTERRUPTED)


def exit_on_closed_pipe() -> NoReturn:
    # Python flushes standard output as it exits, which would raise a second BrokenPipeError.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(CLOSED_PIPE)

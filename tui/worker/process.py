"""The interface's handle on a worker process."""

import asyncio
import os
import pickle
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Concatenate

from localqa.errors import LocalQAError
from localqa.tui.worker.jobs import WorkerState
from localqa.tui.worker.messages import LENGTH_BYTES, pack_message

MAX_STDERR_BYTES = 4096
LARGE_REPLY_BYTES = 200_000


class WorkerCrashError(LocalQAError):
    """The worker process exited unexpectedly."""

    title = "The worker died"


class Worker:
    """Runs one job at a time. Cancelling a running call kills the process, and the next call starts another."""

    def __init__(self, store: Path) -> None:
        self.store = store
        self.on_progress: Callable[[Any], object] = lambda _: None
        self.on_idle_crash: Callable[[WorkerCrashError], object] = lambda _: None
        self._process: Process | None = None
        self._watchers: dict[Process, asyncio.Task[WorkerCrashError]] = {}
        self._lock = asyncio.Lock()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    async def call[**Arguments, Reply](
        self,
        job: Callable[Concatenate[WorkerState, Arguments], Reply],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Reply:
        """Run `job`. Re-raise its LocalQAError; raise WorkerCrashError if the process exits."""
        async with self._lock:
            process = self._process or await self._start()
            watcher = self._watchers[process]
            try:
                reply: Reply = await self._send_request(process, pack_message((job, arguments, options)))
            except asyncio.CancelledError:
                self._kill()
                raise
            except asyncio.IncompleteReadError, ConnectionError:
                raise await asyncio.shield(watcher) from None
            return reply

    async def close(self) -> None:
        self._kill()
        await asyncio.gather(*self._watchers.values())

    async def _start(self) -> Process:
        # In a session of its own, a worker gets no signals from the terminal and is killed with its children.
        command = (sys.executable, "-P", "-m", "localqa.tui.worker", str(self.store))
        try:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
            )
        except OSError as error:
            raise WorkerCrashError(f"It could not be started: {error.strerror}.") from error
        self._process = process
        self._watchers[process] = asyncio.create_task(self._watch(process))
        return process

    async def _send_request(self, process: Process, request: bytes) -> Any:
        assert process.stdin and process.stdout
        process.stdin.write(request)
        await process.stdin.drain()
        while True:
            length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
            kind, value = await _unpack_message(await process.stdout.readexactly(length))
            if kind == "failed":
                raise value
            if kind == "done":
                return value
            self.on_progress(value)

    async def _watch(self, process: Process) -> WorkerCrashError:
        assert process.stderr
        stderr_tail = b""
        while chunk := await process.stderr.read(MAX_STDERR_BYTES):
            stderr_tail = (stderr_tail + chunk)[-MAX_STDERR_BYTES:]
        error = WorkerCrashError(_describe_exit(await process.wait(), stderr_tail))
        del self._watchers[process]
        if process is self._process:
            self._process = None
            if not self._lock.locked():
                self.on_idle_crash(error)
        return error

    def _kill(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process = None


async def _unpack_message(body: bytes) -> Any:
    """Unpickle a large `body` in a thread, as it would block the event loop."""
    return await asyncio.to_thread(pickle.loads, body) if len(body) > LARGE_REPLY_BYTES else pickle.loads(body)


def _describe_exit(exit_code: int, stderr_tail: bytes) -> str:
    if exit_code == -signal.SIGKILL:
        return "It was killed, perhaps for lack of memory."
    if exit_code < 0:
        return f"It was ended by signal {-exit_code}."
    lines = stderr_tail.decode(errors="replace").strip().splitlines()
    return f"Last stderr line: {lines[-1]}" if lines else f"It ended with exit code {exit_code}."

"""Display the progress of a load on standard error."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import click
lazy from rich import progress as bars
lazy from rich.console import Console

from localqa.formatting import format_duration, format_size
from localqa.progress import Progress, ProgressCallback

LOG_DELAY_SECONDS = 2.0  # Without a terminal, a shorter load prints no progress.
LOG_INTERVAL_SECONDS = 10.0
BAR_WIDTH = 20


@contextmanager
def display_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that draws progress bars in a terminal, and otherwise logs periodically."""
    try:
        with _display_bars() if sys.stderr.isatty() else nullcontext(_ProgressLog()) as show:
            yield show
    except KeyboardInterrupt:
        click.echo("Interrupted. The store is unchanged; run the same command to resume.", err=True)
        raise


@contextmanager
def _display_bars() -> Iterator[ProgressCallback]:
    columns = "{task.description}", bars.BarColumn(BAR_WIDTH), bars.TimeElapsedColumn(), "{task.fields[detail]}"
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        tasks: dict[str, bars.TaskID] = {}

        def show(progress: Progress) -> None:
            if progress.stage not in tasks:
                tasks[progress.stage] = display.add_task(progress.stage, total=None, detail="")
            done, total = (1, 1) if progress.finished else (progress.done, progress.total)
            display.update(tasks[progress.stage], completed=done, total=total, detail=format_progress(progress))

        yield show


class _ProgressLog:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._logged: dict[str, float] = {}

    def __call__(self, progress: Progress) -> None:
        now = time.monotonic()
        is_due = now - self._logged.get(progress.stage, -math.inf) >= LOG_INTERVAL_SECONDS
        is_running = not progress.finished and (progress.done or not progress.unit)
        if is_due and is_running and now - self._started >= LOG_DELAY_SECONDS:
            self._logged[progress.stage] = now
            click.echo(f"{progress.stage}: {format_progress(progress)}".removesuffix(": "), err=True)


def format_progress(progress: Progress) -> str:
    if not progress.rate:
        return ""
    format_amount = format_size if progress.unit == "bytes" else lambda number: f"{number:,.0f} {progress.unit}"
    parts = [f"{min(progress.done / progress.total, 1):.0%}" if progress.total else format_amount(progress.done)]
    parts.append(f"{format_amount(progress.rate)}/s")
    if progress.seconds_left:
        parts.append(f"{format_duration(progress.seconds_left)} left")
    return ", ".join(parts)

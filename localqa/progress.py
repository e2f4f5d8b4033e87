"""Progress reports of a load."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """The state of one stage. `total` is None if unknown; `rate` is in `unit`s (bytes or triples) a second."""

    stage: str
    done: int = 0
    total: int | None = None
    unit: str = ""
    rate: float = 0.0
    finished: bool = False

    @property
    def seconds_left(self) -> float | None:
        return max(self.total - self.done, 0) / self.rate if self.total is not None and self.rate else None


ProgressCallback = Callable[[Progress], None]


class Stage:
    """Reports the progress of one stage to `callback`. Work that `skip` accounts for is excluded from the rate."""

    def __init__(self, callback: ProgressCallback | None, name: str, total: int | None = None, unit: str = "") -> None:
        self._callback, self._name, self._total, self._unit = callback, name, total, unit
        self._done = self._skipped = 0
        self._started = time.monotonic()

    def __enter__(self) -> Stage:
        self._report()
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self._done = self._total or self._done
            self._report(finished=True)

    def create_substage(self, name: str) -> Stage:
        """Return a stage without a total that reports to the same callback."""
        return Stage(self._callback, name)

    def advance(self, amount: int) -> None:
        self._done += amount
        self._report()

    def skip(self, amount: int) -> None:
        self._skipped += amount
        self.advance(amount)

    def _report(self, finished: bool = False) -> None:
        if self._callback:
            rate = (self._done - self._skipped) / max(time.monotonic() - self._started, 1e-6)
            self._callback(Progress(self._name, self._done, self._total, self._unit, rate, finished))

"""A question and its reply. Turns are plain values, so a conversation can move between processes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from localqa.result import Result

Bindings = Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Reference:
    """A phrase that refers to a previous turn, and its resolved meaning."""

    phrase: str
    meaning: str

    def __str__(self) -> str:
        return f"“{self.phrase}” was taken to mean {self.meaning}"


@dataclass(frozen=True, slots=True)
class Attempt:
    """A self-contained question. `bindings` maps its phrases to entity IRIs."""

    question: str
    bindings: Bindings = field(default_factory=dict)
    references: tuple[Reference, ...] = ()


@dataclass(frozen=True, slots=True)
class Turn:
    said: str
    meant: Attempt
    result: Result

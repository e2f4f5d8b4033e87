"""Why a candidate does not mean what the question asks."""

from enum import Enum, auto
from typing import NamedTuple


class FailureKind(Enum):
    UNAPPLIED_OPERATOR = auto()
    UNCOVERED_WORD = auto()
    UNKNOWN_NAME = auto()
    UNLICENSED_HOP = auto()
    WRONG_ENTITY = auto()
    WRONG_RELATION = auto()
    WRONG_TIME = auto()
    ENDED = auto()
    WRONG_TYPE = auto()
    UNSUPPORTED_NO = auto()


class Failure(NamedTuple):
    kind: FailureKind
    mask: int = 0  # the tokens at fault

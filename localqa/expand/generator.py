"""The protocol of candidate generators."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from localqa.expand.candidate import Candidate
from localqa.expand.state import SearchState


class Proposal(NamedTuple):
    """`probability` is the generator's own estimate that `candidate` is right, and `source` names the generator."""

    candidate: Candidate
    probability: float
    source: str
    rank: int = 0  # among the proposals of its generator
    preference: float = 1.0  # its share of the generator's probability mass
    verified_preference: float = 1.0  # the same, once the previous proposals that failed verification are ruled out
    is_outranked: bool = False  # a previous proposal of its generator passed verification
    agreement: float = 0.0  # the confidence of an independent generator's best proposal, if it has the same answers
    disagreement: float = 0.0  # the same, if it has other answers


class CandidateGenerator(Protocol):
    def generate_proposals(self, state: SearchState) -> Iterable[Proposal]:
        """Best first. A generator should be lazy, since the pipeline stops at the first proposal that it accepts."""

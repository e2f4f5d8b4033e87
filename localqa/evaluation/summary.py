"""Aggregate scores over many replies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from localqa.evaluation.scoring import ReplyEvaluation

CALIBRATION_BIN_COUNT = 10


@dataclass(frozen=True, slots=True)
class Scores:
    """`f1` is over the `answerable` questions, `declined` over the `absent` ones, the rest over the answered ones."""

    answerable: int
    f1: float | None
    precision: float | None
    absent: int
    declined: float | None
    calibration_error: float | None
    p50_ms: float | None
    p95_ms: float | None


def summarize(evaluations: Sequence[ReplyEvaluation]) -> Scores:
    scores = [evaluation.score for evaluation in evaluations if evaluation.score is not None]
    answered = [evaluation for evaluation in evaluations if evaluation.answered]
    abstentions = [not evaluation.answered for evaluation in evaluations if evaluation.should_abstain]
    latencies = [evaluation.elapsed_ms for evaluation in evaluations]
    return Scores(
        answerable=len(scores),
        f1=compute_mean(scores),
        precision=compute_mean([evaluation.is_correct for evaluation in answered]),
        absent=len(abstentions),
        declined=compute_mean(abstentions),
        calibration_error=compute_calibration_error([(reply.confidence, reply.is_correct) for reply in answered]),
        p50_ms=compute_percentile(latencies, 0.5),
        p95_ms=compute_percentile(latencies, 0.95),
    )


def compute_mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def compute_percentile(values: Sequence[float], fraction: float) -> float | None:
    return sorted(values)[int(len(values) * fraction)] if values else None


def compute_calibration_error(replies: Sequence[tuple[float, bool]]) -> float | None:
    """Return the expected calibration error of (confidence, is_correct) pairs, over bins of equal width."""
    bin_errors: defaultdict[int, float] = defaultdict(float)
    for confidence, is_correct in replies:
        bin_errors[min(int(confidence * CALIBRATION_BIN_COUNT), CALIBRATION_BIN_COUNT - 1)] += confidence - is_correct
    return sum(map(abs, bin_errors.values())) / len(replies) if replies else None

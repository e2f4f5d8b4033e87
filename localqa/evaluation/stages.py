"""The pipeline stage at which answerable questions fail, from the reports of `KnowledgeBase.stages`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from localqa.evaluation.scoring import MIN_CORRECT_F1
from localqa.evaluation.summary import compute_mean

MIN_GENERATED_F1 = 0.9  # of a candidate that counts as the correct query
STAGES = ("linking", "generation", "ranking", "declining")


def find_failed_stage(report: Mapping[str, Any]) -> str | None:
    """Return one of `STAGES`, or None if the question was answered correctly."""
    if report["top_f1"] >= MIN_CORRECT_F1:
        return None if report["answered"] else "declining"
    if report["best_f1"] >= MIN_CORRECT_F1:
        return "ranking"
    return "generation" if report["linked"] else "linking"


def summarize_stages(reports: Sequence[Mapping[str, Any]]) -> dict[str, float | None]:
    """Return the fraction of questions that passed each oracle, and the failure count of each stage."""
    failure_counts = Counter(map(find_failed_stage, reports))
    return {
        "linked": compute_mean([bool(report["linked"]) for report in reports]),
        "in_search_space": compute_mean([bool(report["in_search_space"]) for report in reports]),
        "median_space": round(median(report["search_space_size"] for report in reports)) if reports else None,
        "generated": compute_mean([report["best_f1"] >= MIN_GENERATED_F1 for report in reports]),
        "best_f1": compute_mean([report["best_f1"] for report in reports]),
        "top_f1": compute_mean([report["top_f1"] for report in reports]),
    } | {f"lost_{stage}": failure_counts[stage] for stage in STAGES}

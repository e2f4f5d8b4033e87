"""Score replies against gold: F1, precision, abstention, calibration, and the stage at which a question failed."""

from localqa.evaluation.gold import has_gold, parse_scoring_fields
from localqa.evaluation.scoring import MIN_CORRECT_F1, ReplyEvaluation, compute_f1, evaluate_reply, score_answers
from localqa.evaluation.stages import find_failed_stage, summarize_stages
from localqa.evaluation.summary import compute_calibration_error, compute_percentile, summarize

__all__ = [
    "MIN_CORRECT_F1",
    "ReplyEvaluation",
    "compute_calibration_error",
    "compute_f1",
    "compute_percentile",
    "evaluate_reply",
    "f1",
    "find_failed_stage",
    "has_gold",
    "parse_scoring_fields",
    "score_answers",
    "summarize",
    "summarize_stages",
]

f1 = compute_f1  # the documented name

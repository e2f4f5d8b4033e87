"""The score of one reply."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from localqa.answers.keys import Gold, make_answer_key, make_gold_keys, make_matching_keys
from localqa.evaluation.gold import Row, is_answerable
from localqa.evaluation.tables import CellKeys, compute_table_f1
from localqa.result import Answer, Result

MIN_CORRECT_F1 = 0.5
MAX_TEXT_ANSWER_LENGTH = 80


class Labelled(Protocol):
    """An `Answer`, a `Term` or an `Item`."""

    @property
    def value(self) -> str: ...

    @property
    def label(self) -> str: ...


@dataclass(frozen=True, slots=True)
class ReplyEvaluation:
    """`score` is None if the graph lacks the answer."""

    score: float | None
    answered: bool
    is_correct: bool
    confidence: float
    elapsed_ms: float

    @property
    def should_abstain(self) -> bool:
        return self.score is None and not self.is_correct

    @property
    def failed(self) -> bool:
        return self.answered if self.should_abstain else not self.is_correct


def compute_f1(gold: Gold, answers: Iterable[Labelled | str]) -> float:
    """Return F1 of `answers`, or bare values, against gold IRIs, labels, values or a boolean. No answers score 0."""
    gold_keys = make_gold_keys(gold)
    texts = ((answer, "") if isinstance(answer, str) else (answer.value, answer.label) for answer in answers)
    matches = [gold_keys & make_matching_keys(value, label) for value, label in texts]
    if not any(matches):
        return 0.0
    precision = sum(map(bool, matches)) / len(matches)
    recall = len({key for match in matches for key in match}) / len(gold_keys)
    return 2 * precision * recall / (precision + recall)


def score_answers(row: Row, answers: Sequence[Labelled]) -> float | None:
    """Score `answers` from 0 to 1 by `answer_regex` or `answers` of `row`. Return None if it has neither."""
    if "answer_regex" in row:
        text = (answers[0].label or answers[0].value) if answers else ""
        is_short = 0 < len(text) <= MAX_TEXT_ANSWER_LENGTH
        return 1.0 if is_short and re.search(row["answer_regex"], text, re.IGNORECASE) else 0.0
    return None if row.get("answers") is None else compute_f1(row["answers"], answers)


def score_reply(row: Row, result: Result) -> float:
    """Score the reply to an answerable `row`, by its `rows` if it has any, with `tolerance` and `label_regex`."""
    if not (result.answers and result.table and re.search(row.get("label_regex", ""), result.answers[0].label)):
        return 0.0
    round_to_gold = _make_gold_rounder(row)
    if not row.get("rows"):
        return score_answers(row, list(map(round_to_gold, result.answers))) or 0.0
    key_rows = [[_make_cell_keys(cell and round_to_gold(cell)) for cell in cells] for cells in result.table.rows]
    return compute_table_f1(row["rows"], key_rows, check_order=bool(row.get("ordered") and not row.get("order_ties")))


def evaluate_reply(row: Row, result: Result) -> ReplyEvaluation:
    score = score_reply(row, result) if is_answerable(row) else None
    if score is None:
        # The gold query finds nothing on this graph, but another path may reach the true answer.
        world_answers = row.get("world_answers")
        is_correct = world_answers is not None and compute_f1(world_answers, result.answers) > 0
    else:
        is_correct = score >= MIN_CORRECT_F1
    return ReplyEvaluation(score, bool(result.answers), is_correct, result.confidence, result.elapsed_ms)


def _make_cell_keys(cell: Answer | None) -> CellKeys:
    return frozenset(make_matching_keys(cell.value, cell.label) if cell else [None])


def _make_gold_rounder(row: Row) -> Callable[[Answer], Answer]:
    """Return a function that replaces a number by the nearest gold number, if that is within `tolerance`."""
    gold_rows = row.get("rows") or [row["answers"] if isinstance(row.get("answers"), list) else []]
    gold_keys = (make_answer_key(value) for values in gold_rows for value in values) if "tolerance" in row else ()
    gold_numbers = [key for key in gold_keys if isinstance(key, float)]

    def round_to_gold(answer: Answer) -> Answer:
        if not gold_numbers or not isinstance(number := make_answer_key(answer.value), float):
            return answer
        nearest = min(gold_numbers, key=lambda gold_number: abs(gold_number - number))
        return (
            replace(answer, value=str(nearest)) if math.isclose(nearest, number, rel_tol=row["tolerance"]) else answer
        )

    return round_to_gold

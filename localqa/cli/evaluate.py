"""`localqa eval`: score the store's answers against a file of gold answers."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

from localqa.answers.text import clean
from localqa.cli.asking import ask_or_error, print_skipped_rows
from localqa.cli.jobs import jobs_option, map_in_order
from localqa.cli.options import MAX_COUNT, json_option, print_json, store_option
from localqa.cli.table import print_table
from localqa.errors import InputError
from localqa.evaluation import (
    ReplyEvaluation,
    evaluate_reply,
    find_failed_stage,
    has_gold,
    parse_scoring_fields,
    summarize,
    summarize_stages,
)
from localqa.formatting import format_first_items
from localqa.result import Result
lazy from localqa.knowledge_base import KnowledgeBase
lazy from localqa.question_files import read_pairs

Row = Mapping[str, Any]
Metrics = dict[str, Any]

MAX_LISTED_ANSWER_COUNT = 5
TOTAL_GROUP = "all"


@dataclass(frozen=True, slots=True)
class Outcome:
    row: Row
    evaluation: ReplyEvaluation
    stages: Row | None
    failure: Row | None


@click.command("eval")
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--by", default="set", show_default=True, metavar="FIELD", help="Group by this field, such as kind.")
@click.option("--stages", is_flag=True, help="Also say where questions are lost, from linking to declining.")
@click.option(
    "--failures",
    "max_failure_count",
    type=click.IntRange(0, MAX_COUNT),
    default=20,
    show_default=True,
    metavar="N",
    help="List the first N failures. JSON has them all.",
)
@jobs_option
@json_option
@store_option
def evaluate(file: str, by: str, stages: bool, max_failure_count: int, jobs: int, as_json: bool, store: Path) -> None:
    """Score the store's answers against gold answers.

    FILE is JSON Lines or CSV, with the fields question and answers, or rows for a table.

    \b
    Example:
      localqa eval dev.jsonl --by kind --stages
    """
    outcomes = _evaluate_rows(store, _read_gold_rows(file), stages, jobs)
    tables = {"scores": _summarize_groups(outcomes, by, _summarize_scores)}
    if stages:
        tables["stages"] = _summarize_groups(outcomes, by, _summarize_stage_reports)
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    if as_json:
        print_json({**tables, "failures": failures})
        return
    _print_failures(failures, max_failure_count)
    for index, groups in enumerate(tables.values()):
        click.echo(nl=index > 0)
        print_table([by, *groups[TOTAL_GROUP]], ([name, *metrics.values()] for name, metrics in groups.items()))


def _read_gold_rows(file: str) -> list[Row]:
    rows: list[Row] = []
    for row in read_pairs(file, print_skipped_rows):
        try:
            rows.append(parse_scoring_fields(row))
        except InputError as error:
            print_skipped_rows(f"line {row['line']}: {error}")
    if not (gold_rows := list(filter(has_gold, rows))):
        raise InputError(f"No question in {file} has `answers` or `rows` to score against.")
    if len(gold_rows) < len(rows):
        click.echo(f"Skipped {len(rows) - len(gold_rows):,} questions that have no `answers`.", err=True)
    return gold_rows


def _evaluate_rows(store: Path, rows: Sequence[Row], with_stages: bool, jobs: int) -> list[Outcome]:
    outcomes = map_in_order(store, partial(_evaluate_row, with_stages), rows, jobs)
    hidden = not sys.stderr.isatty()
    with click.progressbar(outcomes, len(rows), "Answering", hidden=hidden, file=sys.stderr) as progress:
        return list(progress)


def _evaluate_row(with_stages: bool, kb: KnowledgeBase, row: Row) -> Outcome:
    result = ask_or_error(kb, row["question"])
    evaluation = evaluate_reply(row, result)
    is_traceable = with_stages and row.get("answers") is not None and result.status != "error"
    stages = kb.stages(dict(row)) if is_traceable else None
    diagnosis = {"f1": evaluation.score, "lost_at": stages and find_failed_stage(stages)}
    failure = _describe_failure(kb, row, result) | diagnosis if evaluation.failed else None
    return Outcome(row, evaluation, stages, failure)


def _describe_failure(kb: KnowledgeBase, row: Row, result: Result) -> dict[str, Any]:
    cell_rows = result.table.rows if result.table else ()
    given = _format_rows([[cell and cell.label for cell in cells] for cells in cell_rows])
    return {
        "line": row["line"],
        "id": row.get("id"),
        "question": row["question"],
        "expected": _format_expected(kb, row),
        "given": given or f"no answer: {result.reason}",
        "interpretation": result.interpretation,
    }


def _format_expected(kb: KnowledgeBase, row: Row) -> str:
    if "answer_regex" in row:
        return f"text matching /{row['answer_regex']}/"
    gold = row.get("answers", [])
    if gold is None:
        return "no answer"
    gold_rows = row.get("rows") or [[value] for value in (gold if isinstance(gold, list) else [str(gold).lower()])]
    labelled_rows = [
        [kb.term(value).label if "://" in str(value) else value for value in values]
        for values in gold_rows[:MAX_LISTED_ANSWER_COUNT]
    ]
    text = _format_rows(labelled_rows + gold_rows[MAX_LISTED_ANSWER_COUNT:])
    text += ", in this order" if row.get("rows") and row.get("ordered") and not row.get("order_ties") else ""
    return f"{text}, labelled /{row['label_regex']}/" if "label_regex" in row else text


def _format_rows(rows: Iterable[Iterable[object]]) -> str:
    texts = ["; ".join("-" if value is None else str(value) for value in row) for row in rows]
    return format_first_items(texts, MAX_LISTED_ANSWER_COUNT, " | ")


def _summarize_groups(
    outcomes: list[Outcome], field: str, summarize_group: Callable[[list[Outcome]], Metrics]
) -> dict[str, Metrics]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[str(outcome.row.get(field.casefold(), "-"))].append(outcome)
    names = [] if set(groups) == {"-"} else sorted(groups)
    return {name: summarize_group(groups[name]) for name in names} | {TOTAL_GROUP: summarize_group(outcomes)}


def _summarize_scores(outcomes: list[Outcome]) -> Metrics:
    return asdict(summarize([outcome.evaluation for outcome in outcomes]))


def _summarize_stage_reports(outcomes: list[Outcome]) -> Metrics:
    return summarize_stages([outcome.stages for outcome in outcomes if outcome.stages])


def _print_failures(failures: Sequence[Row], max_count: int) -> None:
    for failure in failures[:max_count]:
        stage = f" [lost at {failure['lost_at']}]" if failure["lost_at"] else ""
        click.secho(clean(f"line {failure['line']}: {failure['question']}{stage}"), bold=True)
        for name in ("expected", "given", "interpretation"):
            if failure[name]:
                click.echo(clean(f"  {name}: {failure[name]}"))
    if failures:
        hint = f"; --failures {len(failures)} lists them all" if len(failures) > max_count else ""
        click.echo(f"Failures: {len(failures):,}{hint}\n")

"""The text stage's training rows, and their candidates labelled by the gold answers."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from localqa.evaluation import MIN_CORRECT_F1, score_answers
from localqa.question_files import Row, read_pairs
from localqa.result import Term
from localqa.store.arrays import Array
from localqa.store.graph import Graph
from localqa.store.schema import DBO, DBR
from localqa.text.candidates import TextCandidate
from localqa.text.reader import TextProposals

WRITTEN_QUESTIONS = Path(__file__).with_name("text_questions.txt")
MAX_ROWS_BY_SET = {"webquestions": 500, "trec": 1000, "cwq": 0}
MAX_ANSWERABLE_COUNT, MAX_ABSENT_COUNT = 200, 450  # of each other set


@dataclass(frozen=True)
class TextSample:
    row: Row
    features: Array
    is_correct: Array
    is_on_evidence: Array  # uses the passage that the question was written from, if known
    answer_ids: Array
    reaches_text_stage: bool  # the pipeline would search text for this question


def read_written_rows(graph: Graph) -> Iterator[Row]:
    subject = ""
    for number, line in enumerate(WRITTEN_QUESTIONS.read_text(encoding="utf-8").splitlines()):
        if line.startswith("@"):
            subject = DBR + line[1:]
        elif not line.startswith("#") and (node := graph.find_node(subject)) is not None:
            answer, question = line.split(" | ")
            row = {"id": f"written-{number}", "set": "written", "question": question, "evidence": subject}
            yield row | _parse_gold(graph, node, answer)


def _parse_gold(graph: Graph, node: int, answer: str) -> Row:
    if answer in ("-", "="):
        return {"answers": [graph.get_value(node)] if answer == "=" else None}
    if not answer.startswith(">"):
        return {"answer_regex": answer}
    values = [
        value
        for relation_id in graph.get_relation_ids(DBO + answer[1:])
        for value in graph.edges.get_targets(node, relation_id).tolist()
    ]
    return {"answers": [graph.get_value(value) for value in values] or None}


def read_public_rows(train_file: Path) -> Iterator[Row]:
    """Sample rows of each set, including unanswerable and graph-only ones, which train the model to decline."""
    sets = defaultdict[tuple[str, bool], list[Row]](list)
    for row in read_pairs(train_file, lambda _: None):
        if "answers" not in row and row.get("world_answers"):
            row["answers"] = (
                [answer.strip("<>") for answer in answers]
                if isinstance(answers := row["world_answers"], list)
                else answers
            )
        if "answers" in row or "answer_regex" in row:
            sets[row["set"], row.get("answers", ()) is None].append(row)
    for (name, is_absent), rows in sorted(sets.items()):
        max_count = MAX_ROWS_BY_SET.get(name, MAX_ABSENT_COUNT if is_absent else MAX_ANSWERABLE_COUNT)
        yield from random.Random(0).sample(rows, min(len(rows), max_count))


def build_text_sample(graph: Graph, proposals: TextProposals, row: Row, reaches_text_stage: bool) -> TextSample:
    evidence = graph.find_node(row["evidence"]) if "evidence" in row else None
    candidates = proposals.candidates
    is_on_evidence = np.array(
        [evidence in (None, candidate.source.passage.excerpt.subject) for candidate in candidates]
    )
    is_correct = np.array([_is_correct(graph, candidate, row) for candidate in candidates])
    return TextSample(
        row, proposals.features.astype(np.float16), is_correct, is_on_evidence, proposals.answer_ids, reaches_text_stage
    )


def _is_correct(graph: Graph, candidate: TextCandidate, row: Row) -> bool:
    if (span := candidate.span) and span.node is None:
        answers = [Term(span.text, span.text)]
    else:
        answers = [Term(graph.get_value(node), graph.get_name(node)) for node in candidate.nodes.tolist()]
    if span and "answer_regex" in row:
        answers = [Term(span.text, span.text)]
    # A sentence gives only one of several gold answers.
    return (score_answers(row, answers) or 0) >= (0.01 if row["set"] == "webquestions" else MIN_CORRECT_F1)

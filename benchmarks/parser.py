"""Score the parser alone, without rules, ranking or verification, on each graph under the given directories."""

import argparse
import importlib
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from localqa.execute.evaluator import Evaluator
from localqa.models.parser import PRETRAINED_DIRECTORY
from localqa.parse.confidence import MIN_CONFIDENCE
from localqa.parse.parser import Parser
from localqa.training.parser.graphs import TrainingGraph, load_analyzer, load_semantic_model
from localqa.training.parser.validation import format_rows

CALIBRATION_BIN_COUNT = 10


def answer_question(parser, graph, text):
    """The most confident candidate as a JSON reply, whatever its confidence. Times are CPU times."""
    question, start = load_analyzer().analyze(text), time.process_time()
    candidates = parser.parse_question(question, Evaluator(graph.graph, graph.classes))
    reply = {"elapsed_ms": 1000 * (time.process_time() - start), "confidence": 0.0}
    if not candidates:
        return reply
    best = candidates[0]
    rows = [[cell and {"value": cell} for cell in row] for row in format_rows(graph.graph, best.plan, best.rows)]
    answers = [{"value": cell["value"]} for row in rows for cell in row if cell]
    if len(best.column_names) == 1 and (nodes := next(iter(best.rows.columns.values()))).dtype.kind == "i":
        answers = [
            {"value": graph.graph.get_value(node), "label": graph.graph.get_name(node)} for node in nodes.tolist()
        ]
    return reply | {"confidence": best.confidence, "answers": answers, "table": {"rows": rows}}


def apply_threshold(pairs, threshold):
    return [(row, reply if reply["confidence"] >= threshold else reply | {"answers": []}) for row, reply in pairs]


def compute_calibration_error(score, pairs):
    """The expected calibration error of the answers given."""
    outcomes = [
        (reply["confidence"], row["answers"] is not None and score.score_reply(row, reply) >= 0.5)
        for row, reply in pairs
        if reply.get("answers")
    ]
    confidences, is_correct = np.array(outcomes).reshape(-1, 2).T
    bins = (confidences * CALIBRATION_BIN_COUNT).astype(int)
    return np.abs(np.bincount(bins, confidences - is_correct)).sum() / max(len(outcomes), 1)


def parse_arguments():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("directories", nargs="+", type=Path)
    options.add_argument("--questions", default="questions.jsonl", help="the name of each graph's question file")
    options.add_argument("--field", default="question", help="the field that holds the wording")
    options.add_argument("--by", default="kind", help="the field to group by")
    options.add_argument("--stores", type=Path, help="keep the stores here, and reuse those that exist")
    options.add_argument("--model", type=Path, default=PRETRAINED_DIRECTORY)
    options.add_argument("--tools", type=Path, default=Path("../shared/tools"), help="the directory of score.py")
    return options.parse_args()


def main():
    arguments = parse_arguments()
    sys.path.append(str(arguments.tools))
    score, pairs, groups = importlib.import_module("score"), [], defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary_directory:
        for path in sorted(path for root in arguments.directories for path in root.rglob(arguments.questions)):
            try:
                graph = TrainingGraph(path.parent, arguments.stores or Path(temporary_directory))
            except ValueError as error:
                print("Skipped:", error)
                continue
            parser = Parser(graph.graph, graph.schema, load_semantic_model(), arguments.model)
            rows = [row | {"graph": graph.name} for row in score.read(path) if row.get(arguments.field)]
            pairs += [(row, answer_question(parser, graph, row[arguments.field])) for row in rows]
    for row, reply in apply_threshold(pairs, MIN_CONFIDENCE):
        groups[row.get(arguments.by, "-")].append((row, reply))
    thresholds = {
        f"all, confidence >= {value}": apply_threshold(pairs, value) for value in (0, 0.4, MIN_CONFIDENCE, 0.8)
    }
    for name, group in [*sorted(groups.items()), *thresholds.items()]:
        print(
            f"{name:26}", "  ".join(f"{key} {value}" for key, value in score.score(group).items() if value is not None)
        )
    print(f"calibration error {compute_calibration_error(score, apply_threshold(pairs, MIN_CONFIDENCE)):.3f}")


if __name__ == "__main__":
    main()

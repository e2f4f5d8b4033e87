"""On the dev questions: what each learned part adds, and precision against coverage."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from workbench import ROOT, Workbench, print_table

import localqa
from localqa.configuration import CONFIG
from localqa.evaluation import ReplyEvaluation, evaluate_reply, has_gold, summarize
from localqa.link.templates import Templates
from localqa.models.network import MLPEnsemble
from localqa.question_files import read_pairs
from localqa.rank.model import INPUT_NAMES

COLORS = {"wikidata": "#1f77b4", "dbpedia": "#d95f02"}
MIN_ANSWER_COUNT = 20  # the precision of fewer answers is too noisy to plot
VARIANTS = ("all parts", "no templates", "no semantic scores", "no ranker")


def evaluate_variant(store: Path, questions: Path, variant: str) -> Iterator[ReplyEvaluation]:
    """Evaluate the answers of the graph alone, with no threshold, so that any threshold can be applied afterwards."""
    config = replace(CONFIG, decision=replace(CONFIG.decision, abstention_threshold=0, min_denial_confidence=0))
    with localqa.open(store) as kb, patch("localqa.interpreter.CONFIG", config):
        pipeline = kb._pipeline
        pipeline.text = None
        if variant == "no templates":
            pipeline.linker.templates = Templates({})
        elif variant == "no semantic scores":
            pipeline.linker.names.vectors[:] = 0
        elif variant == "no ranker":
            model = pipeline.search.model
            pipeline.search.model = replace(model, ranker=make_search_order_ranker(model.ranker))
        for row in filter(has_gold, read_pairs(questions)):
            if row.get("set") != "trec":
                yield evaluate_reply(row, kb.ask(row["question"]))


def make_search_order_ranker(ranker: MLPEnsemble) -> MLPEnsemble:
    """A ranker that keeps the order of the search, by its `search.score_gap` feature."""
    layers = {name: np.zeros_like(layer) for name, layer in ranker.layers.items()}
    layers["direct"][:, INPUT_NAMES["ranker"].index("search.score_gap")] = 1
    return MLPEnsemble(layers)


def compute_curve(evaluations: list[ReplyEvaluation]) -> list[tuple[float, float, float]]:
    """Confidence, coverage and precision, in order of descending confidence."""
    answered = sorted((entry for entry in evaluations if entry.answered), key=lambda entry: -entry.confidence)
    correct_counts = np.cumsum([evaluation.is_correct for evaluation in answered])
    return [
        (entry.confidence, count / len(evaluations), correct_counts[count - 1] / count)
        for count, entry in enumerate(answered, 1)
    ][MIN_ANSWER_COUNT:]


def write_plot(curves: dict[str, list[tuple[float, float, float]]], file: Path) -> None:
    def to_pixels(coverage: float, precision: float) -> tuple[int, int]:
        return round(60 + 440 * coverage), round(20 + 520 * (1 - max(precision, 0.5)))

    parts = [
        '<rect width="520" height="330" fill="white"/>',
        '<text x="200" y="320">fraction of questions answered</text>',
    ]
    parts.append('<text transform="translate(16 180) rotate(-90)">precision</text>')
    for step in range(6):
        x, y = to_pixels(step / 5, 0.5 + step / 10)
        parts.append(f'<path d="M{x} 20V280M60 {y}H500" stroke="#ddd"/><text x="{x - 9}" y="298">{step / 5:.1f}</text>')
        parts.append(f'<text x="32" y="{y + 4}">{0.5 + step / 10:.1f}</text>')
    for row, (graph, points) in enumerate(curves.items()):
        line = " ".join("{},{}".format(*to_pixels(*point[1:])) for point in points[::3])
        x, y = to_pixels(*[point for point in points if point[0] >= CONFIG.decision.abstention_threshold][-1][1:])
        parts.append(f'<polyline points="{line}" fill="none" stroke="{COLORS[graph]}" stroke-width="2"/>')
        parts.append(f'<g fill="{COLORS[graph]}"><circle cx="{x}" cy="{y}" r="5"/>')
        parts.append(f'<text x="75" y="{240 + 18 * row}">{graph} dev</text></g>')
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 520 330" font-family="sans-serif" font-size="13">'
    file.write_text("\n".join((opening, *parts, "</svg>\n")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "bench", help="the work directory")
    parser.add_argument("--questions", type=int, metavar="N", help="a sample of N questions for each graph")
    parser.add_argument("--plot", type=Path, help="only write the plot, to this SVG file")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    bench, scores, curves = Workbench(ROOT.parent / "shared", options.work), defaultdict(list), {}
    for graph in COLORS:
        for variant in VARIANTS[:1] if options.plot else VARIANTS:
            evaluations = list(
                evaluate_variant(bench.ensure_store(graph), bench.sample_questions(graph, options.questions), variant)
            )
            scores[variant].append(f"{summarize(evaluations).f1:.3f}")
            curves[graph] = compute_curve(evaluations)
    if options.plot:
        write_plot(curves, options.plot)
    print_table("F1 on dev, with no threshold", ["Variant", *COLORS], ([name, *row] for name, row in scores.items()))


if __name__ == "__main__":
    main()

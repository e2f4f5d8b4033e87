"""Time questions about hubs with the path cache and without it, and check that the answers agree.

The cache is the DuckDB tables and the predicate index. Both variants run alternately in this process.
Each is warmed up on other questions, and its memoized hub summaries are cleared before every timed call, so
the cached variant always pays for its DuckDB queries. Times are this process's CPU time.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from workbench import ROOT, Workbench, print_table

import localqa
from localqa.cli.process import limit_blas_threads
lazy from localqa.expand.search import generate_candidates

GRAPHS = ("wikidata", "tenfold")
WARM_UP = (
    "Who composed the music for Gladiator?",
    "Which journalist from Italy is the oldest?",
    "How many albums are in the genre jazz?",
    "Which river in Canada is the longest?",
)
QUESTIONS = (
    "Of all humans, who is the tallest?",
    "How many humans have a spouse?",
    "Of all films, which has the longest duration?",
    "How many films have a composer?",
    "Of all cities, which has the highest elevation?",
    "Which business has the highest number of employees?",
    "Among actors, who is the youngest?",
    "Which singers were born in London?",
    "How many politicians have a place of burial?",
    "Who are the composers of documentary films?",
    "Which football player has the greatest mass?",
    "Which citizen of the United States has the greatest height?",
    "Which awards have citizens of France received?",
    "Which place in Germany has the greatest area?",
    "Which drama film has the highest cost?",
)


@dataclass(frozen=True)
class Timing:
    expansion_ms: float
    answer_ms: float


class Variant:
    """An open store, with its path cache or without."""

    def __init__(self, store: Path, cached: bool) -> None:
        self._kb = localqa.open(store)
        self._linker = self._kb._pipeline.linker
        if not cached:
            self._linker.graph.drop_cache()
        for question in WARM_UP:
            self._kb.ask(question)

    def get_answers(self, question: str) -> set[str]:
        return {answer.value for answer in self._kb.ask(question).answers}

    def time_question(self, question: str) -> Timing:
        state = self._linker.link_question(question)
        return Timing(
            self._measure_ms(lambda: generate_candidates(state)), self._measure_ms(lambda: self._kb.ask(question))
        )

    def _measure_ms(self, call: Callable[[], object]) -> float:
        if cache := self._linker.graph.cache:
            cache.summarize_hub.cache_clear()
            cache.summarize_class.cache_clear()
        start = time.process_time()
        call()
        return (time.process_time() - start) * 1000


def measure_question(variants: list[Variant], question: str, rounds: int) -> list[Timing]:
    """The median timings of each variant."""
    samples = [[variant.time_question(question) for variant in variants] for _ in range(rounds)]
    return [combine_timings(median, timings) for timings in zip(*samples, strict=True)]


def combine_timings(combine: Callable[[list[float]], float], timings: tuple[Timing, ...]) -> Timing:
    return Timing(
        combine([timing.expansion_ms for timing in timings]), combine([timing.answer_ms for timing in timings])
    )


def format_cells(cached: Timing, scanned: Timing) -> list[str]:
    pairs = ((cached.expansion_ms, scanned.expansion_ms), (cached.answer_ms, scanned.answer_ms))
    return [
        cell
        for cached_ms, scanned_ms in pairs
        for cell in (f"{cached_ms:.1f}", f"{scanned_ms:.1f}", f"{scanned_ms / cached_ms:.1f}x")
    ]


def compare_answers(variants: list[Variant], question: str) -> str:
    cached, scanned = (variant.get_answers(question) for variant in variants)
    return "DIFFERENT" if cached != scanned else "same" if cached else "both declined"


def print_report(name: str, store: Path, rounds: int) -> bool:
    """Print the table, and return whether all answers agree."""
    variants = [Variant(store, cached) for cached in (True, False)]
    timings = [measure_question(variants, question, rounds) for question in QUESTIONS]
    comparisons = [compare_answers(variants, question) for question in QUESTIONS]
    rows = [
        [text, *format_cells(*pair), comparison]
        for text, pair, comparison in zip(QUESTIONS, timings, comparisons, strict=True)
    ]
    rows.append(["All", *format_cells(*(combine_timings(sum, variant) for variant in zip(*timings, strict=True))), ""])
    header = ["Question", "Expansion ms", "No cache", "Gain", "Whole answer ms", "No cache", "Gain", "Answers"]
    print_table(f"Questions about hubs on {name}, median of {rounds}", header, rows)
    return "DIFFERENT" not in comparisons


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="holds data/ and tools/")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "bench", help="the work directory")
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS, default=GRAPHS)
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=3, metavar="N")
    options = parser.parse_args()
    if not (options.shared / "data").is_dir():
        sys.exit(f"Skipped: the real dumps are not in {options.shared / 'data'}.")
    limit_blas_threads()  # idle threads would spin, and count as CPU time
    options.work.mkdir(parents=True, exist_ok=True)
    bench = Workbench(options.shared, options.work)
    agreed = [print_report(graph, bench.ensure_store(graph), options.rounds) for graph in options.graphs]
    if not all(agreed):
        sys.exit("The path cache changed an answer.")


if __name__ == "__main__":
    main()

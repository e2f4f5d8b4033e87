"""Time answering against its references, then every feature through the CLI and Python. Prints Markdown.

The work directory keeps its stores (demo, wikidata, dbpedia, geoquery, tenfold, plain-wikidata, plain-tenfold) and the
dump slice-x10.nt.gz. Those that are there already, or linked there, are used as they are and never written to.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from features import print_features, print_learning
from workbench import LOCALQA, ROOT, Workbench, parse_json_lines, print_table, run_command, time_command

from localqa.evaluation import compute_percentile

GRAPHS = ("demo", "wikidata", "dbpedia", "tenfold")
RATIO_TARGETS = {"wikidata": (2.0, 1.0), "tenfold": (0.5, 0.2)}
NEW_PROCESS_COUNT = 9
JOB_ROUND_COUNT = 3
MEMORY_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Batch:
    """One run of `localqa ask --batch`, start-up included."""

    times_ms: list[float]
    seconds: float
    private_mb: float


def run_batch(store: Path, questions: Path, jobs: int = 1) -> Batch:
    command = [*LOCALQA, "ask", "--batch", questions, "--json", "--jobs", str(jobs), "--store", store]
    with tempfile.TemporaryFile("w+") as replies:
        start, peak = time.perf_counter(), 0.0
        with subprocess.Popen(command, stdout=replies) as process:
            while process.poll() is None:
                peak = max(peak, read_private_mb(process.pid))
                time.sleep(MEMORY_SAMPLE_SECONDS)
        elapsed = time.perf_counter() - start
        if process.returncode:
            sys.exit(f"The batch on {store} failed.")
        replies.seek(0)
        return Batch([reply["elapsed_ms"] for reply in parse_json_lines(replies.read())], elapsed, peak)


def read_private_mb(pid: int) -> float:
    """Resident memory that no file backs: the store's mapped pages are shared and can be dropped. Linux only."""
    try:
        match = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0.0
    return int(match[1]) * 1024 / 1e6 if match else 0.0


def make_ratio_row(
    measure: str, measured: float, reference: float, unit: str, required: float, goal: float
) -> list[str]:
    ratio = measured / reference
    figures = [f"{measured:.2f} {unit}", f"{reference:.2f} {unit}", f"{ratio:.2f}"]
    return [measure, *figures, str(required), str(goal), format_status(ratio, required, goal)]


def format_status(value: float, required: float, goal: float) -> str:
    direction = 1 if goal < required else -1
    if value * direction <= goal * direction:
        return "goal"
    return "reached" if value * direction <= required * direction else "MISSED"


def generate_reference_rows(bench: Workbench, graph: str, questions: Path, batch: Batch) -> Iterator[list[str]]:
    command = (*bench.get_tool_command("stock.py"), "expand", bench.ensure_plain_store(graph), questions)
    run_command(*command)  # like localqa, it is timed with its files in the page cache
    reference = json.loads(run_command(*command))
    for name, measured in (("mean", fmean(batch.times_ms)), ("p95", compute_percentile(batch.times_ms, 0.95))):
        measure = f"Answer / `stock.py expand`, {name}, {graph}"
        yield make_ratio_row(measure, measured, reference[f"{name}_ms"], "ms", *RATIO_TARGETS[graph])


def make_new_process_row(store: Path, questions: Path) -> list[str]:
    rows = parse_json_lines(questions.read_text())
    ask_times, import_times = [], []
    for row in rows[:: max(1, len(rows) // NEW_PROCESS_COUNT)][:NEW_PROCESS_COUNT]:
        ask_times.append(time_command(*LOCALQA, "ask", "--store", store, "--", row["question"]))
        import_times.append(time_command(sys.executable, "-c", "import spacy"))
    return make_ratio_row(
        "New `localqa ask` / `import spacy`, median", median(ask_times), median(import_times), "s", 2.0, 1.4
    )


def make_jobs_row(store: Path, questions: Path) -> list[str]:
    """The two settings alternate, because a machine's speed drifts by more than the margin."""
    rounds = [[run_batch(store, questions, jobs) for jobs in (2, 1)] for _ in range(JOB_ROUND_COUNT)]
    rates = [median(len(batch.times_ms) / batch.seconds for batch in side) for side in zip(*rounds, strict=True)]
    return make_ratio_row("`--jobs 2` / one job, start-up included, median", *rates, "questions/s", 1.7, 1.9)


def generate_tenfold_rows(tenfold: Batch, original: Batch) -> Iterator[list[str]]:
    yield make_ratio_row(
        "Median, tenfold / wikidata", median(tenfold.times_ms), median(original.times_ms), "ms", 1.5, 1.1
    )
    memory = tenfold.private_mb
    yield [
        "Peak private memory, tenfold",
        f"{memory:.0f} MB",
        "",
        "",
        "1000 MB",
        "500 MB",
        format_status(memory, 1000, 500),
    ]


def generate_target_rows(bench: Workbench, batches: dict[str, Batch], questions: Path) -> Iterator[list[str]]:
    for graph in filter(batches.__contains__, RATIO_TARGETS):
        yield from generate_reference_rows(bench, graph, questions, batches[graph])
    if "tenfold" in batches:
        yield from generate_tenfold_rows(batches["tenfold"], batches["wikidata"])
    yield make_new_process_row(bench.ensure_store("wikidata"), questions)
    yield make_jobs_row(bench.ensure_store("wikidata"), questions)


def print_answering(bench: Workbench, graphs: list[str], max_count: int | None) -> None:
    batches = {}
    for graph in graphs:
        store, questions = bench.ensure_store(graph), bench.sample_questions(graph, max_count)
        run_batch(store, questions)  # fills the page cache; the timed run is a new process
        batches[graph] = run_batch(store, questions)
    header = ["Graph", "Questions", "Mean ms", "Median ms", "p95 ms", "Slowest ms", "Private MB"]
    print_table("Answers to `dev`, with their paths", header, [make_batch_row(*item) for item in batches.items()])
    if "wikidata" in batches:
        rows = list(generate_target_rows(bench, batches, bench.sample_questions("wikidata", max_count)))
        print_table("Targets", ["Measure", "Ours", "Reference", "Ratio", "Must reach", "Goal", "Result"], rows)


def make_batch_row(graph: str, batch: Batch) -> list[object]:
    times = batch.times_ms
    figures = (fmean(times), median(times), compute_percentile(times, 0.95), max(times))
    return [graph, len(times), *(f"{figure:.1f}" for figure in figures), f"{batch.private_mb:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="holds data/ and tools/")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "bench", help="the work directory")
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS, default=GRAPHS)
    parser.add_argument("--questions", type=int, metavar="N", help="a sample of N questions, for a quick check")
    parser.add_argument("--only", choices=("answering", "features", "learning"))
    options = parser.parse_args()
    if not (options.shared / "data").is_dir():
        sys.exit(f"Skipped: the real dumps and questions are not in {options.shared / 'data'}.")
    options.work.mkdir(parents=True, exist_ok=True)
    bench = Workbench(options.shared, options.work)
    print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
    if options.only in (None, "answering"):
        print_answering(bench, [graph for graph in options.graphs if graph != "demo"], options.questions)
    if options.only in (None, "features"):
        print_features(bench, options.graphs)
    if options.only in (None, "learning"):
        print_learning(bench, options.questions)


if __name__ == "__main__":
    main()

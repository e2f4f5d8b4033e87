"""Time each feature through Python and through the command line. `answers.py` runs this."""

import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from workbench import LOCALQA, Workbench, print_table, time_command

import localqa

PYTHON_REPEATS = 9
COMMAND_REPEATS = 3
# These name entities that the demo graph, both slices and the tenfold graph all have.
QUESTION = "Where was the director of Titanic born?"
PERSON, COUNTRY = "James Cameron", "Canada"
QUERY = "SELECT * { ?s ?p ?o } LIMIT 1000"
KINDS = {
    "one hop": "Who directed Titanic?",
    "two hops": QUESTION,
    "count": "How many films did James Cameron direct?",
    "yes/no": "Did James Cameron direct Titanic?",
    "superlative": "Which city in Canada has the largest population?",
    "hub": "Which people were born in the United States?",
    "no answer": "Who directed Zzyzx Qwop?",
}
COMMANDS = {
    "--help": ["--help"],
    "info": ["info"],
    "ask": ["ask", QUESTION],
    "ask --explain": ["ask", QUESTION, "--explain"],
    "facts": ["facts", COUNTRY],
    "paths": ["paths", PERSON, COUNTRY],
    "sparql": ["sparql", QUERY],
    "templates": ["templates", "born"],
}


def measure_call_ms(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1000


def run_conversation(kb: localqa.KnowledgeBase) -> None:
    conversation = kb.conversation()
    conversation.ask(KINDS["one hop"])
    conversation.ask("Where was he born?")


def build_python_calls(kb: localqa.KnowledgeBase) -> dict[str, Callable[[], object]]:
    result = kb.ask(QUESTION)
    return {f"ask: {kind}": lambda question=question: kb.ask(question) for kind, question in KINDS.items()} | {
        "conversation, two turns": lambda: run_conversation(kb),
        "link": lambda: kb.link(QUESTION),
        "search_space": lambda: kb.search_space(QUESTION),
        "facts, of a hub": lambda: kb.facts(COUNTRY),
        "paths": lambda: kb.paths(PERSON, COUNTRY),
        "complete": lambda: kb.complete("James Ca"),
        "sparql, 1,000 rows": lambda: kb.sparql(QUERY),
        "templates": lambda: kb.templates("born"),
        "to_polars": result.to_polars,
        "to_rdflib": result.to_rdflib,
    }


def time_python_calls(store: Path) -> dict[str, str]:
    with localqa.open(store) as kb:
        runs = {
            name: [measure_call_ms(call) for _ in range(PYTHON_REPEATS)]
            for name, call in build_python_calls(kb).items()
        }
    return {name: f"{times[0]:.1f} / {median(times):.1f}" for name, times in runs.items()}


def time_commands(store: Path) -> dict[str, str]:
    def measure_median(arguments: list[str]) -> float:
        return median(time_command(*LOCALQA, "--store", store, *arguments) for _ in range(COMMAND_REPEATS))

    return {f"`localqa {name}`": f"{measure_median(arguments):.2f}" for name, arguments in COMMANDS.items()}


def print_features(bench: Workbench, graphs: Sequence[str]) -> None:
    tables = {
        "Python, ms: first call / median": time_python_calls,
        "Commands as new processes, median s": time_commands,
    }
    for title, measure in tables.items():
        columns = [measure(bench.ensure_store(graph)) for graph in graphs]
        print_table(title, ["Feature", *graphs], ([name, *(column[name] for column in columns)] for name in columns[0]))


def print_learning(bench: Workbench, max_count: int | None) -> None:
    """On a copy of a small store, since these commands write to it."""
    commands = {
        "eval": ["eval", bench.sample_questions("geoquery", max_count)],
        "eval --stages": ["eval", bench.sample_questions("geoquery", max_count), "--stages"],
        "teach alias": ["teach", "alias", "Lone Star State", "texas"],
        "teach template": ["teach", "template", "where does $x govern from", "capital"],
        "train": ["train", bench.sample_questions("geoquery", max_count, "train")],
        "export": ["export"],
        "reindex": ["reindex"],
    }
    with tempfile.TemporaryDirectory() as directory:
        store = shutil.copytree(bench.ensure_store("geoquery"), Path(directory) / "store")
        times = {name: time_command(*LOCALQA, *arguments, "--store", store) for name, arguments in commands.items()}
    rows = ([f"`localqa {name}`", f"{elapsed:.2f}"] for name, elapsed in times.items())
    print_table("Scoring, learning and maintenance on geoquery", ["Command", "Seconds"], rows)

"""Collect the examples of all sources."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from localqa.training.parser.domain_files import DOMAINS_DIRECTORY, STYLE_COUNT, Domain, read_domain, write_graph
from localqa.training.parser.drafts import finish_example
from localqa.training.parser.examples import Example
from localqa.training.parser.generator import generate_examples
from localqa.training.parser.graphs import TrainingGraph, is_validation_graph, read_rows
from localqa.training.parser.lexicon import build_lexicon, derive_lexicon
from localqa.training.parser.notation import read_written_questions
from localqa.training.parser.spider import read_spider_examples

_GENERATED_PER_SPIDER_GRAPH, _GENERATED_PER_DOMAIN_GRAPH, _UNANSWERABLE_PER_GRAPH = 50, 380, 8


def open_domain_graphs(work_directory: Path) -> Iterator[tuple[TrainingGraph, Domain, int]]:
    """Yield the graph of each model-written domain in each style, with the domain and the style."""
    for domain in map(read_domain, sorted(DOMAINS_DIRECTORY.glob("*.txt"))):
        for style in range(STYLE_COUNT):
            directory = work_directory / "graphs" / f"{domain.name}-{style}"
            write_graph(domain, style, directory / "dump" / "graph.nt")
            yield TrainingGraph(directory, work_directory / "stores"), domain, style


def draw_foreign_questions(name: str, spider_directories: Sequence[Path], count: int) -> list[str]:
    """Questions about graphs other than the one called `name`. A few may happen to have an answer there."""
    rng = random.Random(name)
    directories = [directory for directory in spider_directories if directory.name[:4] != name[:4]]
    paths = [directory / "questions.jsonl" for directory in rng.choices(directories, k=count)] if directories else []
    return [rng.choice(rows)["question"] for rows in map(read_rows, paths) if rows]


def collect_examples(spider_directories: Sequence[Path], work_directory: Path) -> Iterator[Example]:
    training_directories = [directory for directory in spider_directories if not is_validation_graph(directory.name)]
    for directory in spider_directories:
        graph = TrainingGraph(directory, work_directory / "stores")
        yield from read_spider_examples(graph)
        yield from generate_examples(graph, derive_lexicon(graph.schema), _GENERATED_PER_SPIDER_GRAPH)
        for text in draw_foreign_questions(graph.name, training_directories, _UNANSWERABLE_PER_GRAPH):
            yield finish_example(graph, "unanswerable", text, None)
    for graph, domain, style in open_domain_graphs(work_directory):
        lexicon = build_lexicon(graph.schema, domain, style)
        for text, draft in read_written_questions(graph, domain, lexicon):
            yield finish_example(graph, "written", text, draft)
        yield from generate_examples(graph, lexicon, _GENERATED_PER_DOMAIN_GRAPH)

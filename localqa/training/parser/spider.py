"""Examples from Spider's questions and paraphrases, and from the self-contained turns of its conversations."""

import json
from collections.abc import Iterator

from localqa.parse.linking import LinkedTokens, Match
from localqa.parse.schema import Item
from localqa.parse.sketch import Keyword, Sketch, SketchError, write_symbols
from localqa.training.parser.examples import Example
from localqa.training.parser.graphs import TrainingGraph, read_rows
from localqa.training.parser.sql_joins import Mapping
from localqa.training.parser.sql_operands import OperandAligner
from localqa.training.parser.sql_sketches import SqlConverter, parse_sql

_ANAPHORS = frozenset(
    """those them these that their they it its one ones also about only instead among this his her he she him result
    results just too now again well then here previous above order sort list out rest other same""".split()  # noqa: SIM905
)
_KEY_WORDS = frozenset({"id", "ids", "code", "codes", "identifier", "identifiers"})


def read_mapping(graph: TrainingGraph) -> Mapping:
    return Mapping(json.loads((graph.directory / "mapping.json").read_bytes()), graph.schema)


def convert_sql(graph: TrainingGraph, mapping: Mapping, linked: LinkedTokens, sql: str) -> Sketch:
    aligner, prefers_entities = OperandAligner(graph.graph, linked), _KEY_WORDS.isdisjoint(linked.question.words)
    return SqlConverter(mapping, graph.resolver, aligner, prefers_entities).convert_query(parse_sql(sql))


def read_spider_examples(graph: TrainingGraph) -> Iterator[Example]:
    mapping, seen_texts = read_mapping(graph), set()
    for source, text, sql, is_follow_up in _list_questions(graph):
        if text in seen_texts or not (linked := graph.link_tokens(text)).question.tokens:
            continue
        seen_texts.add(text)
        try:
            symbols = list(write_symbols(convert_sql(graph, mapping, linked, sql)))
        except SketchError:
            continue
        if is_follow_up:
            items = [symbol.index for symbol in symbols if isinstance(symbol, Item)]
            is_mentioned = linked.matches[:, items][..., [Match.STEM, Match.EXACT_VALUE, Match.HINT]].any(axis=(0, 2))
            has_anaphor = not _ANAPHORS.isdisjoint(linked.question.words[1:])
            if (
                has_anaphor
                or not is_mentioned.all()
                or Keyword.UNKNOWN in symbols
                or len(linked.question.words) < len(symbols)
            ):
                continue
        yield graph.build_example(source, linked, symbols)


def _list_questions(graph: TrainingGraph) -> Iterator[tuple[str, str, str, bool]]:
    """Yield the source, the text, the SQL and whether the text follows another turn."""
    for row in read_rows(graph.directory / "questions.jsonl"):
        yield from ((field, row[field], row["sql"], False) for field in ("question", "paraphrase") if row[field])
    for row in read_rows(graph.directory / "conversations.jsonl"):
        yield from (
            ("conversation", turn["question"], turn["sql"], index > 0) for index, turn in enumerate(row["turns"])
        )

"""Questions on the held-out graphs, with and without answers, and the scoring of candidates against them."""

import copy
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from localqa.answers.keys import make_answer_key
from localqa.evaluation.tables import compute_table_f1
from localqa.execute.evaluator import Evaluator
from localqa.execute.rows import Rows, is_computed
from localqa.logical_form import plans as p
from localqa.logical_form.units import find_value_type
from localqa.parse.expansion import expand_sketch, resolve_joins
from localqa.parse.linking import LinkedTokens
from localqa.parse.operands import find_value_link
from localqa.parse.patterns import ExpansionContext
from localqa.parse.schema import Item, Schema
from localqa.parse.sketch import Condition, Keyword, Sketch, SketchError
from localqa.parse.values import ValueLink
from localqa.store.graph import Graph
from localqa.store.instants import split_fractional_year
from localqa.training.parser.datasets import draw_foreign_questions, open_domain_graphs
from localqa.training.parser.drafts import align_draft
from localqa.training.parser.graphs import TrainingGraph, is_validation_graph, read_rows
from localqa.training.parser.lexicon import build_lexicon
from localqa.training.parser.notation import read_written_questions
from localqa.training.parser.spider import convert_sql, read_mapping

_FOREIGN_COUNT, _REMOVAL_COUNT = 6, 6
_ABSENT_VALUES = ("Zorvane", "Quillon Marsh", "Peru", "purple", "Hamburg", "Wexler")


@dataclass(frozen=True)
class ValidationQuestion:
    """`schema` is the graph's, perhaps without one attribute. `gold_rows` is None if the question has no answer."""

    graph: TrainingGraph
    schema: Schema
    source: str
    text: str
    gold_rows: Sequence[Sequence[object]] | None = None
    is_ordered: bool = False

    def score_rows(self, plan: p.Plan, rows: Rows) -> float:
        if self.gold_rows is None:
            return 0.0
        cells = format_rows(self.graph.graph, plan, rows)
        keys = [[frozenset({None if cell is None else make_answer_key(cell)}) for cell in row] for row in cells]
        return compute_table_f1(self.gold_rows, keys, self.is_ordered)


def format_rows(graph: Graph, plan: p.Plan, rows: Rows) -> list[tuple[str | None, ...]]:
    """Each cell as a label, a lexical form, a number or an ISO date."""
    columns: list[list[str | None]] = []
    for variable, column in rows.columns.items():
        if not is_computed(column):
            columns.append([graph.get_name(node) if node >= 0 else None for node in column.tolist()])
        elif find_value_type(plan, variable).is_date:
            dates = (split_fractional_year(value) if value == value else None for value in column.tolist())
            columns.append(["{:04}-{:02}-{:02}".format(*date) if date else None for date in dates])
        else:
            columns.append([repr(value) if value == value else None for value in column.tolist()])
    return list(zip(*columns, strict=True))


def list_validation_questions(spider_directories: Sequence[Path], work_directory: Path) -> Iterator[ValidationQuestion]:
    for directory in spider_directories:
        if is_validation_graph(directory.name):
            graph = TrainingGraph(directory, work_directory / "stores")
            yield from _list_spider_questions(graph)
            for text in draw_foreign_questions(graph.name, spider_directories, _FOREIGN_COUNT):
                yield ValidationQuestion(graph, graph.schema, "other graph", text)
    for graph, domain, style in open_domain_graphs(work_directory):
        if is_validation_graph(graph.name):
            for text, draft in read_written_questions(graph, domain, build_lexicon(graph.schema, domain, style)):
                linked = graph.link_tokens(text)
                if not draft:
                    yield ValidationQuestion(graph, graph.schema, "written, no answer", text)
                elif gold_rows := execute_sketch(graph, linked, align_draft(graph, linked, draft)):
                    yield ValidationQuestion(graph, graph.schema, "written", text, gold_rows)


def execute_sketch(graph: TrainingGraph, linked: LinkedTokens, sketch: Sketch) -> list[tuple[str | None, ...]]:
    sketch = resolve_joins(graph.resolver, sketch)[0]
    plan, _ = expand_sketch(ExpansionContext(graph.graph, graph.schema, linked), graph.resolver, sketch)
    return format_rows(graph.graph, plan, Evaluator(graph.graph, graph.classes).evaluate(plan))


def _list_spider_questions(graph: TrainingGraph) -> Iterator[ValidationQuestion]:
    rows, rng = read_rows(graph.directory / "questions.jsonl"), random.Random(graph.name)
    for row in rows:
        is_ordered = row["ordered"] and not row["order_ties"]
        for source in ("question", "paraphrase"):
            if row[source]:
                yield ValidationQuestion(graph, graph.schema, source, row[source], row["rows"], is_ordered)
    mapping = read_mapping(graph)
    for index, row in enumerate(rng.sample(rows, len(rows))):
        linked = graph.link_tokens(text := row["question"])
        try:
            sketch = convert_sql(graph, mapping, linked, row["sql"])
        except SketchError:
            continue
        attributes = [
            column.item for column in sketch.list_columns() if not (column.item.is_entity or column.item.is_key)
        ]
        if attributes and index < _REMOVAL_COUNT:
            yield ValidationQuestion(graph, _remove_item(graph.schema, rng.choice(attributes)), "no attribute", text)
        if index % 2 and (link := _find_only_value(linked, sketch)):
            start, end = linked.question.get_character_range(link.mask)
            yield ValidationQuestion(
                graph, graph.schema, "no value", text[:start] + rng.choice(_ABSENT_VALUES) + text[end:]
            )


def _find_only_value(linked: LinkedTokens, sketch: Sketch) -> ValueLink | None:
    match sketch.conditions:
        case [Condition(Keyword.WHERE, column, Keyword.EQUAL, [operand])]:
            return find_value_link(linked, column.item, operand)
    return None


def _remove_item(schema: Schema, removed_item: Item) -> Schema:
    items = copy.deepcopy([item for item in schema.items if item is not removed_item])
    for index, item in enumerate(items):
        item.index = index
    return Schema(items, schema.type_predicates)

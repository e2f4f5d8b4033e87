"""Parse a question into executed candidates, each with a calibrated probability of being right."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from localqa.analyze.question import Question, merge_masks
from localqa.execute.evaluator import Evaluator
from localqa.execute.rows import ResultTooLargeError, Rows, is_computed
from localqa.logical_form import plans as p
from localqa.logical_form.traversal import find_ordering
from localqa.models.parser import CALIBRATION_FILE, NODE_COUNT, PRETRAINED_DIRECTORY, Encoding, load_parser_model
from localqa.models.semantic import SemanticModel
from localqa.parse.alignment import Alignment, align_item, align_sketch
from localqa.parse.confidence import (
    DISQUALIFYING_FEATURES,
    compute_confidence,
    is_substitute_answer,
    measure_coverage,
    read_weights,
)
from localqa.parse.decoding import measure_usage, search_beam
from localqa.parse.expansion import expand_sketch, resolve_joins
from localqa.parse.features import (
    MAX_ITEM_COUNT,
    SchemaFeatures,
    build_network_input,
    extract_question_features,
    extract_schema_features,
    score_items,
    select_items,
)
from localqa.parse.joins import JoinResolver
from localqa.parse.linking import LinkedTokens, SchemaLinker
from localqa.parse.patterns import ExpansionContext
from localqa.parse.schema import Schema
from localqa.parse.sketch import KEYWORDS, Column, Keyword, Sketch, SketchError, Symbol, read_sketch
from localqa.store.graph import Graph

MAX_TOKEN_COUNT = 60
MAX_PLAN_COUNT = 10
_MENTION_BONUS = 2.0  # in nats, for a join whose link the question names
_MIN_PROBABILITY = 1e-4


@dataclass(frozen=True)
class ParsedCandidate:
    """`plan` is a `Project` with one variable for each of `column_names`, and `rows` is its result."""

    plan: p.Project
    column_names: tuple[str, ...]
    rows: Rows = field(repr=False)
    log_probability: float
    alignments: tuple[Alignment, ...]
    features: dict[str, float]
    confidence: float = 0.0


class Parser:
    """The parser for one graph. It loads its model and indexes `schema` when the first question arrives."""

    def __init__(
        self, graph: Graph, schema: Schema, vectors: SemanticModel, model_directory: Path = PRETRAINED_DIRECTORY
    ) -> None:
        self._graph, self._schema, self._vectors, self._model_directory = graph, schema, vectors, model_directory
        self._resolver = JoinResolver(schema)

    @cached_property
    def _linker(self) -> SchemaLinker:
        return SchemaLinker(self._graph, self._schema, self._vectors)

    @cached_property
    def _schema_features(self) -> SchemaFeatures:
        return extract_schema_features(self._schema, self._linker.item_vectors)

    @cached_property
    def _weights(self) -> dict[str, float]:
        return read_weights(self._model_directory / CALIBRATION_FILE)

    def parse_question(self, question: Question, evaluator: Evaluator) -> list[ParsedCandidate]:
        """One candidate for each distinct, non-empty result, most confident first. None for yes/no and "why"."""
        candidates = self.generate_candidates(question, evaluator)
        scored = (replace(entry, confidence=compute_confidence(self._weights, entry.features)) for entry in candidates)
        return sorted(scored, key=lambda candidate: -candidate.confidence)

    def generate_candidates(self, question: Question, evaluator: Evaluator) -> list[ParsedCandidate]:
        """As `parse_question`, but in the network's order and without confidences."""
        if not 0 < len(question.tokens) <= MAX_TOKEN_COUNT or question.answer_type == "boolean":
            return []
        if question.words[0] == "why":
            return []
        linked = self._linker.link_tokens(question)
        symbol_table, encoding = self._encode_question(linked)
        hypotheses, unknown_probability = search_beam(load_parser_model(self._model_directory), encoding)
        candidates: list[ParsedCandidate] = []
        for hypothesis in hypotheses:
            symbols = [symbol_table[symbol_id] for symbol_id in hypothesis.symbol_ids]
            for candidate in self._execute_symbols(linked, symbols, hypothesis.log_probability, evaluator):
                candidate.features.update(measure_usage(encoding, hypothesis, len(symbol_table)))
                candidates.append(candidate)
            if len(candidates) >= MAX_PLAN_COUNT:
                break
        return _merge_candidates(candidates, unknown_probability)

    def _encode_question(self, linked: LinkedTokens) -> tuple[list[Symbol], Encoding]:
        """Return the symbol for each output of the decoder, and the encoding."""
        model, schema, question = (
            load_parser_model(self._model_directory),
            self._schema_features,
            extract_question_features(linked),
        )
        # Selecting an item may also select two classes.
        max_item_count = min(MAX_ITEM_COUNT, NODE_COUNT - len(question.words) - 2)
        indices = select_items(schema, score_items(schema, question), max_item_count)
        encoding = model.encode_nodes(*build_network_input(schema, question, indices, model.vocabulary))
        symbol_table: list[Symbol] = [
            *KEYWORDS,
            *range(len(question.words)),
            *(self._schema.items[index] for index in indices),
        ]
        return symbol_table, encoding

    def _execute_symbols(
        self, linked: LinkedTokens, symbols: list[Symbol], log_probability: float, evaluator: Evaluator
    ) -> Iterator[ParsedCandidate]:
        try:
            sketches = resolve_joins(self._resolver, read_sketch(symbols))
        except SketchError:
            return
        join_scores = np.array([_score_joins(linked, sketch) for sketch in sketches])
        for sketch, join_score in zip(sketches, join_scores, strict=True):
            context = ExpansionContext(self._graph, self._schema, linked)
            try:
                plan, columns = expand_sketch(context, self._resolver, sketch)
                rows = evaluator.evaluate(plan)
            except SketchError, ResultTooLargeError:
                continue
            values = list(rows.columns.values())
            if not len(rows) or any(
                np.isnan(column).all() if is_computed(column) else (column < 0).all() for column in values
            ):
                continue
            alignments = tuple(align_sketch(context, symbols))
            is_zero = columns[0].aggregate == Keyword.COUNT and not values[0].any()
            features = measure_coverage(context, symbols, alignments)
            is_substitute = len(columns) == 1 and is_substitute_answer(context, features)
            if any(features.pop(name) for name in DISQUALIFYING_FEATURES) or is_substitute:
                continue
            features |= {"is_zero_count": float(is_zero), "log_symbol_count": math.log(len(symbols))}
            score = log_probability + float(join_score - np.logaddexp.reduce(join_scores))
            yield ParsedCandidate(plan, tuple(map(_format_column_name, columns)), rows, score, alignments, features)


def _score_joins(linked: LinkedTokens, sketch: Sketch) -> float:
    items = {item for column in sketch.list_columns() for step in column.path for item in (step.link, step.target)}
    return _MENTION_BONUS * merge_masks(align_item(linked, item) for item in items).bit_count()


def _format_column_name(column: Column) -> str:
    item, step = column.item, column.path[-1] if column.path else None
    name = item.name if not item.is_entity else step.link.name if step and not step.is_inverse else item.owner.name
    return f"{column.aggregate} of {name.lower()}" if column.aggregate else name.lower()


def _make_result_key(candidate: ParsedCandidate) -> object:
    """Equal for results that differ only in the order of their columns, or of their rows if they are unsorted."""
    columns = sorted(candidate.rows.columns.values(), key=lambda column: np.sort(column).tobytes())
    order = slice(None) if find_ordering(candidate.plan) else np.lexsort(columns)
    return tuple(column[order].tobytes() for column in columns)


def _merge_candidates(candidates: Sequence[ParsedCandidate], unknown_probability: float) -> list[ParsedCandidate]:
    """Keep the likeliest candidate for each result, and add the features that compare it with the others."""
    groups: dict[object, list[ParsedCandidate]] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.log_probability):
        groups.setdefault(_make_result_key(candidate), []).append(candidate)
    probabilities = [sum(math.exp(entry.log_probability) for entry in group) for group in groups.values()]
    merged = []
    for index, ((candidate, *_), probability) in enumerate(zip(groups.values(), probabilities, strict=True)):
        best_other = max([_MIN_PROBABILITY, *probabilities[:index], *probabilities[index + 1 :]])
        features = {
            "probability": probability,
            "margin": math.log(probability / best_other),
            "log_unknown_probability": math.log(unknown_probability + _MIN_PROBABILITY),
        }
        merged.append(replace(candidate, features=features | candidate.features))
    return merged

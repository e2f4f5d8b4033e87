"""Propose the parser's candidates, with derivation steps built from their alignments."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from localqa.analyze.analyzer import Analyzer
from localqa.analyze.question import Question, get_token_indices, merge_masks, split_into_spans
from localqa.analyze.tokenizer import tokenize
from localqa.execute.rows import is_computed
from localqa.expand.candidate import Candidate, DerivationStep, OutputColumn, StepKind
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.link.mentions import ClassMention, Mention
from localqa.link.relations import RelationMatch
from localqa.models.semantic import SemanticModel
from localqa.parse.alignment import Alignment, AlignmentKind, mask_content_tokens
from localqa.parse.parser import MAX_TOKEN_COUNT, ParsedCandidate, Parser
from localqa.parse.schema_reader import read_schema
from localqa.parse.sketch import Keyword
from localqa.store.arrays import NO_NODES, unique_sorted
from localqa.store.classes import Classes
from localqa.store.graph import Graph
from localqa.store.schema import NameKind

MAX_PROPOSAL_COUNT = 3
MIN_CONFIDENCE = 0.4  # most candidates below this answer a question that the graph has no answer to
MAX_SYNONYM_DISTANCE = 0.55  # past this, reading the focus as an item is a guess
_OPERATOR_STEPS: dict[str, StepKind] = {
    Keyword.COUNT: StepKind.COUNT,
    **dict.fromkeys((Keyword.SUM, Keyword.AVERAGE, Keyword.MIN, Keyword.MAX), StepKind.AGGREGATE),
    **dict.fromkeys((Keyword.ASC, Keyword.DESC), StepKind.TOP_K),
    **dict.fromkeys((Keyword.EXCEPT, Keyword.NOT_EQUAL, Keyword.LACKS, Keyword.FALSE), StepKind.NEGATION),
    Keyword.INTERSECT: StepKind.INTERSECTION,
    Keyword.GROUP: StepKind.TABLE,
}


class ParserGenerator:
    def __init__(self, graph: Graph, classes: Classes, vectors: SemanticModel, analyzer: Analyzer) -> None:
        self._graph, self._classes, self._vectors, self._analyzer = graph, classes, vectors, analyzer

    @cached_property
    def _parser(self) -> Parser | None:
        schema = read_schema(self._graph, self._classes)
        return Parser(self._graph, schema, self._vectors) if schema and not schema.has_ambiguous_classes else None

    def generate_proposals(self, state: SearchState) -> Iterator[Proposal]:
        # The network has no input for a phrase that the caller bound to entities.
        if any(mention.form == "bound" for mention in state.links.entity_mentions) or not self._parser:
            return
        if len(tokens := tokenize(state.question.text)) > MAX_TOKEN_COUNT:
            return
        # It was trained on whole texts, in which a second sentence often names more columns.
        question = self._analyzer.analyze(state.question.text, tokens)
        for rank, parsed in enumerate(self._parser.parse_question(question, state.evaluator)[:MAX_PROPOSAL_COUNT]):
            if parsed.confidence >= MIN_CONFIDENCE:
                yield Proposal(_build_candidate(state, question, parsed), parsed.confidence, "parser", rank)


def _build_candidate(state: SearchState, question: Question, parsed: ParsedCandidate) -> Candidate:
    """`question` is the one that was parsed. The candidate's masks are over the tokens of `state.question`."""
    alignments = (
        entry._replace(mask=span_mask)
        for entry in parsed.alignments
        for span_mask in split_into_spans(_map_mask(question, state.question, entry.mask)) or [0]
    )
    steps = (DerivationStep(StepKind.PARSE, 0, 0), *(_build_step(state, entry) for entry in alignments))
    columns = list(parsed.rows.columns.values())
    is_scalar = len(columns) == len(parsed.rows) == 1 and is_computed(columns[0])
    return Candidate(
        plan=parsed.plan,
        nodes=next((unique_sorted(column[column >= 0]) for column in columns if not is_computed(column)), NO_NODES),
        steps=steps,
        step_plans=(parsed.plan,) * len(steps),
        covered_mask=merge_masks(step.mask for step in steps),
        search_score=parsed.log_probability,
        topic_mask=next((step.mask for step in steps if step.mention), 0),
        head_mask=steps[1].mask,
        value=f"{columns[0][0]:.15g}" if is_scalar else None,
        columns=tuple(map(OutputColumn, parsed.rows.columns, parsed.column_names, strict=True)) if columns[1:] else (),
        notes=tuple(_describe_guesses(state, question, parsed, steps)),
    )


def _describe_guesses(
    state: SearchState, question: Question, parsed: ParsedCandidate, steps: Sequence[DerivationStep]
) -> Iterator[str]:
    """A note on the words that the plan ignores, and one on a focus that only resembles an item."""
    covered_mask = merge_masks(entry.mask for entry in parsed.alignments)
    if parsed.features["unknown_words"] and (mask := mask_content_tokens(question) & ~covered_mask):
        words = (question.quote(1 << index) for index in get_token_indices(mask))
        yield f"No part of the query stands for “{'”, “'.join(words)}”."
    if parsed.features["synonym_focus"] > MAX_SYNONYM_DISTANCE:
        graph = state.graph
        for step in steps:
            if (mask := step.mask & state.question.focus_mask) and step.has_relation:
                yield f"Read “{state.question.quote(mask)}” as {graph.get_property(step.relation_id).names[0]}."
                return
            if mask and step.class_mention:
                yield f"Read “{state.question.quote(mask)}” as {graph.get_name(step.class_mention.rdf_class.node)}."
                return


def _map_mask(source: Question, target: Question, mask: int) -> int:
    """The tokens of `target` that start at the same characters as the tokens `mask` of `source`."""
    starts = {source.tokens[index].start for index in get_token_indices(mask)}
    return merge_masks(1 << index for index, token in enumerate(target.tokens) if token.start in starts)


def _build_step(state: SearchState, alignment: Alignment) -> DerivationStep:
    graph, mask = state.graph, alignment.mask
    if alignment.kind == AlignmentKind.OPERATOR:
        return DerivationStep(_OPERATOR_STEPS.get(alignment.name, StepKind.COMPARISON), mask, 0)
    if alignment.kind == AlignmentKind.VALUE:
        if not alignment.nodes:
            return DerivationStep(StepKind.COMPARISON, mask, 0)
        mention = Mention(mask, np.array(sorted(alignment.nodes), np.int32), NameKind.LABEL, 1.0)
        return DerivationStep(StepKind.VALUE, mask, 0, mention=mention)
    if relation_ids := graph.get_relation_ids(alignment.name):
        return DerivationStep(StepKind.JOIN, mask, 0, relation_ids[0], RelationMatch(mask, float(bool(mask))))
    if (node := graph.find_node(alignment.name)) is not None:
        class_mention = ClassMention(mask, state.classes.get_class(node), 1.0)
        return DerivationStep(StepKind.CLASS_SCAN, mask, 0, class_mention=class_mention)
    # A label, or a class of untyped nodes. That is named after relations, which passing through it does not follow.
    return DerivationStep(StepKind.PARSE, mask if alignment.kind == AlignmentKind.ITEM else 0, 0)

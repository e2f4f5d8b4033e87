"""Link answers given as text to graph nodes, and find one- and two-hop routes to them."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from localqa.analyze.numerals import CARDINALS
from localqa.analyze.rules import RULES
from localqa.answers.keys import make_gold_keys, make_matching_keys
from localqa.browse import Route
from localqa.expand.state import SearchState
from localqa.link.mentions import Mention
from localqa.question_files import Row
from localqa.store.arrays import Array
from localqa.store.graph import Graph, make_singleton_array
from localqa.store.schema import Kind, NameKind
from localqa.store.spelling import make_name_key
from localqa.text.spans import MAX_SPAN_LENGTH, SpanType, find_typed_ranges

MAX_ENTITY_COUNT, MAX_HOMONYM_COUNT = 4, 8
MAX_FIRST_HOP_DEGREE, MAX_SECOND_HOP_DEGREE, MAX_INTERMEDIATE_COUNT = 1000, 30, 200
_FORMAL_RELATIONS = frozenset(RULES["formal"]["relations"])
_PLAIN_ALTERNATIVE = re.compile(r"[\w .,'-]+")


class ExpectedAnswers:
    """A row's answers: names, values, IRIs or whole sentences, or a pattern."""

    def __init__(self, graph: Graph, row: Row) -> None:
        self._graph, self._question = graph, make_name_key(row["question"])
        answers = row.get("answers") or row.get("world_answers")
        self.texts: list[str] = [text.strip("<>") for text in answers] if isinstance(answers, list) else []
        self._pattern = row.get("answer_regex")
        self._phrases = [phrase for text in self.texts for phrase in self._extract_phrases(text)]
        self._keys = make_gold_keys(self._phrases)

    def _extract_phrases(self, text: str) -> list[str]:
        """Return `text` and, if it names no node, its typed spans: it may be a sentence that contains the answer."""
        if "://" in text or len(self._find_named_nodes(text)):
            return [text]
        parts = [text[start:end] for span_type, start, end in find_typed_ranges(text) if span_type != SpanType.QUOTED]
        return [text, *(part.replace(",", "") for part in parts if make_name_key(part) not in self._question)]

    def _find_named_nodes(self, text: str) -> Array:
        if (node := self._graph.find_node(text)) is not None:
            return make_singleton_array(node)
        nodes, kinds = self._graph.names.lookup(make_name_key(text)) or (make_singleton_array(0)[:0],) * 2
        named: Array = nodes[kinds < NameKind.VALUE][:MAX_HOMONYM_COUNT]
        return named

    @cached_property
    def homonyms(self) -> list[list[int]]:
        """The nodes that have each name among the answers."""
        choices = re.sub(r"\\s[*+]?", " ", self._pattern or "").replace("\\b", "").replace("\\", "").split("|")
        names = self._phrases + [choice for choice in choices if _PLAIN_ALTERNATIVE.fullmatch(choice)]
        names = [name for name in names if name.lower() not in CARDINALS]
        return [
            nodes for name in names if any(map(str.isalpha, name)) and (nodes := self._find_named_nodes(name).tolist())
        ]

    @cached_property
    def _nodes(self) -> set[int]:
        return {node for nodes in self.homonyms for node in nodes}

    def is_answer(self, node: int) -> bool:
        graph = self._graph
        if self._pattern:
            name = graph.get_name(node).split(" (")[0].split(", ")[0]
            match = re.search(self._pattern, name, re.IGNORECASE) if len(name) <= MAX_SPAN_LENGTH else None
            # Accept a surname or a year, but not one place name inside another.
            is_value = graph.get_kind(node) >= Kind.TEXT
            return bool(match and (is_value or match.end() == len(name) or 2 * len(match[0]) > len(name)))
        return node in self._nodes or not self._keys.isdisjoint(
            make_matching_keys(graph.get_value(node), graph.labels[node])
        )

    def find_in_sentence(self, sentence: str) -> tuple[int, int] | None:
        """Return the character range of an answer in `sentence`, or None."""
        match = self._answer_regex.search(sentence) if self._answer_regex else None
        return match.span() if match and match[0] else None

    @cached_property
    def _answer_regex(self) -> re.Pattern[str] | None:
        names = {self._graph.get_name(nodes[0]).split(" (")[0] for nodes in self.homonyms}
        phrases = sorted({*self._phrases, *names} - {""}, key=lambda phrase: (-len(phrase), phrase))
        pattern = self._pattern or (phrases and rf"(?<!\w)(?:{'|'.join(map(re.escape, phrases))})(?!\w)")
        return re.compile(pattern, re.IGNORECASE) if pattern else None


def select_question_entities(state: SearchState, expected: ExpectedAnswers) -> list[Mention]:
    """Return the best mention of each name in the question and its homonyms, except aliases of the answer."""
    selected: list[Mention] = []
    for mention in state.links.entity_mentions:
        if mention.kind == NameKind.ALIAS and expected.is_answer(mention.node):
            continue
        is_disjoint = all(mention.mask == other.mask or not mention.mask & other.mask for other in selected)
        if (
            len(mention.nodes) == 1
            and is_disjoint
            and (not selected or (mention.mention_score > 0.85 and mention.lexical > 0.8))
        ):
            selected.append(mention)
    return selected[:MAX_ENTITY_COUNT]


def find_routes(graph: Graph, start: int, expected: ExpectedAnswers, length: int) -> Iterator[Route]:
    """Yield routes of `length` 1 or 2 from `start` to an expected answer, skipping formal relations."""
    first_hops = _list_edges(graph, make_singleton_array(start), MAX_FIRST_HOP_DEGREE)
    if length == 1:
        yield from ((step,) for step in first_hops if step[2] != start and expected.is_answer(step[2]))
        return
    incoming_hops = {
        step[2]: step for step in first_hops[::-1] if graph.kinds[step[2]] < Kind.TEXT and step[2] != start
    }
    intermediates = np.array(
        sorted(incoming_hops, key=lambda node: graph.popularity[node])[-MAX_INTERMEDIATE_COUNT:], np.int32
    )
    second_hops = _list_edges(graph, intermediates, MAX_SECOND_HOP_DEGREE)
    answers = {node for node in {step[2] for step in second_hops} if node != start and expected.is_answer(node)}
    yield from ((incoming_hops[step[0]], step) for step in second_hops if step[2] in answers and step[2] != step[0])


def _list_edges(graph: Graph, nodes: Array, max_degree: int) -> list[tuple[int, int, int]]:
    adjacency_lists, subject_indices = graph.edges.get_lists(nodes)
    relation_ids = graph.edges.get_relation_ids(adjacency_lists)
    formal = [
        relation_id
        for relation_id in np.unique(relation_ids).tolist()
        if graph.get_property(relation_id).names[0].lower() in _FORMAL_RELATIONS
    ]
    mask = (graph.edges.get_sizes(adjacency_lists) <= max_degree) & ~np.isin(relation_ids, formal)
    targets, list_indices = graph.edges.read_lists(adjacency_lists[mask])
    return list(
        zip(
            nodes[subject_indices[mask][list_indices]].tolist(),
            relation_ids[mask][list_indices].tolist(),
            targets.tolist(),
            strict=True,
        )
    )

"""Score the entity candidates of all spans jointly, by the four signals of CLOCQ, and select the best."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import lru_cache
from operator import attrgetter

import numpy as np

from localqa.analyze.question import Question, get_first_index, get_token_indices, make_mask
from localqa.analyze.rules import stem
from localqa.configuration import CONFIG
from localqa.link.mentions import Mention
from localqa.link.relations import RelationMatcher
from localqa.link.spans import Hit
from localqa.store.arrays import NO_NODES, Array, isin_sorted
from localqa.store.graph import Graph
from localqa.store.schema import Kind, NameKind
from localqa.store.spelling import split_words

_CONFIG = CONFIG.link
_NAME_KINDS = tuple(NameKind)  # indexing is faster than calling the enum
_DESCRIPTION_LENGTH = 100  # characters that are compared with the question
_get_mention_fields = attrgetter(*(item.name for item in fields(Mention)))


@dataclass(slots=True, eq=False)
class EntityCandidate:
    """The mutable builder of a `Mention`. Most candidates are discarded, and frozen objects are slow to create."""

    mask: int
    nodes: Array
    kind: NameKind
    lexical: float
    form: str
    popularity: float
    rank: int = 0
    prior: float = 1.0
    mention_score: float = 0.0
    connectivity: float = 0.0
    relevance: float = 0.0
    coherence: float = 0.0
    description_mask: int = 0
    is_nested: bool = False
    score: float = 0.0
    homonyms: Array = field(default_factory=lambda: NO_NODES)
    key: str = ""  # the name key of its span, if that is its label
    is_connected: bool = False  # a homonym that another span singles out, which no limit discards

    def to_mention(self, homonyms: Array) -> Mention:
        self.homonyms = homonyms
        return Mention(*_get_mention_fields(self))


def make_candidates(graph: Graph, hits: list[Hit], name_scores: list[float]) -> list[EntityCandidate]:
    """One candidate for each span and node of `hits`. `name_scores` has one score for each token."""
    full_name_masks = {hit.mask for hit in hits if hit.form != "typo" and hit.lexical.max() > _CONFIG.max_partial_score}
    candidates = []
    for mask, span_candidates in _group_by_span(graph, hits).items():
        mention_score = sum(name_scores[index] for index in get_token_indices(mask))
        is_nested = any(other != mask and other & mask == mask for other in full_name_masks)
        for candidate in span_candidates:
            candidate.mention_score, candidate.is_nested = mention_score + (candidate.form == "bound"), is_nested
        _assign_priors(span_candidates)
        candidates += span_candidates
    return candidates


def _group_by_span(graph: Graph, hits: list[Hit]) -> dict[int, list[EntityCandidate]]:
    """The best match of each node in each span. A taught alias replaces the span's other candidates."""
    spans: dict[int, dict[int, EntityCandidate]] = defaultdict(dict)
    for hit in sorted(hits, key=lambda hit: hit.form == "bound"):
        by_node = spans[hit.mask]
        if hit.form == "bound":
            by_node.clear()
        nodes = hit.nodes[: _CONFIG.max_candidates_per_span]
        columns = (nodes.tolist(), hit.kinds.tolist(), hit.lexical.tolist(), graph.popularity[nodes].tolist())
        for row, (node, kind, lexical, popularity) in enumerate(zip(*columns, strict=False)):
            if node not in by_node or by_node[node].lexical < lexical:
                by_node[node] = EntityCandidate(
                    hit.mask,
                    nodes[row : row + 1],
                    _NAME_KINDS[kind],
                    lexical,
                    hit.form,
                    popularity,
                    key=hit.key if kind <= NameKind.SHORTENED else "",
                    is_connected=row < hit.connected_count,
                )
    return {mask: list(by_node.values()) for mask, by_node in spans.items()}


def _assign_priors(candidates: list[EntityCandidate]) -> None:
    weights = {
        candidate: math.exp(candidate.popularity) * candidate.lexical**_CONFIG.prior_lexical_exponent
        for candidate in candidates
    }
    total = sum(weights.values())
    for rank, candidate in enumerate(sorted(weights, key=weights.__getitem__, reverse=True)):
        candidate.rank, candidate.prior = rank, weights[candidate] / total


def _compute_local_score(candidate: EntityCandidate) -> float:
    """The lexical signal plus popularity, scaled by how much the span looks like a name."""
    score = (
        _CONFIG.lexical_weight * candidate.lexical
        + _CONFIG.popularity_weight * min(candidate.popularity, _CONFIG.max_scored_popularity)
        + _CONFIG.prior_weight * candidate.prior
    )
    mention_score = min(candidate.mention_score, _CONFIG.max_mention_score)
    score *= _CONFIG.base_span_factor + _CONFIG.mention_score_factor * mention_score
    return score * (_CONFIG.nested_factor if candidate.is_nested else 1)


def score_candidates(
    graph: Graph, question: Question, relations: RelationMatcher, candidates: list[EntityCandidate]
) -> list[EntityCandidate]:
    """The `candidates` with the best local scores, with their signals and their `score` assigned."""
    if not candidates:
        return []
    candidates = _take_best(candidates, _compute_local_score, _CONFIG.max_candidate_count)
    edges, nodes = graph.edges, np.array([candidate.nodes[0] for candidate in candidates], np.int32)
    list_ids, rows = edges.get_lists(nodes)
    relation_ids = edges.get_relation_ids(list_ids)
    is_short = edges.get_sizes(list_ids) <= _CONFIG.max_neighbours_per_relation
    neighbours, list_indices = edges.read_lists(list_ids[is_short])
    connectivities = _compute_connectivity(graph, candidates, nodes, neighbours, rows[is_short][list_indices])
    relation_scores = _CONFIG.lexical_relevance_weight * relations.max_lexical_scores[relation_ids] + (
        _CONFIG.semantic_relevance_weight * relations.get_semantic_scores(candidates[0].mask)[relation_ids]
    )
    max_scores = np.full(len(nodes), -np.inf, relation_scores.dtype)
    np.maximum.at(max_scores, rows, relation_scores)
    stem_masks = defaultdict[str, int](int)
    for index, token in enumerate(question.tokens):
        stem_masks[stem(token.word)] |= (token.weight == 1) << index
    for row, (candidate, node, max_score) in enumerate(
        zip(candidates, nodes.tolist(), max_scores.tolist(), strict=True)
    ):
        is_isolated = max_score == -math.inf
        candidate.relevance = 0.0 if is_isolated else max_score
        candidate.connectivity = connectivities[row]
        for word_stem in _get_stems(f"{graph.labels[node]} {graph.descriptions[node][:_DESCRIPTION_LENGTH]}"):
            candidate.description_mask |= stem_masks.get(word_stem, 0) & ~candidate.mask
        candidate.description_mask |= _find_initials(question, candidate.mask, graph.labels[node])
        candidate.coherence = min(1.0, candidate.description_mask.bit_count() / 2)
        candidate.score = _combine_signals(candidate) - _CONFIG.isolated_node_penalty * is_isolated
    return candidates


@lru_cache(8192)
def _get_stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, split_words(text)))


def _combine_signals(candidate: EntityCandidate) -> float:
    context_score = (
        _CONFIG.connectivity_weight * candidate.connectivity
        + _CONFIG.relevance_weight * candidate.relevance
        + _CONFIG.coherence_weight * candidate.coherence
    )
    return _compute_local_score(candidate) + context_score * min(1.0, candidate.mention_score)


def _compute_connectivity(
    graph: Graph, candidates: list[EntityCandidate], nodes: Array, neighbours: Array, source_rows: Array
) -> list[float]:
    """1 for a candidate one hop from a candidate of another span and less for two, times that one's likelihood.

    `source_rows` gives, for each of `neighbours`, the index of its source in `nodes`.
    """
    closeness = np.zeros((len(nodes), len(nodes)), np.float32)
    is_specific = (graph.popularity[neighbours] < _CONFIG.hub_popularity) & (graph.kinds[neighbours] == Kind.ENTITY)
    distinct_neighbours, neighbour_columns = np.unique(neighbours[is_specific], return_inverse=True)
    adjacency = np.zeros((len(nodes), len(distinct_neighbours)), np.float32)
    adjacency[source_rows[is_specific], neighbour_columns] = 1
    closeness[adjacency @ adjacency.T > 0] = _CONFIG.two_hop_connectivity
    is_candidate = isin_sorted(neighbours, np.sort(nodes))
    edge_indices, targets = (neighbours[is_candidate, None] == nodes).nonzero()
    sources = source_rows[is_candidate][edge_indices]
    closeness[sources, targets] = closeness[targets, sources] = 1
    masks = np.array([candidate.mask for candidate in candidates], np.uint64)
    likelihood = np.array([min(1.0, candidate.mention_score) * candidate.lexical for candidate in candidates])
    is_disjoint = (masks[:, None] & masks == 0) & (nodes[:, None] != nodes)
    connectivities: list[float] = (closeness * is_disjoint * likelihood).max(axis=1).tolist()
    return connectivities


def select_candidates(candidates: list[EntityCandidate]) -> list[EntityCandidate]:
    """The best `candidates` by score. The higher the entropy of a span's priors, the more it contributes."""
    spans = defaultdict(list)
    for candidate in candidates:
        spans[candidate.mask].append(candidate)
    selected = []
    for span_candidates in spans.values():
        entropy = -sum(candidate.prior * math.log2(candidate.prior) for candidate in span_candidates)
        is_name = span_candidates[0].mention_score >= _CONFIG.min_name_mention_score
        count = int(entropy) + 1 + is_name * _CONFIG.extra_candidates_per_name
        selected += _take_best(span_candidates, attrgetter("score"), count)
    return _take_best(selected, attrgetter("score"), _CONFIG.max_mention_count)


def _take_best(
    candidates: list[EntityCandidate], get_score: Callable[[EntityCandidate], float], count: int
) -> list[EntityCandidate]:
    """The `count` best `candidates` in descending order, followed by the remaining connected homonyms."""
    ranked = sorted(candidates, key=get_score, reverse=True)
    return ranked[:count] + [candidate for candidate in ranked[count:] if candidate.is_connected]


def _find_initials(question: Question, mask: int, label: str) -> int:
    """The initials before `mask`, if the first is that of `label`. A label often lacks the middle name."""
    start = end = get_first_index(mask)
    while start and len(question.words[start - 1]) == 1 and question.get_gap(start).startswith("."):
        start -= 1
    return make_mask(start, end) if start < end and label.lower().startswith(question.words[start]) else 0

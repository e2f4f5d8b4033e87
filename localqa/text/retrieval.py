"""Retrieve passages, and find the graph candidate that reaches each passage's subject."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.state import SearchState, get_top_indices
from localqa.logical_form.builders import follow
from localqa.store.arrays import Array, isin_sorted, unique_sorted
from localqa.text.index import MAX_SUBJECT_COUNT, PASSAGES, SENTENCES, TextIndex
from localqa.text.question import TextQuestion

MAX_MENTION_COUNT, MAX_NEIGHBOURHOOD_COUNT, MAX_CANDIDATE_COUNT = 6, 3, 4
MAX_SMALL_SET_SIZE = 3  # a hop with at most this many targets gets a search of its own
MIN_RELATIVE_HIT_SCORE = 0.6  # fraction of the best hit's score
MIN_RELATIVE_MENTION_SCORE = 0.35  # fraction of the best mention's score


class Neighbourhood(NamedTuple):
    """An entity's neighbours that have text, and the relation id to each."""

    start: Candidate
    nodes: Array
    relation_ids: Array


class PassageRetriever:
    def __init__(self, question: TextQuestion, index: TextIndex, graph_candidates: Sequence[Candidate]) -> None:
        self._question, self._index, self._state = question, index, question.state
        state = question.state
        mentions = [
            mention
            for mention in state.links.entity_mentions
            if len(mention.nodes) == 1 and mention.mention_score > 0.3
        ]
        mentions = [
            mention
            for mention in mentions[:MAX_MENTION_COUNT]
            if mention.score >= MIN_RELATIVE_MENTION_SCORE * mentions[0].score
        ]
        self._entity_candidates = [state.start_at_mention(mention) for mention in mentions]
        centres = [start for start in self._entity_candidates if start.origin and start.origin.mention_score > 0.6]
        self._neighbourhoods = [self._find_neighbourhood(start) for start in centres[:MAX_NEIGHBOURHOOD_COUNT]]
        sets = (
            candidate
            for candidate in graph_candidates[:MAX_CANDIDATE_COUNT]
            if candidate.path and not candidate.is_scalar
        )
        self._graph_candidates = [candidate for candidate in sets if len(candidate.nodes) <= MAX_SUBJECT_COUNT]

    def _find_neighbourhood(self, start: Candidate) -> Neighbourhood:
        edges = self._state.graph.edges
        adjacency_lists, _ = edges.get_lists(start.nodes)
        adjacency_lists = adjacency_lists[edges.get_sizes(adjacency_lists) <= MAX_SUBJECT_COUNT]
        nodes, list_indices = edges.read_lists(adjacency_lists)
        mask = isin_sorted(nodes, self._index.subjects) & (nodes != start.nodes[0])
        return Neighbourhood(start, nodes[mask], edges.get_relation_ids(adjacency_lists)[list_indices[mask]])

    def retrieve_passages(self) -> list[int]:
        index, terms = self._index, self._question.search_terms
        word_query, passage_numbers = index.build_word_query(terms), list[int]()
        related_nodes = [neighbourhood.nodes for neighbourhood in self._neighbourhoods] + [
            candidate.nodes for candidate in self._graph_candidates
        ]
        for nodes, limit in (
            ([candidate.nodes for candidate in self._entity_candidates], 4),
            (list(self._iter_likely_targets()), 3),
            (related_nodes, 4),
        ):
            if nodes and len(subjects := index.filter_nodes_with_text(unique_sorted(np.concatenate(nodes)))):
                passage_numbers += [
                    hit.number
                    for hit in index.search(index.filter_query(word_query, "subject", subjects.tolist()), limit)
                ]
        for level, limit in ((PASSAGES, 7), (SENTENCES, 4)):
            hits = index.search(word_query, limit, level)
            passage_numbers += [hit.number for hit in hits if hit.score >= MIN_RELATIVE_HIT_SCORE * hits[0].score]
        return list(dict.fromkeys(passage_numbers))

    def _iter_likely_targets(self) -> Iterator[Array]:
        """Yield the small node sets that the question's relations most likely reach."""
        yield from (
            candidate.nodes for candidate in self._graph_candidates if len(candidate.nodes) <= MAX_SMALL_SET_SIZE
        )
        for start, nodes, relation_ids in self._neighbourhoods[:2]:
            distinct_ids, counts = np.unique(relation_ids, return_counts=True)
            distinct_ids = distinct_ids[counts <= MAX_SMALL_SET_SIZE]
            yield from (
                nodes[relation_ids == distinct_ids[index]]
                for index in get_top_indices(score_relations(self._state, start, distinct_ids), 2)
            )

    def find_candidate_for(self, node: int) -> Candidate | None:
        """Return the candidate with the highest search score that has `node` among its values."""
        candidates = [
            candidate for candidate in (*self._entity_candidates, *self._graph_candidates) if node in candidate.nodes
        ]
        for start, nodes, relation_ids in self._neighbourhoods:
            candidates += [
                extend_by_relation(self._state, start, relation_id)
                for relation_id in relation_ids[nodes == node][:3].tolist()
            ]
        return max(candidates, key=lambda candidate: candidate.search_score, default=None)


def score_relations(state: SearchState, candidate: Candidate, relation_ids: Array) -> Array:
    """Score each of `relation_ids` against the question, given the topic of `candidate`."""
    scores: Array = (
        state.get_relation_scores(candidate.topic_mask)[relation_ids]
        + 0.8 * state.relations.max_lexical_scores[relation_ids]
    )
    return scores


def extend_by_relation(state: SearchState, candidate: Candidate, relation_id: int) -> Candidate:
    plan = follow(candidate.set_plan, (state.get_predicate(relation_id),))
    return state.extend(
        candidate, plan, state.make_relation_step(StepKind.HOP, candidate, relation_id), hops=(relation_id,)
    )

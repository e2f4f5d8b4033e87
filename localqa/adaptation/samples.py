"""Weak supervision: generate a question's candidates and label each with its F1 against the gold answers."""

from dataclasses import dataclass

import numpy as np

from localqa.adaptation.fitting import TrainingExample
from localqa.adaptation.gold import extract_gold_paths
from localqa.answers.keys import Gold, Key, make_gold_keys, make_matching_keys
from localqa.evaluation import MIN_CORRECT_F1
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.search import generate_candidates
from localqa.expand.state import SearchState
from localqa.question_files import Row
from localqa.rank.agreement import compute_overlaps
from localqa.rank.decision import extract_graph_confidence_features
from localqa.rank.features import FeatureExtractor
from localqa.store.arrays import Array
from localqa.store.graph import Graph
from localqa.store.relation_ids import get_property_index
from localqa.verify.verifier import verify_candidate

MAX_LABELLED_COUNT = 1000
# The target weight of a candidate with correct answers through a relation that the gold query does not use.
SPURIOUS_WEIGHT = 0.05


@dataclass(frozen=True)
class Sample:
    row: Row
    features: Array
    f1: Array
    is_faithful: Array  # uses the gold query's relations, where these are known
    overlap: Array  # pairwise F1 between the candidates' answers
    drops_constraint: Array  # such a candidate is never the answer

    @property
    def is_answerable(self) -> bool:
        return self.row.get("answers") is not None

    @property
    def is_correct(self) -> Array:
        return self.f1 >= MIN_CORRECT_F1 if self.is_answerable else self.f1 > 0

    def make_ranking_example(self, weight: float = 1.0) -> TrainingExample | None:
        """Return None if no candidate is correct or all have the same F1."""
        best = self.f1.max()
        if not self.is_answerable or best < MIN_CORRECT_F1 or self.f1.min() == best:
            return None
        targets = np.where(self.f1 >= MIN_CORRECT_F1, (self.f1 / best) ** 12, 0) * np.where(
            self.is_faithful, 1, SPURIOUS_WEIGHT
        )
        return TrainingExample(
            self.features, targets, weight * (1 if (self.is_faithful & self.is_correct).any() else 0.3)
        )


def make_confidence_example(sample: Sample, scores: Array, weight: float = 1.0) -> TrainingExample | None:
    """Return None if the best candidate drops a constraint, since it is rejected whatever its confidence."""
    best = int(scores.argmax())
    features = extract_graph_confidence_features(sample.features, scores, sample.overlap)
    return (
        None
        if sample.drops_constraint[best]
        else TrainingExample(features[None], np.array([float(sample.is_correct[best])]), weight)
    )


class AnswerLabeller:
    def __init__(self, graph: Graph, gold: Gold) -> None:
        self._graph, self._gold_keys = graph, make_gold_keys(gold)
        self._by_label = any(isinstance(key, str) and "://" not in key for key in self._gold_keys)
        self._matches: dict[int, set[Key]] = {}

    def compute_f1(self, candidate: Candidate) -> float:
        if candidate.value is not None:
            matches = [self._gold_keys & make_matching_keys(candidate.value)]
        elif len(candidate.nodes) > 50 + 20 * len(self._gold_keys):
            return 0.0
        else:
            matches = [self.match_node(node) for node in candidate.nodes[:MAX_LABELLED_COUNT].tolist()]
        precision = sum(map(bool, matches)) / len(matches)
        recall = len(set[Key]().union(*matches)) / max(1, len(self._gold_keys))
        return 2 * precision * recall / (precision + recall) if precision else 0.0

    def match_node(self, node: int) -> set[Key]:
        if node not in self._matches:
            label = self._graph.labels[node] if self._by_label else ""
            self._matches[node] = self._gold_keys & make_matching_keys(self._graph.get_value(node), label)
        return self._matches[node]


def compute_candidate_f1(state: SearchState, candidates: list[Candidate], row: Row) -> Array:
    gold = row["answers"] if row.get("answers") is not None else row.get("world_answers")
    if gold is None:
        return np.zeros(len(candidates))
    labeller = AnswerLabeller(state.graph, gold)
    return np.array([labeller.compute_f1(candidate) for candidate in candidates])


def build_sample(state: SearchState, row: Row, candidates: list[Candidate] | None = None) -> Sample | None:
    candidates = generate_candidates(state) if candidates is None else candidates
    if not candidates:
        return None
    overlap = compute_overlaps(candidates)
    return Sample(
        row,
        FeatureExtractor(state).extract_features(candidates, overlap).astype(np.float16),
        compute_candidate_f1(state, candidates, row),
        compute_faithfulness(state, candidates, row),
        overlap.astype(np.float16),
        np.array([verify_candidate(state, candidate) is not None for candidate in candidates]),
    )


def compute_faithfulness(state: SearchState, candidates: list[Candidate], row: Row) -> Array:
    """Flag the candidates that use only the gold query's relations. A boolean or a small count can match by chance."""
    graph, keys = state.graph, state.relations.names.keys
    sparql = row.get("sparql") or ""
    iris = {iri for path in extract_gold_paths(sparql) for iri, _ in path.steps}
    gold_properties = {get_property_index(relation_id) for relation_id in graph.get_relation_ids(*iris)}
    gold_properties |= {
        other for property_index in gold_properties for other in graph.properties[property_index].inverses
    }
    gold_relation_keys = {keys[property_index] for property_index in gold_properties}

    def is_gold(relation_id: int) -> bool:
        iri = graph.get_property(relation_id).iri
        return (
            keys[get_property_index(relation_id)] in gold_relation_keys
            or f"{iri}>" in sparql
            or f":{iri.rsplit('/', 1)[-1]} " in sparql
        )

    relation_id_lists = (
        [
            step.relation_id
            for step in candidate.steps
            if step.has_relation and step.kind not in (StepKind.COMPOSITION, StepKind.CONTAINER)
        ]
        for candidate in candidates
    )
    return np.array([not sparql or all(map(is_gold, relation_ids)) for relation_ids in relation_id_lists])

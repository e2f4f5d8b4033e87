"""Features of a candidate's answers: whether they are of the kind that the question asks for."""

import math

from localqa.analyze.question import get_token_indices, merge_masks
from localqa.expand.candidate import Candidate, DerivationStep
from localqa.expand.state import SearchState
from localqa.logical_form.plans import Ask
from localqa.store.arrays import Array
from localqa.store.relation_ids import NO_RELATION
from localqa.store.schema import CoarseType, Kind

SAMPLE_SIZE = 12
_TYPES = (CoarseType.PERSON, CoarseType.PLACE, CoarseType.GROUP, CoarseType.WORK)
FEATURES = (
    *(f"{entry.name.lower()}_fraction" for entry in (*Kind, *_TYPES)), "typed_fraction", "popularity",
    "focus_similarity", "fits_expected_type", "log_count", "is_single", "includes_topic", "is_named_in_question",
    "focus_class_fraction", "contradicts_focus_class", "contradicts_unnamed_focus_class", "drops_conjunct",
)  # fmt: skip


class AnswerFeatures:
    def __init__(self, state: SearchState, word_vectors: Array) -> None:
        self._state, self._graph, self._word_vectors = state, state.graph, word_vectors
        focus_mask, words = state.question.focus_mask, state.question.words
        mentions = [entry for entry in state.links.class_mentions if entry.mask & focus_mask and entry.strength > 0.6]
        self._focus_classes = [
            entry for entry in mentions if entry.mask & 1 << focus_mask.bit_length() >> 1
        ] or mentions
        beside_and = merge_masks(0b101 << index - 1 for index, word in enumerate(words) if word == "and" and index)
        self._conjunct_mask = beside_and & state.relation_word_mask
        self._cache: dict[object, list[float]] = {}

    def describe(self, candidate: Candidate, moves: list[DerivationStep]) -> list[float]:
        nodes, origin = candidate.nodes, candidate.origin
        sample = nodes[:: len(nodes) // SAMPLE_SIZE + 1]
        if (key := (sample.tobytes(), moves[-1].relation_id if moves else NO_RELATION)) not in self._cache:
            self._cache[key] = self._describe_nodes(sample, key[1])
        entity, _, _, number, date, person, place, *_ = node_features = self._cache[key]
        fits = {
            "person": person,
            "place": place,
            "date": date,
            "number": max(number, candidate.is_scalar),
            "thing": entity,
        }
        return [
            *node_features,
            fits.get(self._state.question.answer_type, isinstance(candidate.plan, Ask)),
            math.log(len(nodes) + 1) / 3,
            len(nodes) == 1,
            bool(origin and origin.node in sample.tolist()),
            any(
                entry.node == sample[0] and entry.mention_score > 0.8
                for entry in self._state.get_free_mentions(candidate)
            ),
            *self._describe_focus_class(candidate, sample),
            bool(self._conjunct_mask & ~candidate.covered_mask),
        ]

    def _describe_focus_class(self, candidate: Candidate, sample: Array) -> list[float]:
        """Whether the answers are of the class that the question asks for, however its word was accounted for."""
        if not self._focus_classes or isinstance(candidate.plan, Ask):
            return [0, 0, 0]
        if (key := sample.tobytes()) not in self._cache:
            masks = (self._state.classes.mask_members(sample, entry.rdf_class) for entry in self._focus_classes)
            fraction = max(int(mask.sum()) for mask in masks) / len(sample)
            self._cache[key] = [float(fraction), float(fraction == 0 and bool(self._graph.coarse_types[sample].all()))]
        fraction, contradicts = self._cache[key]
        is_label = any(step.match.is_label and step.mask & self._focus_classes[0].mask for step in candidate.steps[-2:])
        return [fraction, contradicts, contradicts and not is_label]

    def _describe_nodes(self, sample: Array, relation_id: int) -> list[float]:
        """Untyped nodes take the types that `relation_id` usually leads to."""
        graph, count = self._graph, len(sample)
        kinds, typed = graph.kinds[sample].tolist(), [bits for bits in graph.coarse_types[sample].tolist() if bits]
        if typed:
            type_fractions = [sum(bits & coarse_type > 0 for bits in typed) / len(typed) for coarse_type in _TYPES]
        else:
            type_fractions = (
                [0.0] * 4 if relation_id == NO_RELATION else graph.relation_coarse_types[relation_id].tolist()[:4]
            )
        return [
            *(kinds.count(kind) / count for kind in Kind),
            *type_fractions,
            len(typed) / count,
            sum(graph.popularity[sample].tolist()) / count / 5,
            self._compute_focus_similarity(int(sample[count // 2])),
        ]

    def _compute_focus_similarity(self, node: int) -> float:
        """How like the focus noun the classes of `node` are."""
        if not (indices := get_token_indices(self._state.question.focus_mask)):
            return 0.0
        vectors = self._state.get_class_word_vectors(node)
        return float((vectors @ self._word_vectors[list(indices)].T).max()) if len(vectors) else 0.25

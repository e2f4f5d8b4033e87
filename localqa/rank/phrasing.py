"""Features of how well each step of a candidate fits its own part of the question.

"When was the channel that aired X founded?" is two questions: "the channel that aired $x" and "when was $x founded".
"""

from localqa.analyze.question import get_first_index, get_token_indices, make_mask, mask_between, merge_masks
from localqa.expand.candidate import MOVES, Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.store.arrays import Array
from localqa.store.relation_ids import invert_relation, to_direct
from localqa.store.spelling import split_words

WINDOW_BEFORE, WINDOW_AFTER = 4, 3  # the tokens around a name that tell its role
EMBEDDING_DIMENSION_COUNT = 12  # the leading dimensions of a word's vector
_STEP_FEATURES = ("exists", "question_fit", "window_fit", "direction_fit", "distance", "crosses_name", "role_fit")
_NO_STEP = [0.0] * len(_STEP_FEATURES)
FEATURES = (
    *(f"{step}_{name}" for step in ("first", "last", "weakest_join") for name in _STEP_FEATURES),
    *(f"uncovered_embedding_{index}" for index in range(EMBEDDING_DIMENSION_COUNT)),
)


class PhrasingFeatures:
    def __init__(self, state: SearchState, word_vectors: Array) -> None:
        self._state, self._token_count, self._word_vectors = state, len(state.question.tokens), word_vectors
        self._cache: dict[object, list[float]] = {}

    def describe(self, candidate: Candidate) -> list[float]:
        """The step from the topic, the last step onward from there, and the weakest step from another name."""
        first = last = _NO_STEP
        joins, source, done_mask = [], candidate.steps[0], 0
        for step in candidate.steps:
            is_move, has_moved = step.kind in MOVES, first is not _NO_STEP
            if step.kind in (StepKind.ENTITY, StepKind.OPERAND, StepKind.CLASS_SCAN):
                source = step
            elif step.kind == StepKind.JOIN or (is_move and source.kind == StepKind.ENTITY and has_moved and done_mask):
                joins.append(self._describe_step_from_name(source, step))
            elif is_move and not has_moved:
                first = self._describe_step_from_name(source, step)
            elif is_move:
                last = self._describe_later_step(done_mask, step)
            if step.has_relation:
                source = step
            done_mask |= step.mask & (self._state.content_token_mask | candidate.topic_mask)
        weakest_join = min(joins, key=lambda row: row[1] + row[2], default=_NO_STEP)
        return [*first, *last, *weakest_join, *self._embed_tokens(self._state.get_uncovered_content(candidate))]

    def _describe_step_from_name(self, source: DerivationStep, step: DerivationStep) -> list[float]:
        source_mask = source.mask or self._state.all_token_mask
        if (key := (source_mask, source.mention, step.relation_id, step.mask)) not in self._cache:
            window_mask = self._make_window(source_mask, WINDOW_BEFORE, WINDOW_AFTER)
            role_fit = self._compute_role_fit(source.mention.node, step.relation_id) if source.mention else 0.0
            self._cache[key] = [*self._compute_fit(source_mask, window_mask, step), role_fit]
        return self._cache[key]

    def _describe_later_step(self, done_mask: int, step: DerivationStep) -> list[float]:
        """The words of the previous steps stand for their answer."""
        if (key := (done_mask, step.relation_id, step.mask)) not in self._cache:
            span_mask = make_mask(get_first_index(done_mask), done_mask.bit_length()) if done_mask else 1
            source_mask = span_mask & ~step.mask or span_mask
            fit = self._compute_fit(source_mask, self._make_window(source_mask | step.mask, 1, 1), step)
            self._cache[key] = [*fit, bool(span_mask & step.mask & self._state.content_token_mask)]
        return self._cache[key]

    def _make_window(self, mask: int, before: int, after: int) -> int:
        return make_mask(max(0, get_first_index(mask) - before), min(mask.bit_length() + after, self._token_count))

    def _compute_fit(self, source_mask: int, window_mask: int, step: DerivationStep) -> list[float]:
        state, relation_id = self._state, to_direct(step.relation_id)
        vector, inverse_vector = (
            state.relations.names.vectors[entry] for entry in (relation_id, invert_relation(relation_id))
        )
        whole, window = (
            state.relations.encode_pattern(source_mask, mask) for mask in (state.all_token_mask, window_mask)
        )
        word_mask = step.mask & state.content_token_mask or step.mask
        between_mask = mask_between(word_mask, source_mask) if word_mask else 0
        other_names = merge_masks(mask for mask in state.name_masks if not mask & source_mask)
        return [
            1,
            2 * float(vector @ whole),
            2 * float(vector @ window),
            2 * float((vector - inverse_vector) @ window),
            min(state.get_weight(between_mask), 4) / 2,
            bool(between_mask & other_names),
        ]

    def _compute_role_fit(self, node: int, relation_id: int) -> float:
        """How like the relation's name the node's classes are: a film director is most likely a film's director."""
        model, classes = self._state.relations.names.model, self._state.get_class_word_vectors(node)
        label = split_words(self._state.graph.get_property(relation_id).names[0])
        return float((classes @ model.embed_words(label).T).max()) if len(classes) and label else 0.0

    def _embed_tokens(self, mask: int) -> list[float]:
        """What the uncovered words are about, since "famous" matters less than "wife"."""
        if mask not in self._cache:
            vectors = self._word_vectors[list(get_token_indices(mask)), :EMBEDDING_DIMENSION_COUNT]
            self._cache[mask] = (3 * vectors.sum(axis=0) / max(1, len(vectors)) ** 0.5).tolist()
        return self._cache[mask]

"""A candidate as the keys under which templates and lexical weights are stored."""

from collections.abc import Iterator
from itertools import pairwise

from localqa.analyze.question import get_token_indices, merge_masks
from localqa.analyze.rules import stem
from localqa.expand.candidate import Candidate
from localqa.expand.state import SearchState
from localqa.link.templates import STEP_SEPARATOR, make_pattern_key
from localqa.store.schema import CoarseType

_TYPE_NAMES = {
    CoarseType.PERSON: "person",
    CoarseType.PLACE: "place",
    CoarseType.WORK: "work",
    CoarseType.GROUP: "group",
}


def get_coarse_type_name(type_bits: int) -> str:
    return next((name for coarse_type, name in _TYPE_NAMES.items() if type_bits & coarse_type), "thing")


def get_path_key(state: SearchState, candidate: Candidate) -> str:
    return STEP_SEPARATOR.join(map(state.relations.names.get_key, candidate.path))


def get_typed_pattern_key(state: SearchState, candidate: Candidate) -> str:
    type_name = get_coarse_type_name(state.graph.get_coarse_type(candidate.origin.node) if candidate.origin else 0)
    return make_pattern_key(state.relations.get_question_pattern(candidate.topic_mask), type_name)


def get_lexical_feature_keys(state: SearchState, candidate: Candidate) -> Iterator[str]:
    """Pairs of a word and what the candidate does with it."""
    get_key, stems = state.relations.names.get_key, [stem(word) for word in state.question.words]
    mention_mask = merge_masks(step.mask for step in candidate.steps if step.mention)
    words = [stems[index] for index in get_token_indices(state.all_token_mask & ~mention_mask)]
    steps = [
        f"{step.kind} {get_key(step.relation_id)}" if step.has_relation else str(step.kind) for step in candidate.steps
    ]
    if candidate.origin:
        classes = state.graph.edges.follow(candidate.origin.nodes[:1], state.classes.type_relations)[:1].tolist()
        steps[0] += "".join(f" {state.graph.get_name(node)}" for node in classes)
    last = get_key(candidate.path[-1]) if candidate.path else steps[0]
    yield " ".join(steps)
    yield from (f"{first} > {second}" for first, second in pairwise(steps))
    yield from (f"{word} & {step}" for word in words for step in steps)
    yield from (f"{word} asks {last}" for word in (*words[:3], " ".join(words[:2]), words[-1] if words else ""))
    yield from (f"{stems[index]} left" for index in get_token_indices(state.all_token_mask & ~candidate.covered_mask))
    for step, key in zip(candidate.steps, steps, strict=True):
        yield from (f"{stems[index]} is {key}" for index in get_token_indices(step.mask) if not step.mention)

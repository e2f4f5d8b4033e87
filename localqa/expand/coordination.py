"""Steps for two coordinated relations of one entity: "the height and weight of X"."""

from collections.abc import Iterator

from localqa.analyze.question import make_mask
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.filters import add_class_filters
from localqa.expand.meaning import get_words
from localqa.expand.mediator_nodes import find_named_hops
from localqa.expand.state import SearchState
from localqa.logical_form.plans import Join, Union
from localqa.store.relation_ids import get_property_index, is_inverse

_BOTH_WORDS = get_words("words", "both")


def _asks_for_both(state: SearchState) -> bool:
    return bool(state.get_word_mask(_BOTH_WORDS)) and "or" not in state.question.words


def describes_one_subject(relation_ids: list[int]) -> bool:
    """ "Written and directed by X" are two conditions, whereas "X's father and mother" are two requests."""
    return len(set(relation_ids)) == len(relation_ids) == 2 and all(map(is_inverse, relation_ids))


def follow_coordinated_relations(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    for index, word in enumerate(state.question.words):
        if word not in ("and", "or", "well") or candidate.covered_mask >> index & 1:
            continue
        sides = (make_mask(index, len(state.question.tokens)), make_mask(0, index))
        firsts, seconds = (find_named_hops(state, candidate, candidate.set_plan, reserved) for reserved in sides)
        for first in firsts[:1]:
            others = [
                step
                for step in seconds
                if get_property_index(step.relation_id) != get_property_index(first.relation_id)
            ]
            for second in others[:1]:
                left, right = (state.follow(candidate.set_plan, (step.relation_id,)) for step in (first, second))
                if left and right:
                    marker = DerivationStep(StepKind.UNION, 0, 0.3)
                    united = state.extend(
                        candidate, Union(left, right), first, second, marker, hops=(first.relation_id,)
                    )
                    yield from (united, *add_class_filters(state, united))
                    is_conjunction = _asks_for_both(state) or (
                        word == "and" and describes_one_subject([first.relation_id, second.relation_id])
                    )
                    if is_conjunction and state.count_nodes(Join(left, right)):
                        marker = DerivationStep(StepKind.INTERSECTION, state.get_word_mask(_BOTH_WORDS), 0.5)
                        both = state.extend(
                            candidate, Join(left, right), first, second, marker, hops=(first.relation_id,)
                        )
                        yield from (both, *add_class_filters(state, both))

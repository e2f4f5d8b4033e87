"""The answer is of the type that was asked for."""

from localqa.analyze.question import get_first_index
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.state import SearchState
from localqa.store.relation_ids import to_forward
from localqa.store.schema import CoarseType, Kind
from localqa.verify.failure import Failure, FailureKind

MIN_CLASS_SIZE = 200  # in a smaller class, not being listed says little
SAMPLE_SIZE = 50


def check_answer_type(state: SearchState, candidate: Candidate) -> Failure | None:
    if mask := _find_contradicted_class(state, candidate):
        return Failure(FailureKind.WRONG_TYPE, mask)
    if (
        _is_not_a_person(state, candidate)
        or _is_date_for_place(state, candidate)
        or _returns_relation_objects(state, candidate)
        or _ignores_having(state, candidate)
    ):
        return Failure(FailureKind.WRONG_TYPE)
    return None


def _find_contradicted_class(state: SearchState, candidate: Candidate) -> int:
    """ "Which politicians" is not answered with people who are recorded as something else."""
    nodes, asked_mask = (
        candidate.nodes[:SAMPLE_SIZE],
        state.class_noun_mask & state.question.focus_mask & ~candidate.covered_mask,
    )
    mentions = [mention for mention in state.links.class_mentions if mention.mask & asked_mask]
    if not mentions or mentions[0].strength < 0.95 or mentions[0].rdf_class.size < MIN_CLASS_SIZE:
        return 0
    if any(state.classes.mask_members(nodes, mention.rdf_class).any() for mention in mentions):
        return 0
    is_recorded = len(state.graph.edges.find_any_lists(nodes, mentions[0].rdf_class.relation_ids)) >= len(nodes)
    return mentions[0].mask if is_recorded else 0


def _is_not_a_person(state: SearchState, candidate: Candidate) -> bool:
    """ "Who" is not answered with a number, nor with a company or a work unless a word names that relation."""
    if state.question.answer_type != "person" or candidate.is_scalar:
        return False
    types = state.graph.coarse_types[nodes := candidate.nodes[:SAMPLE_SIZE]]
    if (types & CoarseType.PERSON).any() or not types.all():
        return bool((state.graph.kinds[nodes] > Kind.TEXT).all())
    is_named = any(step.match.mask for step in candidate.steps)
    return not is_named and bool(
        state.get_uncovered_content(candidate) and types[0] & (CoarseType.GROUP | CoarseType.WORK)
    )


def _is_date_for_place(state: SearchState, candidate: Candidate) -> bool:
    """ "Where" is not answered with dates alone."""
    if state.question.answer_type != "place" or candidate.is_scalar or candidate.columns or not len(candidate.nodes):
        return False
    return bool((state.graph.kinds[candidate.nodes[:SAMPLE_SIZE]] == Kind.DATE).all())


def _ignores_having(state: SearchState, candidate: Candidate) -> bool:
    """ "Which rivers have a tributary?" ends in the relation that the answers must have."""
    trigger_mask, last_mask = state.question.get_trigger_mask("having"), 1 << len(state.question.tokens) - 1
    if (
        not trigger_mask << 1 & last_mask & state.relation_word_mask
        or state.name_masks
        or state.question.answer_type == "boolean"
    ):
        return False
    if candidate.has_step(StepKind.PARSE):
        return not candidate.covered_mask & last_mask  # it may name the class that the relation leads to
    return not any(step.kind == StepKind.JOIN and step.is_named and step.mask & last_mask for step in candidate.steps)


def _returns_relation_objects(state: SearchState, candidate: Candidate) -> bool:
    """ "Which people have an advisor" is not answered with advisors, nor with kinds of advisor."""
    origin, class_relations = candidate.origin, state.classes.type_relations + state.classes.subclass_relations
    if not origin or not candidate.path or any(to_forward(entry) not in class_relations for entry in candidate.path):
        return False
    trigger_mask = state.find_preceding_trigger("having", origin.mask, 0, 0)
    return bool(trigger_mask) and state.question.get_word(get_first_index(trigger_mask)) != "with"

"""A yes has its support, and a no has the facts that contradict the claim."""

from localqa.analyze.question import POSSESSIVE, get_first_index, merge_masks
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.logical_form.plans import Ask
from localqa.store.arrays import intersect_sorted
from localqa.store.relation_ids import invert_relation, is_inverse, to_forward
from localqa.store.schema import CoarseType, Kind
from localqa.verify.failure import Failure, FailureKind
from localqa.verify.relations import find_displaced_relation, find_exact_relations

MIN_RELATION_STRENGTH = 0.5
MIN_SEMANTIC_SCORE = 0.45
MIN_SUPPORTED_SCORE = 0.3
MAX_VALUES_PER_SUBJECT = 1.5  # on average; the recorded values of such a relation are likely to be all
MIN_CLASS_STRENGTH = 0.8
_COPULAS = frozenset({"is", "was", "are", "were", "isn", "wasn", "'s"})
_CLASS_STEPS = (StepKind.TYPE_FILTER, StepKind.CLASS_CHECK, StepKind.CLASS_SCAN, StepKind.APPOSITION)


def check_question_kind(state: SearchState, candidate: Candidate) -> Failure | None:
    is_claim = state.question.answer_type == "boolean"
    return Failure(FailureKind.WRONG_TYPE) if is_claim != isinstance(candidate.plan, Ask) else None


def check_counter_evidence(state: SearchState, candidate: Candidate) -> Failure | None:
    return (
        Failure(FailureKind.UNSUPPORTED_NO)
        if candidate.value == "false" and candidate.counter_evidence is None
        else None
    )


def check_claim_relations(state: SearchState, candidate: Candidate) -> Failure | None:
    """Facts of a relation that the question does not speak of say nothing for or against it."""
    if not isinstance(candidate.plan, Ask):
        return None
    steps = [step for step in candidate.steps if step.kind in (StepKind.HOP, StepKind.MEASURE, StepKind.RETURN_HOP)]
    vague = [step for step in steps if not _is_meant(state, candidate, step)]
    # "Is X French?" and "is X in Y?" name no relation, and one fact between the two bears them out.
    is_direct_fact = len(steps) == 1 and steps[0].kind == StepKind.HOP and not steps[0].mask & state.content_token_mask
    is_comparison_of_dates = any(entry.date_sign and entry.quantity for entry in state.question.comparisons)
    if (
        vague
        and not (is_direct_fact and not candidate.has_step(StepKind.EXISTS))
        and not (is_comparison_of_dates and len(steps) == 1 and candidate.value == "true")
    ):
        return Failure(FailureKind.UNLICENSED_HOP)
    is_loose = len(steps) > 1 and any(step.match.strength < MIN_RELATION_STRENGTH for step in steps)
    # Too few recorded facts say that a public dump is incomplete, not that there are no more.
    is_undercounted = candidate.has_step(StepKind.HAVING_COUNT) and not state.relations.names.is_small
    if candidate.value == "false" and (is_loose or is_undercounted):
        return Failure(FailureKind.UNSUPPORTED_NO)
    if vague and candidate.value == "false" and not _is_comparable(state, candidate):
        return Failure(FailureKind.UNSUPPORTED_NO)
    return None


def _is_meant(state: SearchState, candidate: Candidate, step: DerivationStep) -> bool:
    score = state.relations.get_semantic_scores(candidate.topic_mask)[step.relation_id]
    if (
        candidate.value == "true"
        and step.kind == StepKind.HOP
        and step.mask
        and not candidate.has_step(StepKind.EXISTS)
        and len(candidate.path) == 1
    ):
        return score >= MIN_SUPPORTED_SCORE or step.match.strength > 0  # the fact between the two bears the word out
    return step.match.strength >= MIN_RELATION_STRENGTH or bool(step.mask and score >= MIN_SEMANTIC_SCORE)


def _is_comparable(state: SearchState, candidate: Candidate) -> bool:
    """Whether the recorded values are of the same type as the claimed one."""
    return any(step.kind == StepKind.MEMBERSHIP and step.selectivity for step in candidate.steps)


def check_claim_displacement(state: SearchState, candidate: Candidate) -> Failure | None:
    mask = (
        find_displaced_relation(state, candidate)
        if candidate.value == "false" and candidate.has_step(StepKind.MEMBERSHIP)
        else 0
    )
    return Failure(FailureKind.WRONG_RELATION, mask) if mask else None


def check_claim_classes(state: SearchState, candidate: Candidate) -> Failure | None:
    """In "the capital of X", "X's father" and "have children", the noun is a relation and not a class."""
    if not isinstance(candidate.plan, Ask):
        return None
    question, mention_mask = state.question, merge_masks(step.mask for step in candidate.steps if step.mention)
    relation_mask = merge_masks(match.mask for _, match in find_exact_relations(state, mention_mask))
    for step in candidate.steps:
        if step.kind not in _CLASS_STEPS or not step.class_mention:
            continue
        start, end = get_first_index(step.mask), step.mask.bit_length()
        is_role = (question.get_word(start - 1), question.get_word(end)) == ("the", "of") or question.get_word(
            start - 1
        ) == POSSESSIVE
        if is_role and step.mask & relation_mask:
            return Failure(FailureKind.WRONG_RELATION, step.mask)
        is_tested = step.kind in (StepKind.TYPE_FILTER, StepKind.CLASS_SCAN) and not candidate.path
        if is_tested and candidate.value == "false" and not _is_predicative(state, step):
            return Failure(FailureKind.UNSUPPORTED_NO, step.mask)
    return None


def _is_predicative(state: SearchState, step: DerivationStep) -> bool:
    """ "Is X a painter", as opposed to "is X dead" or "does X play the violin"."""
    words = state.question.words[: get_first_index(step.mask)]
    has_article = not {"a", "an"}.isdisjoint(words[-3:]) or bool(step.mask & state.class_noun_mask)
    is_sure = step.class_mention and step.class_mention.strength >= MIN_CLASS_STRENGTH
    return bool(is_sure) and has_article and not _COPULAS.isdisjoint(words) and {"have", "has", "had"}.isdisjoint(words)


def check_claimed_value(state: SearchState, candidate: Candidate) -> Failure | None:
    """Recorded values contradict a claimed one only if it could be a value of the relation that the words name."""
    hops = [step for step in candidate.steps if step.kind == StepKind.HOP]
    claimed = [step.mention for step in candidate.steps[1:] if step.mention]
    if candidate.value != "false" or not candidate.has_step(StepKind.MEMBERSHIP) or not hops or not claimed:
        return None
    graph, hop, node = state.graph, hops[-1], claimed[-1].node
    mention_mask = merge_masks(step.mask for step in candidate.steps if step.mention)
    labelled = (
        entry for entry, match in find_exact_relations(state, mention_mask) if match.is_label and match.mask & hop.mask
    )
    # "Designed" is only an alias of "notable work", and names "designed by".
    is_own_fact = not is_inverse(hop.relation_id) and graph.get_property(
        hop.relation_id
    ).facts < MAX_VALUES_PER_SUBJECT * len(graph.edges.get_subjects(hop.relation_id))
    is_displaced = not (hop.match.is_label or is_own_fact) and any(
        entry != to_forward(hop.relation_id) for entry in labelled
    )
    if is_inverse(hop.relation_id) or is_displaced:
        return Failure(FailureKind.UNSUPPORTED_NO) if is_displaced else None
    values = candidate.nodes[:20]
    shared_types = graph.coarse_types[values] & graph.get_coarse_type(node) & CoarseType.TYPED - 1
    classes = [graph.edges.follow(nodes, state.classes.type_relations) for nodes in (values, claimed[-1].nodes)]
    concrete_type = graph.get_coarse_type(node) & (CoarseType.PERSON | CoarseType.PLACE)
    if concrete_type and not shared_types.any() and graph.coarse_types[values].all():
        return Failure(FailureKind.UNSUPPORTED_NO)
    is_plausible = (
        len(graph.edges.get_targets(node, invert_relation(hop.relation_id)))
        or graph.get_kind(node) >= Kind.TEXT
        or (
            hop.relation_id not in state.classes.type_relations
            and (shared_types.any() or len(intersect_sorted(*classes)))
        )
    )
    return None if is_plausible else Failure(FailureKind.UNSUPPORTED_NO)

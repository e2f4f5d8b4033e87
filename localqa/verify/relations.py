"""Every relation in the plan is the one that the question speaks of."""

from itertools import pairwise

from localqa.analyze.question import get_first_index, get_token_indices, mask_between, merge_masks
from localqa.analyze.rules import PREPOSITIONS, RULES
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState, get_top_indices, memoize_per_question
from localqa.link.relations import RelationMatch
from localqa.store import schema
from localqa.store.relation_ids import get_property_index, make_relation_id
from localqa.verify.failure import Failure, FailureKind

MIN_EXACT_STRENGTH = 0.92
MIN_VERB_STRENGTH = 0.85
MIN_MEASURE_STRENGTH = 0.45


@memoize_per_question
def find_exact_relations(state: SearchState, mention_mask: int) -> list[tuple[int, RelationMatch]]:
    """The relations of which the question, outside `mention_mask`, spells out a whole name."""
    scores = state.relations.max_lexical_scores[::2]
    relation_ids = (
        make_relation_id(index) for index in get_top_indices(scores, 8) if scores[index] >= MIN_EXACT_STRENGTH
    )
    usable_ids = (
        entry for entry in relation_ids if not state.graph.get_property(entry).iri.startswith(schema.RAW_NAMESPACES)
    )
    matches = ((entry, state.relations.match(entry, mention_mask, mention_mask or 1)) for entry in usable_ids)
    return [
        (entry, match)
        for entry, match in matches
        if match.strength >= MIN_EXACT_STRENGTH and _is_contiguous(state, match.mask)
    ]


def _is_contiguous(state: SearchState, mask: int) -> bool:
    return not ((1 << mask.bit_length()) - (mask & -mask)) & ~mask & state.content_token_mask


def find_displaced_relation(state: SearchState, candidate: Candidate) -> int:
    """The words that name one relation exactly, where the candidate reads them as a neighbouring one."""
    mention_mask = merge_masks(step.mask for step in candidate.steps if step.mention)
    steps, content_mask = [step for step in candidate.steps if step.has_relation], state.content_token_mask
    used_indices = {get_property_index(step.relation_id) for step in steps}
    used_indices |= {index for step in steps for index in state.graph.get_property(step.relation_id).inverses}
    for relation_id, match in find_exact_relations(state, mention_mask):
        mask = match.mask & content_mask
        overlapping = [step for step in steps if step.mask & mask and step.kind != StepKind.COMPOSITION]
        is_explained = any(step.match.strength > 0.8 and not mask & ~step.mask for step in overlapping)
        if overlapping and not is_explained and get_property_index(relation_id) not in used_indices:
            return mask
    return 0


def check_partial_relation(state: SearchState, candidate: Candidate) -> Failure | None:
    """ "GDP" is not "real GDP growth rate", whose other words the question lacks."""
    mask = find_displaced_relation(state, candidate)
    for step in (
        step for step in candidate.steps if step.kind == StepKind.HOP and step.mask & mask and len(candidate.path) == 1
    ):
        label_words = state.graph.get_property(step.relation_id).names[0].lower().split()
        if len(label_words) > 2 and state.question.get_word(get_first_index(mask)) in label_words and not step.is_named:
            return Failure(FailureKind.WRONG_RELATION, mask)
    return None


def check_skipped_relation(state: SearchState, candidate: Candidate) -> Failure | None:
    """ "Directed by X" is not read as another relation of X, for which the question has no word."""
    uncovered_mask, scores = state.get_uncovered_content(candidate), state.relations.max_lexical_scores
    for entity, hop in pairwise(candidate.steps):
        if not entity.mention or hop.mask or hop.kind not in (StepKind.HOP, StepKind.JOIN):
            continue
        # Only a passive verb surely has the entity as its subject.
        verb_mask = (state.get_word_mask({"by"}) & entity.mask >> 1) >> 1 & uncovered_mask
        for relation_id in get_top_indices(scores, 8) if verb_mask else ():
            match = state.relations.match(relation_id, entity.mask, entity.mask)
            is_named = match.mask & verb_mask and match.strength >= MIN_VERB_STRENGTH
            if is_named and state.follow(state.get_entities(entity.mention), (relation_id,)):
                return Failure(FailureKind.WRONG_RELATION, verb_mask)
    return None


def check_measures(state: SearchState, candidate: Candidate) -> Failure | None:
    """A quantity with a unit is not compared with a plain count, where the graph states units."""
    has_unit = any(
        entry.quantity and entry.quantity.unit and entry.mask & candidate.covered_mask
        for entry in state.question.comparisons
    )
    measures = [step for step in candidate.steps if step.kind == StepKind.MEASURE]
    if (
        has_unit
        and state.graph.has_statements
        and measures
        and not any(_may_have_unit(state, step) for step in measures)
    ):
        return Failure(FailureKind.WRONG_RELATION, state.operator_mask)
    return None


def check_dimension(state: SearchState, candidate: Candidate) -> Failure | None:
    """An adjective alone selects a value node only of its own dimension: "tallest" does not rank by a mass."""
    graph, tokens = state.graph, state.question.tokens
    hints = {word for index in get_token_indices(state.operator_mask) for word in tokens[index].hints.split()}
    measure_kind = StepKind.JOIN if candidate.has_step(StepKind.PARSE) else StepKind.MEASURE
    for step in candidate.steps:
        if (
            hints
            and step.kind in (StepKind.MEASURE, measure_kind)
            and not step.mask & state.content_token_mask & ~state.operator_mask
        ):
            entry = graph.get_property(step.relation_id)
            unit = graph.find_unit(entry.units[0]) if entry.units and entry.iri in graph.profile.derivations else None
            words = RULES["dimensions"].get(unit.dimension.split(":")[0], "").split() if unit else []
            if unit and not step.is_named and hints.isdisjoint([*words, *entry.names[0].split()]):
                return Failure(FailureKind.WRONG_RELATION, state.operator_mask)
    return None


def _may_have_unit(state: SearchState, step: DerivationStep) -> bool:
    return step.is_named or any(not unit.endswith("/Q199") for unit in state.graph.get_property(step.relation_id).units)


def count_unlicensed_hops(state: SearchState, candidate: Candidate) -> int:
    """The hops that no word, class noun or template asks for."""
    steps, count = candidate.steps, 0
    for index, step in enumerate(steps):
        is_typed = any(later.class_mention for later in steps[index + 1 : index + 3])
        if step.kind == StepKind.HOP and not step.mask and not is_typed:
            count += state.get_template_evidence(candidate.topic_mask).max_probabilities[step.relation_id] < 0.3
    return int(count)


def check_hops(state: SearchState, candidate: Candidate) -> Failure | None:
    """On a longer path, only the hop from an adjective or after a preposition goes without saying: "French dishes"."""
    origin, start = candidate.origin, get_first_index(candidate.topic_mask)
    is_adjunct = (
        not origin
        or origin.kind == schema.NameKind.DEMONYM
        or not PREPOSITIONS.isdisjoint(state.question.words[max(0, start - 2) : start])
    )
    is_unlicensed = len(candidate.path) > 1 and count_unlicensed_hops(state, candidate) > is_adjunct
    return Failure(FailureKind.UNLICENSED_HOP) if is_unlicensed else None


def check_subject_relation(state: SearchState, candidate: Candidate) -> Failure | None:
    """In "when did X win Y", the verb relates X to Y: neither can be attached by a fact that no word names."""
    steps = candidate.steps
    for index, step in enumerate(steps):
        if step.kind == StepKind.DISAMBIGUATION:
            between_mask = mask_between(step.mask, steps[0].mask) & state.content_token_mask
            if any(other.has_relation and other.mask & between_mask for other in steps):
                return Failure(FailureKind.UNLICENSED_HOP, step.mask)
        is_subject = step.mention and state.question.get_word(get_first_index(step.mask) - 1) in ("did", "does", "do")
        following = steps[index + 1] if index + 1 < len(steps) else step
        if (
            is_subject
            and following.kind in (StepKind.JOIN, StepKind.HOP)
            and not following.mask
            and len(candidate.path) > 1
        ):
            return Failure(FailureKind.UNLICENSED_HOP, step.mask)
    return None

"""Where candidates start: at a name, at the members of a class, or at everything that has a relation."""

from collections.abc import Iterator

from msgspec.structs import replace

from localqa.analyze.question import get_first_index, get_token_indices, mask_between
from localqa.configuration import CONFIG
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.joins import find_connecting_relations
from localqa.expand.limits import MAX_MEMBER_COUNT, MAX_NODE_COUNT
from localqa.expand.state import SearchState, get_top_indices
from localqa.link.mentions import ClassMention, Mention
from localqa.logical_form.builders import scan_subjects
from localqa.store.relation_ids import make_relation_id


def generate_seeds(state: SearchState) -> list[Candidate]:
    return [*_generate_entity_seeds(state), *_generate_class_seeds(state), *_generate_subject_seeds(state)]


def _add_score(seed: Candidate, delta: float) -> Candidate:
    step = seed.steps[0]._replace(score_delta=seed.search_score + delta)
    return replace(seed, steps=(step,), search_score=step.score_delta)


def _generate_entity_seeds(state: SearchState) -> Iterator[Candidate]:
    for mention in state.links.entity_mentions:
        if state.find_preceding_trigger("except", mention.mask, 0, 1):
            continue
        seed, start = state.start_at_mention(mention), get_first_index(mention.mask)
        is_operand = "than" in state.question.words[max(0, start - 2) : start]
        if is_operand or state.find_preceding_trigger("negation", mention.mask, 0, 4):
            seed = _add_score(seed, -CONFIG.search.operand_start_cost)
        yield seed
        if len(mention.nodes) == 1 and mention.mention_score > 0.5:
            yield from _add_disambiguation(state, seed, mention)


def _generate_class_seeds(state: SearchState) -> Iterator[Candidate]:
    question = state.question
    having_mask = question.get_trigger_mask("having")
    if question.orderings or having_mask:
        max_size = MAX_MEMBER_COUNT
    else:
        max_size = MAX_NODE_COUNT if question.comparisons or question.triggers else MAX_NODE_COUNT // 10
    # In "people have a place of birth", the class to start from comes before the trigger.
    for mention in sorted(state.links.class_mentions, key=lambda mention: mention.mask > having_mask > 0)[:4]:
        if mention.rdf_class.size <= max_size and not _has_wider_meaning(state, mention):
            # Where a name is given, the same candidates start from it.
            yield _add_score(state.start_at_class(mention), -0.1 * bool(state.links.entity_mentions))


def _has_wider_meaning(state: SearchState, mention: ClassMention) -> bool:
    """On their own, "writers" are all writers, though beside a name they may be screenwriters."""
    return any(
        other.is_stronger_than(mention) and other.rdf_class.size > mention.rdf_class.size
        for other in state.links.class_mentions
    )


def _generate_subject_seeds(state: SearchState) -> Iterator[Candidate]:
    """With nothing to start from, "the heaviest" is sought among all that have a mass."""
    lexical_scores, operators = state.relations.max_lexical_scores, state.operator_mask
    is_anchored = state.name_masks or any(
        mention.strength > 0.8 or mention.mask & state.question.focus_mask for mention in state.links.class_mentions
    )
    if is_anchored or not operators or len(state.graph.edges.keys) > MAX_NODE_COUNT or not len(lexical_scores):
        return
    for property_index in get_top_indices(lexical_scores[::2], 2):
        plan = scan_subjects(state.get_predicate(make_relation_id(property_index)))
        if len(nodes := state.evaluator.get_nodes(plan)):
            seed = Candidate.start(plan, nodes, DerivationStep(StepKind.CLASS_SCAN, 0, 0))
            yield replace(seed, topic_mask=operators, head_mask=operators)


def _add_disambiguation(state: SearchState, seed: Candidate, mention: Mention) -> Iterator[Candidate]:
    """Account for words beside a name that only say which homonym is meant: "the painter", "in Texas"."""

    def is_adjacent(mask: int, max_gap: int) -> bool:
        covered = seed.covered_mask
        gap = max(get_first_index(mask) - covered.bit_length(), get_first_index(covered) - mask.bit_length())
        between = {state.question.get_word(index) for index in get_token_indices(mask_between(mask, covered))}
        return 0 <= gap <= max_gap and not {"and", "or"} & between

    for class_mention in state.links.class_mentions:
        if is_adjacent(class_mention.mask, 1) and state.classes.mask_members(mention.nodes, class_mention.rdf_class)[0]:
            seed = seed.add_steps(state.make_class_step(StepKind.APPOSITION, class_mention))
    if len(seed.steps) > 1:
        yield (seed := replace(seed, topic_mask=seed.covered_mask, head_mask=seed.covered_mask))
    if state.question.answer_type == "boolean" or mention.connectivity <= 0.3:
        return
    for other in state.links.entity_mentions:
        if (
            is_adjacent(other.mask, 2)
            and other.mention_score > 0.4
            and find_connecting_relations(state, mention.nodes, other)
        ):
            step = state.make_mention_step(StepKind.DISAMBIGUATION, other)
            yield seed.add_steps(step._replace(score_delta=step.score_delta * 0.7))
            break

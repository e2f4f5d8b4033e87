"""Choose the relation that an operator measures nodes by: its number or date, or its number of facts."""

from collections.abc import Iterator

import numpy as np

from localqa.analyze.question import get_first_index, merge_masks
from localqa.configuration import CONFIG
from localqa.expand.candidate import Candidate, DerivationStep, StepKind, select_best_steps
from localqa.expand.limits import MAX_NODE_COUNT
from localqa.expand.state import SearchState, get_top_indices
from localqa.logical_form.builders import ANSWER, make_amount
from localqa.logical_form.plans import Amount, ClassScan, Plan
from localqa.store.relation_ids import mask_inverse
from localqa.store.schema import Kind

DIRECT_MEMBER_SAMPLE_SIZE = 1000


def find_amount(state: SearchState, plan: Plan, relation_id: int) -> Amount | None:
    """The amount of a relation in the commonest unit among the nodes of `plan`. None if none of them has one."""
    predicate, is_date = state.get_predicate(relation_id), state.graph.get_property(relation_id).kind == Kind.DATE
    column = state.evaluator.read_column(state.evaluator.evaluate(plan).columns[ANSWER], predicate, is_date)
    return make_amount(predicate, is_date, column.default_unit) if len(column.values) else None


def find_measures(
    state: SearchState, candidate: Candidate, trigger_mask: int, allow_numbers: bool, allow_dates: bool
) -> Iterator[tuple[DerivationStep, Amount]]:
    """The likeliest relations to measure by. The trigger's own words may name them: "tallest"."""
    plan, config = candidate.set_plan, CONFIG.search
    relation_ids, subject_counts, samples = state.summarize_relations(plan)
    kinds = state.graph.kinds[samples]
    for index in np.flatnonzero(kinds == Kind.TEXT).tolist():
        # One value such as "unknown" does not make a relation textual.
        kinds[index] = state.graph.get_property(int(relation_ids[index])).kind
    is_usable = (kinds == Kind.NUMBER) & allow_numbers | (kinds == Kind.DATE) & allow_dates
    if not (is_usable := is_usable & ~mask_inverse(relation_ids)).any():
        return
    relation_ids, fractions = relation_ids[is_usable], subject_counts[is_usable] / subject_counts.max()
    scores = (
        state.relations.max_lexical_scores[relation_ids] + state.get_relation_scores(candidate.topic_mask)[relation_ids]
    )
    steps, reserved_mask = [], _get_projected_focus(state, trigger_mask)
    for index in get_top_indices(scores + 0.3 * fractions, config.measure_count + 3):
        step = state.make_relation_step(
            StepKind.MEASURE, candidate, int(relation_ids[index]), reserved_mask, trigger_mask
        )
        trigger_score, fraction = (
            state.get_weight(step.mask & trigger_mask) * step.match.strength * 0.6,
            float(fractions[index]),
        )
        steps.append(step._replace(score_delta=step.score_delta - trigger_score + 0.3 * fraction, selectivity=fraction))
    steps = _drop_low_support_relations(steps, [step.selectivity for step in steps])
    if isinstance(plan, ClassScan) and (rdf_class := state.evaluator.resolve_class(plan)):
        # A distant subclass may hold other entities altogether, as when towns are filed under "company".
        sample = state.classes.sample_direct_members(rdf_class, DIRECT_MEMBER_SAMPLE_SIZE)
        counts = (len(state.graph.edges.find_lists(sample, step.relation_id)[0]) for step in steps)
        # Three subjects outweigh none, but two do not.
        steps = _drop_low_support_relations(steps, [count or 2.5 * config.min_support for count in counts])
    for step in select_best_steps(steps, config.measure_count):
        if min(len(candidate.nodes), state.graph.get_property(step.relation_id).facts * 3) > MAX_NODE_COUNT:
            return
        if amount := find_amount(state, plan, step.relation_id):
            yield step, amount


def _drop_low_support_relations(steps: list[DerivationStep], supports: list[float]) -> list[DerivationStep]:
    """A few misfiled members have an elevation, but the "tallest" of people goes by the height that many have."""
    pairs = list(zip(steps, supports, strict=True))
    return [
        step
        for step, support in pairs
        if not any(
            other.mask == step.mask and other.is_named and more * CONFIG.search.min_support > support
            for other, more in pairs
        )
    ]


def _get_projected_focus(state: SearchState, trigger_mask: int) -> int:
    """In "the area of the largest state", "area" is asked of the winner and does not say what to measure by."""
    focus_mask = state.question.focus_mask
    between = state.question.words[focus_mask.bit_length() : get_first_index(trigger_mask)]
    return focus_mask if between[:2] == ["of", "the"] and len(between) < 4 else 0


def find_counted_relations(
    state: SearchState, candidate: Candidate, trigger_mask: int
) -> Iterator[tuple[DerivationStep, ...]]:
    """Relations whose facts the question may count, each with the class that names what is counted."""
    relation_ids, _, samples = state.summarize_relations(candidate.set_plan)
    scores = (
        state.relations.max_lexical_scores[relation_ids] + state.get_relation_scores(candidate.topic_mask)[relation_ids]
    )
    scores = scores * (state.graph.kinds[samples] < Kind.TEXT)
    mentions = [mention for mention in state.get_free_classes(candidate) if mention.mask > trigger_mask][:2]
    fits = [state.mask_relations_into(candidate.set_plan, mention.rdf_class) for mention in mentions]
    for index in get_top_indices(scores + sum(fits), 3):
        fitting = [mention for mention, fit in zip(mentions, fits, strict=True) if fit[index]][:1]
        class_steps = [state.make_class_step(StepKind.CLASS_CHECK, mention) for mention in fitting]
        reserved_mask = trigger_mask | merge_masks(mention.mask for mention in fitting)
        step = state.make_relation_step(
            StepKind.MEASURE, candidate, int(relation_ids[index]), reserved_mask, trigger_mask
        )
        if scores[index] > 0 and (step.mask or class_steps):
            yield step, *class_steps

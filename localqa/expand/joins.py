"""Steps that bring in a second entity: and, or, but not."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from localqa.analyze.question import get_first_index, get_token_indices, merge_masks
from localqa.expand.candidate import Candidate, DerivationStep, StepKind, select_best_steps
from localqa.expand.containment import find_region
from localqa.expand.state import SearchState, get_top_indices, memoize_per_question
from localqa.link.mentions import Mention
from localqa.logical_form.builders import follow, is_top_k, match_hop
from localqa.logical_form.plans import AntiJoin, ClassScan, Join, Plan, Union, Values
from localqa.store.arrays import Array, intersect_sorted, isin_sorted
from localqa.store.relation_ids import invert_relation, mask_inverse
from localqa.store.schema import CoarseType

MAX_FLATTENED_LIST_SIZE = 300
MAX_NEGATION_GAP = 6


@memoize_per_question
def _read_neighbours(state: SearchState, mention: Mention) -> tuple[Array, Array, list[tuple[int, Array]]]:
    """The targets of a mention's short adjacency lists with the relation of each, and its long lists whole."""
    edges = state.graph.edges
    lists, _ = edges.get_lists(mention.nodes[:50])
    is_short = edges.get_sizes(lists) <= MAX_FLATTENED_LIST_SIZE
    targets, owners = edges.read_lists(lists[is_short])
    long_lists = [
        (int(edges.get_relation_ids(index)), edges.targets[edges.starts[index] : edges.starts[index + 1]])
        for index in lists[~is_short]
    ]
    return targets, edges.get_relation_ids(lists[is_short])[owners], long_lists


def find_connecting_relations(state: SearchState, nodes: Array, mention: Mention) -> list[int]:
    """The relations that lead from `mention` to any of `nodes`."""
    targets, relation_ids, long_lists = _read_neighbours(state, mention)
    connecting = set(relation_ids[isin_sorted(targets, nodes)].tolist())
    return sorted(connecting.union(key for key, members in long_lists if len(intersect_sorted(nodes, members))))


def add_constraints(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """Keep, or drop, the nodes that are connected to another entity that the question names."""
    if is_top_k(candidate.plan):
        return
    origin_node, covered_mask = candidate.origin.node if candidate.origin else -1, candidate.covered_mask
    for mention in state.get_free_mentions(candidate):
        if mention.node == origin_node or (mention.is_nested and mention.score < 0.5):
            continue
        if except_mask := state.find_preceding_trigger("except", mention.mask, covered_mask, 2):
            yield from _subtract_entities(state, candidate, mention, state.get_entities(mention), except_mask)
        elif negation_mask := state.find_preceding_trigger("negation", mention.mask, covered_mask, MAX_NEGATION_GAP):
            yield from _drop_connected(state, candidate, mention, negation_mask)
        else:
            yield from _keep_connected(state, candidate, mention)


def _keep_connected(state: SearchState, candidate: Candidate, mention: Mention) -> Iterator[Candidate]:
    plan, entities = candidate.set_plan, state.get_entities(mention)
    operand = state.make_mention_step(StepKind.OPERAND, mention)
    if mention.form == "or" and candidate.path and state.count_nodes(choice := Join(plan, entities)):
        yield state.extend(candidate, choice, operand, DerivationStep(StepKind.MEMBERSHIP, 0, 0))
    relation_ids = find_connecting_relations(state, candidate.nodes, mention)
    for step, other in _follow_best_relations(state, candidate, mention, relation_ids):
        yield state.extend(
            candidate, Join(other, plan) if isinstance(plan, ClassScan) else Join(plan, other), operand, step
        )
    if _is_containing_location(state, mention) and len(candidate.nodes) > 1:
        if (region := find_region(state, candidate.nodes, entities)) and (
            count := state.count_nodes(Join(plan, region))
        ):
            step = DerivationStep(StepKind.CONTAINMENT, 0, -0.1, selectivity=count / len(candidate.nodes))
            yield state.extend(candidate, Join(plan, region), operand, step)
        yield from _keep_connected_to_region(state, candidate, mention, operand)


def _drop_connected(state: SearchState, candidate: Candidate, mention: Mention, negation: int) -> Iterator[Candidate]:
    entities = state.get_entities(mention)
    yield from _subtract_entities(state, candidate, mention, entities, negation)
    relation_ids = find_connecting_relations(state, candidate.nodes, mention)
    if _is_containing_location(state, mention) and (region := find_region(state, candidate.nodes, entities)):
        # "Not in X" rules out everything in X, by whichever relation and at whichever depth.
        relation_ids = [entry for entry in relation_ids if entry not in state.get_hop_relations(region)]
        yield from _subtract_entities(
            state, candidate, mention, region, negation, DerivationStep(StepKind.CONTAINMENT, 0, 0)
        )
    for step, other in _follow_best_relations(state, candidate, mention, relation_ids):
        yield from _subtract_entities(state, candidate, mention, other, negation, step)


def _subtract_entities(
    state: SearchState,
    candidate: Candidate,
    mention: Mention,
    excluded: Plan,
    trigger_mask: int,
    *steps: DerivationStep,
) -> Iterator[Candidate]:
    if 0 < state.count_nodes(plan := AntiJoin(candidate.set_plan, excluded)) < len(candidate.nodes):
        operand = state.make_mention_step(StepKind.OPERAND, mention)
        yield state.extend(candidate, plan, operand, *steps, DerivationStep(StepKind.NEGATION, trigger_mask, 0.9))


def _follow_best_relations(
    state: SearchState, candidate: Candidate, mention: Mention, relation_ids: list[int]
) -> Iterator[tuple[DerivationStep, Plan]]:
    """The two likeliest of `relation_ids`, each with its hop from `mention`."""
    for step in select_best_steps((_make_join_step(state, candidate, entry, mention) for entry in relation_ids), 2):
        if other := state.follow(state.get_entities(mention), (step.relation_id,)):
            count = len(intersect_sorted(candidate.nodes, state.evaluator.get_nodes(other)))
            yield step._replace(selectivity=count / len(candidate.nodes)), other


def _keep_connected_to_region(
    state: SearchState, candidate: Candidate, location: Mention, operand: DerivationStep
) -> Iterator[Candidate]:
    """In "born in California", the relation leads to somewhere in the location."""
    plan = candidate.set_plan
    relation_ids, _, samples = state.summarize_relations(plan)
    leads_to_location = (state.graph.coarse_types[samples] & CoarseType.PLACE > 0) & ~mask_inverse(relation_ids)
    scores = state.relations.max_lexical_scores[relation_ids] * leads_to_location
    best_ids = (
        invert_relation(int(relation_ids[index])) for index in get_top_indices(scores, 3) if scores[index] > 0.6
    )
    steps = (
        state.make_relation_step(StepKind.JOIN, candidate, entry, location.mask, location.mask) for entry in best_ids
    )
    for step in select_best_steps((step for step in steps if step.mask & state.content_token_mask), 1):
        targets = state.follow(plan, (invert_relation(step.relation_id),))
        region = targets and find_region(state, state.evaluator.get_nodes(targets), state.get_entities(location), "*")
        if region and (
            count := state.count_nodes(joined := Join(plan, follow(region, (state.get_predicate(step.relation_id),))))
        ):
            containment = DerivationStep(StepKind.CONTAINMENT, 0, -0.05, selectivity=count / len(candidate.nodes))
            yield state.extend(candidate, joined, operand, step, containment)


def _make_join_step(state: SearchState, candidate: Candidate, relation_id: int, mention: Mention) -> DerivationStep:
    """A second entity often shares the first one's relation, or needs no word for it: "French films"."""
    step = state.make_relation_step(StepKind.JOIN, candidate, relation_id, mention.mask, mention.mask)
    is_repeated = any(previous.relation_id == relation_id for previous in candidate.steps)
    log_degree = float(np.log1p(len(state.graph.edges.get_targets(mention.node, relation_id))))
    return step.with_min_score(-0.25, 0.35 * is_repeated + 0.02 * log_degree)


def _is_containing_location(state: SearchState, mention: Mention) -> bool:
    start = get_first_index(mention.mask)
    follows_in = "in" in state.question.words[max(0, start - 2) : start]
    return mention.rank == 0 and follows_in and bool(state.graph.get_coarse_type(mention.node) & CoarseType.PLACE)


def combine_pairs(state: SearchState, candidates: list[Candidate]) -> Iterator[Candidate]:
    """Intersect two candidates that account for different words, or unite two relations of one entity."""
    for first, second in combinations(candidates, 2):
        shared = 0
        while shared < min(len(first.steps), len(second.steps)) and first.steps[shared] is second.steps[shared]:
            shared += 1
        masks = [merge_masks(step.mask for step in side.steps[shared:]) for side in (first, second)]
        if masks[0] & masks[1] or not all(masks):
            continue
        left, right, steps = first.set_plan, second.set_plan, second.steps[shared:]
        conjunction = _find_conjunction(state, *masks)
        is_union = conjunction == "or" or (conjunction == "and" and shared and len(first.path) == len(second.path) > 0)
        if is_union and _are_disjoint_spans(*(mask & state.content_token_mask for mask in masks)):
            yield state.extend(first, Union(left, right), *steps, DerivationStep(StepKind.UNION, 0, 0))
        if (
            (not shared or conjunction)
            and _should_intersect(left, right, bool(shared))
            and state.count_nodes(Join(left, right))
        ):
            yield state.extend(first, Join(left, right), *steps, DerivationStep(StepKind.INTERSECTION, 0, -0.05))


def _are_disjoint_spans(first_mask: int, second_mask: int) -> bool:
    return min(first_mask, second_mask).bit_length() <= get_first_index(max(first_mask, second_mask))


def _should_intersect(left: Plan, right: Plan, has_same_start: bool) -> bool:
    """Two single hops from different names are already intersected as a constraint."""
    if any(is_top_k(plan) or isinstance(plan, Values) for plan in (left, right)):
        return False
    return has_same_start or not all(
        (hop := match_hop(plan)) and isinstance(hop.source, Values) for plan in (left, right)
    )


def _find_conjunction(state: SearchState, first_mask: int, second_mask: int) -> str:
    ends = sorted(get_token_indices(mask & state.content_token_mask or mask)[-1] for mask in (first_mask, second_mask))
    between = state.question.words[ends[0] + 1 : ends[1]]
    return next((word for word in ("or", "and") if word in between), "")

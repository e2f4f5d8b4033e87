"""Beam search for candidates: each round adds one step, along edges that exist, that accounts for more words."""

from collections import Counter
from collections.abc import Iterable, Iterator

from localqa.configuration import CONFIG
from localqa.expand import comparisons, containment, filters, hops, joins
from localqa.expand.booleans import add_boolean_filters
from localqa.expand.candidate import Candidate, StepKind, sort_by_search_score
from localqa.expand.completion import complete_candidates
from localqa.expand.coordination import follow_coordinated_relations
from localqa.expand.kinship import follow_compositions
from localqa.expand.limits import MAX_NODE_COUNT
from localqa.expand.mediator_nodes import cross_blank_nodes
from localqa.expand.seeds import generate_seeds
from localqa.expand.state import SearchState, memoize_per_question
from localqa.expand.statements import add_statement_steps
from localqa.expand.superlatives import add_superlatives
from localqa.expand.terminal_operators import add_aggregates, add_zero_counts
from localqa.logical_form.plans import ClassScan, Values
from localqa.store.schema import Kind

_ANY_NODE_MOVES = (follow_compositions, containment.add_containers, add_statement_steps)
_TOPIC_MOVES = (
    hops.follow_templates,
    containment.expand_location,
    cross_blank_nodes,
    follow_coordinated_relations,
    containment.follow_into_region,
    add_zero_counts,
)
_SET_MOVES = (
    joins.add_constraints,
    comparisons.add_learned_bounds,
    filters.add_sex_filters,
    filters.add_presence_filters,
    filters.add_absence_filters,
    filters.add_string_filters,
    add_boolean_filters,
)


def generate_candidates(state: SearchState, thorough: bool = False) -> list[Candidate]:
    """The best complete candidates. A `thorough` search is several times wider, to learn new patterns from."""
    width_factor = 3 if thorough else 1
    return complete_candidates(state, search_partial_candidates(state, width_factor), width_factor)


@memoize_per_question
def search_partial_candidates(state: SearchState, width_factor: int) -> list[Candidate]:
    """Every candidate that the search reaches, those with no nodes too, in order of search score."""
    config = CONFIG.search
    reached = sort_by_search_score(generate_seeds(state))
    grown = list(_grow_seeds(state, reached))
    frontier: list[Candidate] = []
    seen: set[tuple[int, int, int]] = set()

    def estimate_final_score(candidate: Candidate) -> float:
        return candidate.search_score + config.heuristic_weight * state.get_weight(
            state.get_uncovered_content(candidate)
        )

    for round_index, width in enumerate(config.beam_widths):
        reached += grown
        if round_index in (1, 2):
            reached += (pairs := list(joins.combine_pairs(state, _select_join_operands(reached))))
            grown += pairs
        best_score = max((candidate.search_score for candidate in reached), default=0)
        min_score = best_score - config.beam_margin * width_factor
        frontier = [candidate for candidate in frontier + grown if estimate_final_score(candidate) >= min_score]
        frontier.sort(key=estimate_final_score, reverse=True)
        viable = (
            candidate
            for candidate in frontier
            if _can_grow(state, candidate) and (width_factor > 1 or _can_lead(state, candidate, best_score))
        )
        beam = _select_beam(viable, seen, width, width_factor)
        grown = [child for entry in beam for child in _grow(state, entry, config.later_hop_count * width_factor)]
    return sort_by_search_score(reached + grown)


def _grow_seeds(state: SearchState, seeds: list[Candidate]) -> Iterator[Candidate]:
    config = CONFIG.search
    for index, seed in enumerate(seeds[: config.max_seed_count]):
        if index < 3 or seed.search_score > min(seeds[0].search_score - config.seed_margin, 1) or not seed.origin:
            is_leading = seed.search_score > seeds[0].search_score - 0.5 and index < 4
            yield from _grow(state, seed, config.first_hop_count if is_leading else 3)


def _select_beam(
    candidates: Iterable[Candidate], seen: set[tuple[int, int, int]], width: int, width_factor: int
) -> list[Candidate]:
    """The first candidates that differ in their nodes or their words. Adds their keys to `seen`."""
    beam: list[Candidate] = []
    topic_counts, coverage_counts = Counter[int](), Counter[int]()
    for candidate in candidates:
        topic_mask, covered_mask, nodes = candidate.topic_mask, candidate.covered_mask, candidate.nodes
        if (
            topic_counts[topic_mask] < CONFIG.search.max_per_topic * width_factor
            and coverage_counts[covered_mask] < CONFIG.search.max_per_coverage * width_factor
            and (key := (covered_mask, len(nodes), hash(nodes[:64].tobytes()))) not in seen
        ):
            seen.add(key)
            beam.append(candidate)
            topic_counts[topic_mask] += 1
            coverage_counts[covered_mask] += 1
            if len(beam) == width * width_factor:
                break
    return beam


def _can_grow(state: SearchState, candidate: Candidate) -> bool:
    nodes, question = candidate.nodes, state.question
    if candidate.is_scalar or not len(nodes) or state.graph.get_kind(nodes[-1]) > Kind.TEXT:
        return False
    open_mask = state.content_token_mask | question.get_trigger_mask("share", "current")
    return bool(
        open_mask & ~candidate.covered_mask
        or state.get_free_classes(candidate)
        or state.graph.get_kind(nodes[0]) == Kind.UNNAMED
        # Every word is accounted for, but "when" is still unanswered.
        or (question.answer_type == "date" and len(candidate.path) < 2)
    )


def _can_lead(state: SearchState, candidate: Candidate, best_score: float) -> bool:
    """Whether the uncovered words could still bring `candidate` near the best one."""
    uncovered_weight = state.get_weight(state.all_token_mask & ~candidate.covered_mask)
    return candidate.search_score + 0.9 * uncovered_weight > best_score - CONFIG.search.lead_margin


def _select_join_operands(candidates: list[Candidate]) -> list[Candidate]:
    """The best two sets for each combination of words."""
    topic_counts, coverage_counts = Counter[int](), Counter[int]()
    operands: list[Candidate] = []
    for candidate in sort_by_search_score(candidates):
        is_set = candidate.path and len(candidate.nodes) and not candidate.is_scalar
        if is_set and coverage_counts[candidate.covered_mask] < 2 and topic_counts[candidate.topic_mask] < 6:
            coverage_counts[candidate.covered_mask] += 1
            topic_counts[candidate.topic_mask] += 1
            operands.append(candidate)
            if len(operands) == 16:
                break
    return operands


def _needs_narrowing(state: SearchState, candidate: Candidate) -> bool:
    """A large set is narrowed by the names in the question before any step reads all its members."""
    is_large = len(candidate.nodes) > (0 if isinstance(candidate.plan, ClassScan) else CONFIG.search.large_set_size)
    return is_large and any(not mask & candidate.covered_mask for mask in state.name_masks)


def _grow(state: SearchState, candidate: Candidate, hop_count: int) -> Iterator[Candidate]:
    if (needs_narrowing := _needs_narrowing(state, candidate)) or len(candidate.nodes) > MAX_NODE_COUNT:
        yield from (joins.add_constraints if needs_narrowing else add_superlatives)(state, candidate)
        yield from filters.add_presence_filters(state, candidate)
        return
    is_single_entity = isinstance(candidate.plan, Values) and len(candidate.nodes) == 1
    yield from hops.add_hops(state, candidate, hop_count)
    for move in _ANY_NODE_MOVES + (_TOPIC_MOVES if is_single_entity and not candidate.path else ()):
        yield from move(state, candidate)
    if not is_single_entity or state.question.answer_type == "boolean":
        yield from comparisons.add_comparisons(state, candidate)
    for move in () if is_single_entity else _SET_MOVES:
        yield from move(state, candidate)
    yield from add_aggregates(state, candidate)
    if not is_single_entity and candidate.steps[-1].kind not in (StepKind.HOP, StepKind.EQUIVALENT_RELATIONS):
        yield from filters.add_class_filters(state, candidate)
    if len(candidate.nodes) > 1:
        yield from add_superlatives(state, candidate)

"""The end of the search: finish its partial candidates, and select those that are worth ranking."""

from collections.abc import Iterator
from itertools import islice

from localqa.configuration import CONFIG
from localqa.expand.candidate import Candidate, sort_by_search_score
from localqa.expand.mediator_nodes import expand_blank_node
from localqa.expand.state import SearchState
from localqa.expand.statements import returns_statements
from localqa.expand.terminal_operators import add_counts
from localqa.expand.yes_no import add_truth_tests
from localqa.logical_form.plans import Values


def complete_candidates(state: SearchState, partial: list[Candidate], width_factor: int) -> list[Candidate]:
    """`partial` is in order of search score."""
    config, scale = CONFIG.search, width_factor**2
    is_boolean = state.question.answer_type == "boolean"
    candidates = sort_by_search_score(
        _finish_yes_no(state, partial) if is_boolean else _finish_sets(state, partial, scale)
    )
    selected: dict[tuple[object, ...], Candidate] = {}
    for candidate in candidates:
        is_behind = candidate.search_score < candidates[0].search_score - config.ranking_margin * scale
        if len(selected) >= (config.min_candidate_count if is_behind else config.max_candidate_count) * scale:
            break
        selected.setdefault(_get_identity(candidate), candidate)
    single_hops = (entry for entry in candidates if entry.origin and len(entry.path) == 1 and len(entry.steps) <= 3)
    for candidate in islice(single_hops, config.single_hop_count):
        selected.setdefault(_get_identity(candidate), candidate)
    return list(selected.values())


def _get_identity(candidate: Candidate) -> tuple[object, ...]:
    """Equal for candidates that reach the same nodes from the same words."""
    plan, nodes = candidate.plan, candidate.nodes
    operator = type(plan), type(getattr(plan, "source", None) or getattr(plan, "right", None)), candidate.value
    return operator, candidate.covered_mask, candidate.path, len(nodes), nodes[:16].tobytes(), candidate.origin


def _finish_yes_no(state: SearchState, partial: list[Candidate]) -> Iterator[Candidate]:
    sets = [candidate for candidate in partial if not candidate.is_scalar]
    for candidate in sets[:30] + [candidate for candidate in sets[30:] if len(candidate.steps) <= 2][:25]:
        yield from add_truth_tests(state, candidate)


def _finish_sets(state: SearchState, partial: list[Candidate], scale: int) -> Iterator[Candidate]:
    answerable = (entry for entry in partial if len(entry.nodes) and not returns_statements(state.graph, entry.plan))
    candidates = list(islice(answerable, 3 * CONFIG.search.max_candidate_count * scale))
    for candidate in candidates[:40]:
        yield from () if candidate.is_scalar else add_counts(state, candidate)
    for candidate in candidates:
        # A name alone is no answer.
        if (
            not isinstance(candidate.plan, Values)
            or candidate.plan.name_word
            or (candidate.origin and candidate.origin.form == "named")
        ):
            yield candidate if candidate.is_scalar else expand_blank_node(state, candidate)

"""Last steps, which turn a set of nodes into yes or no. "No" needs facts that say otherwise."""

from collections.abc import Iterator

from msgspec.structs import replace

from localqa.analyze.question import get_first_index
from localqa.execute.scans import find_reaching_nodes
from localqa.expand.booleans import find_boolean_filters, read_truth_value
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.containment import find_region
from localqa.expand.filters import find_sex_filters
from localqa.expand.meaning import MEANING
from localqa.expand.state import SearchState
from localqa.expand.tense import is_present_tense
from localqa.link.mentions import Mention
from localqa.logical_form.builders import follow, match_hop
from localqa.logical_form.plans import Ask, Join, Plan, Values
from localqa.store.arrays import intersect_sorted, isin_sorted
from localqa.store.relation_ids import invert_relations, is_inverse, replace_role, to_forward
from localqa.store.schema import CoarseType, Kind, Role

_TESTS = (StepKind.COMPARISON, StepKind.HAVING_COUNT, StepKind.TEMPORAL_FILTER, StepKind.CURRENT)


def _ask(
    state: SearchState,
    candidate: Candidate,
    test: Plan,
    contrary: Plan,
    *steps: DerivationStep,
    is_unknown: bool = False,
) -> Candidate:
    """Whether `test` has a node. If it has none, `contrary` has the facts that say otherwise, unless `is_unknown`."""
    holds = state.count_nodes(test) > 0
    outcome = DerivationStep(StepKind.YES if holds else StepKind.NO, 0, 0.5 + 0.1 * holds)
    nodes = state.evaluator.get_nodes(test if holds else contrary)
    finished = candidate.finish(Ask(test), nodes, "true" if holds else "false", *steps, outcome)
    return finished if holds or is_unknown else replace(finished, counter_evidence=contrary)


def add_truth_tests(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    for claim in _generate_claims(state, candidate):
        yield claim
        yield from _add_sex_condition(state, claim)


def _generate_claims(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    plan = candidate.set_plan
    if (untested := _find_untested_plan(candidate)) is not None:
        yield _ask(state, candidate, plan, untested)
    elif not len(candidate.nodes):
        return
    elif isinstance(plan, Values) and candidate.origin and candidate.origin.form not in ("word", "named"):
        yield from _test_entity(state, candidate)
    elif read_truth_value(state.graph, int(candidate.nodes[0])) is None:
        yield _ask(state, candidate, plan, plan, DerivationStep(StepKind.EXISTS, 0, -0.2))
        yield from (_test_membership(state, candidate, mention) for mention in state.get_free_mentions(candidate))


def _find_untested_plan(candidate: Candidate) -> Plan | None:
    """If the last change to the plan was a comparison, the plan before it."""
    index = candidate.step_plans.index(candidate.plan) if candidate.plan in candidate.step_plans else 0
    if not index or not any(step.kind in _TESTS for step in candidate.steps[index:]):
        return None
    previous = candidate.step_plans[index - 1]
    return None if isinstance(previous, Ask) else previous


def _add_sex_condition(state: SearchState, claim: Candidate) -> Iterator[Candidate]:
    """In "is X a female painter", the adjective must hold too."""
    people = next(
        (
            step.mention.nodes
            for step in claim.steps
            if step.mention and state.graph.get_coarse_type(step.mention.node) & CoarseType.PERSON
        ),
        None,
    )
    if people is None or claim.value != "true" or not len(intersect_sorted(people, claim.nodes)):
        return
    for test, recorded, mask in find_sex_filters(state, claim):
        stripped = replace(
            claim, steps=claim.steps[:-1], step_plans=claim.step_plans[:-1], search_score=claim.search_score - 0.6
        )
        yield _ask(state, stripped, test, recorded, DerivationStep(StepKind.CLASS_CHECK, mask, 0.9))


def _test_entity(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """Whether a named entity is in a location, is of a class, or has a flag."""
    plan = candidate.set_plan
    for mention in state.get_free_mentions(candidate):
        is_location = state.graph.get_coarse_type(mention.node) & CoarseType.PLACE and mention.rank == 0
        region = find_region(state, candidate.nodes, state.get_entities(mention)) if is_location else None
        if region and state.count_nodes(Join(plan, region)):
            steps = state.make_mention_step(StepKind.OPERAND, mention), DerivationStep(StepKind.CONTAINMENT, 0, 0.1)
            yield _ask(state, candidate, Join(plan, region), plan, *steps)
    for class_mention in state.get_free_classes(candidate):
        if recorded_classes := state.follow(plan, class_mention.rdf_class.relation_ids):
            test = Join(plan, state.get_class_scan(class_mention.rdf_class))
            yield _ask(
                state, candidate, test, recorded_classes, state.make_class_step(StepKind.TYPE_FILTER, class_mention)
            )
    for flag_test, flag_steps in find_boolean_filters(state, candidate):
        if recorded_flags := state.follow(plan, (flag_steps[0].relation_id,)):
            yield _ask(state, candidate, flag_test, recorded_flags, *flag_steps)


def _test_membership(state: SearchState, candidate: Candidate, mention: Mention) -> Candidate:
    graph, plan, other = state.graph, candidate.set_plan, state.get_entities(mention)
    shared = intersect_sorted(candidate.nodes, mention.nodes)
    if mention.form == "and" and 0 < len(shared) < len(mention.nodes):
        # "A and B" holds only if each does, so test one that fails.
        other, shared = state.evaluator.make_values(mention.nodes[~isin_sorted(mention.nodes, shared)][:1]), shared[:0]
    is_same_type = graph.get_coarse_type(mention.node) == graph.get_coarse_type(candidate.nodes[0])
    membership = DerivationStep(StepKind.MEMBERSHIP, 0, 0.15 * is_same_type, selectivity=float(is_same_type))
    steps, test = (state.make_mention_step(StepKind.OPERAND, mention), membership), Join(plan, other)
    hop, relation_ids = match_hop(plan), state.get_hop_relations(plan)
    if not len(shared) and mention.form != "and" and (indirect_test := _find_indirect_test(state, candidate, other)):
        return _ask(state, candidate, indirect_test, plan, *steps)
    if len(shared) or not hop or not is_inverse(relation_ids[0]) or hop.triple.repeat:
        # A date says nothing against a place.
        is_unlike = (graph.get_kind(candidate.nodes[0]) >= Kind.TEXT) != (graph.get_kind(mention.node) >= Kind.TEXT)
        return _ask(state, candidate, test, plan, *steps, is_unknown=is_unlike)
    # What others have says nothing of this entity: only its own facts can say otherwise.
    recorded = state.follow(other, invert_relations(relation_ids))
    return _ask(state, candidate, test, recorded or plan, *steps, is_unknown=recorded is None)


def _find_indirect_test(state: SearchState, candidate: Candidate, other: Values) -> Plan | None:
    """A test that holds by a former value, by a location that contains the value, or by transitivity."""
    graph, hop, relation_ids = state.graph, match_hop(candidate.plan), state.get_hop_relations(candidate.set_plan)
    if not hop or hop.triple.repeat or state.count_nodes(hop.source) > 1 or not isinstance(hop.source, Values):
        return None
    subject, claimed = (other, hop.source) if is_inverse(relation_ids[0]) else (hop.source, other)
    forward_id = to_forward(relation_ids[0])
    if not is_present_tense(state) and (statements := state.follow(subject, (replace_role(forward_id, Role.CLAIM),))):
        # A former value has a statement, but no direct fact.
        former_values = state.follow(statements, (replace_role(forward_id, Role.VALUE),))
        if former_values and state.count_nodes(Join(former_values, claimed)):
            return Join(former_values, claimed)
    if not (values := state.follow(subject, (forward_id,))):
        return None
    nodes, claimed_nodes = state.evaluator.get_nodes(values), state.evaluator.get_nodes(claimed)
    if forward_id in graph.find_relations(*MEANING["transitive"]["relations"]):
        is_reached = len(find_reaching_nodes(graph, nodes, (forward_id,), claimed_nodes)[0])
        return _build_transitive_test(state, subject, forward_id, claimed) if is_reached else None
    # A capital or a neighbour is not inherited by what contains it, but a location is.
    is_location = state.question.get_word(_find_preposition_index(state, claimed)) in ("in", "at", "from")
    region = find_region(state, nodes, claimed) if is_location else None
    return Join(values, region) if region and state.count_nodes(Join(values, region)) else None


def _build_transitive_test(state: SearchState, subject: Plan, relation_id: int, claimed: Values) -> Plan:
    """`subject` must reach `claimed`. A relation that is not a property path is written as a chain of hops."""
    predicates = (state.get_predicate(relation_id),)
    if state.graph.is_repeatable(relation_id):
        return Join(follow(subject, predicates, "+"), claimed)
    reached = follow(subject, predicates)
    while not state.count_nodes(Join(reached, claimed)):
        reached = follow(reached, predicates)
    return Join(reached, claimed)


def _find_preposition_index(state: SearchState, claimed: Values) -> int:
    mask = next(entry.mask for entry in state.links.entity_mentions if state.get_entities(entry) == claimed)
    index = get_first_index(mask) - 1
    return index - (state.question.get_word(index) == "the")

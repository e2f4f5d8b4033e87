"""Last steps, which turn a set of nodes into one number: a count, a sum or an average."""

from collections.abc import Iterator

from msgspec.structs import replace

from localqa.analyze.question import get_first_index
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.measures import find_measures
from localqa.expand.mediator_nodes import find_named_hops
from localqa.expand.state import SearchState
from localqa.logical_form.builders import ANSWER, VALUE, aggregate_rows, count_members, follow
from localqa.logical_form.plans import Join, Values
from localqa.store.arrays import unique_sorted
from localqa.store.relation_ids import invert_relation, invert_relations, is_inverse
from localqa.store.schema import VOCABULARIES, Kind

MAX_PEER_COUNT = 1000
_PUBLIC_NAMESPACES = tuple(namespace for namespaces in VOCABULARIES.values() for namespace in namespaces)


def add_counts(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    trigger_mask, origin = state.question.get_trigger_mask("count") & ~candidate.covered_mask, candidate.origin
    if not trigger_mask or (
        isinstance(candidate.plan, Values) and origin and origin.form not in ("word", "bound", "named")
    ):
        return
    if state.graph.get_kind(candidate.nodes[0]) == Kind.NUMBER:
        yield candidate.add_steps(DerivationStep(StepKind.STORED_COUNT, trigger_mask, 0.6))
    else:
        yield count_nodes(candidate, trigger_mask)


def count_nodes(candidate: Candidate, trigger_mask: int) -> Candidate:
    step = DerivationStep(StepKind.COUNT, trigger_mask, 0.6)
    return candidate.finish(count_members(candidate.set_plan), candidate.nodes, str(len(candidate.nodes)), step)


def add_aggregates(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    for trigger in state.question.triggers:
        # In "the total amount of the invoices", "amount" may be the relation to add up.
        is_total = trigger.kind == "count" and state.question.get_word(get_first_index(trigger.mask)) == "total"
        if not (is_total or trigger.kind in ("sum", "average")) or trigger.mask & candidate.covered_mask:
            continue
        for step, amount in find_measures(state, candidate, trigger.mask, True, False):
            if is_total and not (step.match.is_label and step.is_named and step.mask & trigger.mask):
                continue
            subjects = state.evaluator.evaluate(rows := Join(candidate.set_plan, amount)).columns[ANSWER]
            # The values of one entity add up only if they are not revisions of one value, or part of a name.
            is_series = state.graph.get_property(step.relation_id).claims or not state.relations.names.is_small
            if len(subjects) and (len(candidate.nodes) > 1 or (len(subjects) > 1 and not is_series)):
                plan = aggregate_rows(rows, "sum" if is_total else trigger.kind, VALUE)
                mask = trigger.mask | state.question.get_trigger_mask("count") & ~step.mask
                value = repr(float(state.evaluator.evaluate(plan).columns[ANSWER][0]))
                steps = step, state.make_operator_step(StepKind.AGGREGATE, mask)
                yield candidate.finish(plan, unique_sorted(subjects), value, *steps)


def add_zero_counts(state: SearchState, seed: Candidate) -> Iterator[Candidate]:
    """Count a relation that an entity lacks, where its peers have it and the graph is the user's own record."""
    trigger_mask = state.question.get_trigger_mask("count")
    if not trigger_mask or not state.relations.names.is_small or not seed.origin:
        return
    edges, type_relations = state.graph.edges, state.classes.type_relations
    peers = edges.follow(edges.follow(seed.nodes, type_relations), invert_relations(type_relations))
    for step in (
        find_named_hops(state, seed, state.evaluator.make_values(peers[:MAX_PEER_COUNT]))[:1] if len(peers) else ()
    ):
        plan = follow(seed.set_plan, (state.get_predicate(step.relation_id),))
        counts_entities = (
            is_inverse(step.relation_id) or state.graph.get_property(step.relation_id).kind <= Kind.UNNAMED
        )
        # A public dump that lacks a fact says nothing, and the fact may be stored the other way round.
        is_public = state.graph.get_property(step.relation_id).iri.startswith(_PUBLIC_NAMESPACES)
        is_stored_otherwise = state.follow(
            seed.set_plan,
            (invert_relation(step.relation_id), *state.relations.names.get_equivalent_relations(step.relation_id)),
        )
        if counts_entities and not (is_public or is_stored_otherwise or state.count_nodes(plan)):
            count = count_nodes(state.extend(seed, plan, step, hops=(step.relation_id,)), trigger_mask)
            yield replace(count, nodes=seed.nodes)

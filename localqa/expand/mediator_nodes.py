"""Steps that cross an unnamed node, such as an address, which only joins other nodes."""

from collections.abc import Iterator

from localqa.expand.candidate import Candidate, DerivationStep, StepKind, select_best_steps
from localqa.expand.state import SearchState, get_top_indices
from localqa.logical_form.plans import Plan
from localqa.store.relation_ids import invert_relation, is_inverse
from localqa.store.schema import Kind


def find_named_hops(
    state: SearchState, candidate: Candidate, plan: Plan, reserved_mask: int = 0
) -> list[DerivationStep]:
    """The hops from `plan` that tokens outside `reserved_mask` name, best first."""
    relation_ids = state.summarize_relations(plan).relation_ids
    scores = state.relations.max_lexical_scores + state.get_relation_scores(candidate.topic_mask)
    best_ids = relation_ids[get_top_indices(scores[relation_ids], 6)].tolist()
    steps = (state.make_relation_step(StepKind.HOP, candidate, entry, reserved_mask) for entry in best_ids)
    return select_best_steps(step for step in steps if step.is_named and step.mask & state.content_token_mask)


def cross_blank_nodes(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """The street of a person is that of their address."""
    relation_ids, _, samples = state.summarize_relations(candidate.set_plan)
    for entry_id in relation_ids[state.graph.kinds[samples] == Kind.UNNAMED][:4].tolist():
        if mediators := state.follow(candidate.set_plan, (entry_id,)):
            for step in find_named_hops(state, candidate, mediators)[:2]:
                if step.relation_id != invert_relation(entry_id) and (
                    plan := state.follow(mediators, (step.relation_id,))
                ):
                    yield state.extend(candidate, plan, step, hops=(entry_id, step.relation_id))


def expand_blank_node(state: SearchState, candidate: Candidate) -> Candidate:
    """An unnamed node is no answer: continue in the same direction to its values."""
    if state.graph.get_kind(candidate.nodes[0]) != Kind.UNNAMED or not (
        entry_ids := state.get_hop_relations(candidate.set_plan)
    ):
        return candidate
    relation_ids = tuple(
        relation_id
        for relation_id in state.summarize_relations(candidate.set_plan).relation_ids.tolist()
        if is_inverse(relation_id) == is_inverse(entry_ids[0]) and relation_id not in state.classes.type_relations
    )
    plan = state.follow(candidate.set_plan, relation_ids[:12]) if relation_ids else None
    return state.extend(candidate, plan) if plan else candidate

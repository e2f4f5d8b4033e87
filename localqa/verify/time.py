"""The answer is about the time that was asked for."""

from localqa.analyze.question import get_first_index, get_token_indices
from localqa.analyze.rules import get_singulars
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.meaning import MEANING
from localqa.expand.state import SearchState
from localqa.expand.temporal_filters import find_event
from localqa.expand.tense import is_present_tense
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, follow
from localqa.logical_form.traversal import walk_plan
from localqa.store import schema
from localqa.store.arrays import Array
from localqa.store.graph import make_singleton_array
from localqa.store.relation_ids import invert_relations, to_forward
from localqa.store.statements import TIME_QUALIFIERS, read_times
from localqa.verify.failure import Failure, FailureKind

MAX_GAP_YEARS = 1.5


def check_tense(state: SearchState, candidate: Candidate) -> Failure | None:
    """The present tense leaves nothing if every statement has ended."""
    if not candidate.has_step(StepKind.CURRENT) or isinstance(candidate.plan, p.Ask) or len(candidate.nodes):
        return None
    # The present holder of an office may be recorded elsewhere, such as on the country.
    return Failure(FailureKind.WRONG_TIME if _find_office(state, candidate) else FailureKind.ENDED)


def _is_office(state: SearchState, nodes: Array) -> bool:
    held_ids, holder_ids = (
        state.graph.find_relations(*MEANING["tense"][key]) for key in ("office_relations", "holder_relations")
    )
    return len(state.graph.edges.find_any_lists(nodes, invert_relations(held_ids) + holder_ids)) > 0


def _find_office(state: SearchState, candidate: Candidate) -> DerivationStep | None:
    """The step that names an office, in the singular, whose holders the plan reads."""
    graph = state.graph
    office_ids = graph.find_relations(*MEANING["tense"]["office_relations"], *MEANING["tense"]["holder_relations"])
    uses_office = any(step.has_relation and to_forward(step.relation_id) in office_ids for step in candidate.steps)
    for step in candidate.steps:
        is_singular = not any(get_singulars(state.question.words[index]) for index in get_token_indices(step.mask)[:2])
        if (
            step.class_mention
            and is_singular
            and not set(office_ids).isdisjoint(step.class_mention.rdf_class.relation_ids)
        ):
            return (
                step
                if state.question.get_word(get_first_index(step.mask) - 1) not in ("a", "an", "which", "what")
                else None
            )
        if step.mention and uses_office and is_singular and _is_office(state, step.mention.nodes):
            return step
    return None


def check_incumbent(state: SearchState, candidate: Candidate) -> Failure | None:
    """Where several people hold one office as far as the dump says, it does not say who holds it now."""
    if not is_present_tense(state) or candidate.columns or not (step := _find_office(state, candidate)):
        return None
    if not candidate.is_scalar:
        is_ambiguous = len(candidate.nodes) > 1 and len(candidate.path) <= 1
    else:
        node = step.mention.node if step.mention else step.class_mention.rdf_class.node if step.class_mention else 0
        predicates = state.graph.format_relations(
            invert_relations(state.graph.find_relations(*MEANING["tense"]["office_relations"]))
        )
        incumbents = follow(state.evaluator.make_values(make_singleton_array(node)), predicates, is_current=True)
        is_ambiguous = candidate.value == "true" and state.count_nodes(incumbents) > 1
    return Failure(FailureKind.WRONG_TIME) if is_ambiguous else None


def check_event(state: SearchState, candidate: Candidate) -> Failure | None:
    """ "Joined" is the start of a statement and "left" its end, never another time."""
    event_mask, event_iri = find_event(state)
    is_dated = state.question.answer_type == "date" or any(
        entry.date_sign and entry.quantity for entry in state.question.comparisons
    )
    if not event_mask or not is_dated or not state.graph.has_statements:
        return None
    step_iris = {
        state.graph.get_property(step.relation_id).iri
        for step in candidate.steps
        if step.has_relation and step.is_named and step.mask & event_mask
    }
    predicates = {
        predicate.rpartition("/")[2]
        for plan in walk_plan(candidate.plan)
        for predicate in (
            plan.predicates if isinstance(plan, p.Triple) else (plan.predicate,) if isinstance(plan, p.Amount) else ()
        )
    }
    has_qualifier = not predicates.isdisjoint(iri.rpartition("/")[2] for iri in (event_iri, schema.POINT_IN_TIME))
    names_date = any(
        entry.iri in step_iris - set(TIME_QUALIFIERS) and entry.kind == schema.Kind.DATE
        for entry in map(state.graph.get_property, (step.relation_id for step in candidate.steps if step.has_relation))
    )
    return None if has_qualifier or names_date else Failure(FailureKind.WRONG_TIME, event_mask)


def check_ordinal(state: SearchState, candidate: Candidate) -> Failure | None:
    """The nth of a sequence is known only if the sequence has no gap before it."""
    for plan in walk_plan(candidate.plan) if candidate.has_step(StepKind.SEQUENCE) else ():
        if isinstance(plan, p.Slice) and plan.offset and has_sequence_gap(state, plan):
            return Failure(FailureKind.WRONG_TIME, state.operator_mask)
    return None


def has_sequence_gap(state: SearchState, window: p.Slice) -> bool:
    """Whether a statement lacks its time, or over a year passes between one's end and the next one's start."""
    group = window.source.source
    if not (isinstance(group, p.Group) and isinstance(group.source, p.Join)):
        return False
    statements = state.evaluator.evaluate(window.source).columns[ANSWER]
    if len(statements) < state.count_nodes(group.source.left):
        return True
    statements = statements[: window.offset + window.limit]
    starts, ends = (read_times(state.graph, statements, iri) for iri in (schema.START_TIME, schema.END_TIME))
    order = starts.argsort()
    return bool((starts[order][1:] - ends[order][:-1] > MAX_GAP_YEARS).any())

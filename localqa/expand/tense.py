"""The present tense, as a rewrite of any plan: statements that have not ended, and the latest of dated values."""

from msgspec.structs import replace

from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.class_meaning import narrow_class
from localqa.expand.meaning import MEANING, get_words
from localqa.expand.state import SearchState, memoize_per_question
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, match_hop
from localqa.logical_form.traversal import get_variables, transform_plan, walk_plan
from localqa.store.arrays import unique_sorted
from localqa.store.relation_ids import is_direct, is_inverse, to_forward
from localqa.store.statements import has_dated_values

MAX_CHECKED_FACT_COUNT = 100_000
_PAST_WORDS, _PRESENT_WORDS, _IRREGULAR_PAST = (
    get_words("tense", key) for key in ("past", "present", "irregular_past")
)


@memoize_per_question
def is_present_tense(state: SearchState) -> bool:
    """A question without a verb, such as "Chile population", is in the present tense too."""
    question = state.question
    if question.get_trigger_mask("current"):
        return True
    words = [token.word for token in question.tokens if not token.capital]
    is_dated = any(entry.date_sign and not entry.number_sign for entry in question.comparisons)
    if not _PAST_WORDS.isdisjoint(words) or is_dated or question.answer_type == "date":
        return False
    words = [word for word in words if word != "got" or {"has", "have"}.isdisjoint(words)]
    has_past_form = any(word in _IRREGULAR_PAST or (word.endswith("ed") and len(word) > 4) for word in words)
    is_perfect = "has" in words or "have" in words
    return not has_past_form or (not _PRESENT_WORDS.isdisjoint(words) and not is_perfect)


def apply_tense(state: SearchState, candidate: Candidate) -> Candidate:
    """`candidate` itself where the tense changes nothing. The result may have no nodes."""
    old_plan = candidate.set_plan
    if (plan := transform_plan(old_plan, lambda node: _rewrite_node(state, candidate, node))) == old_plan:
        return candidate
    rows, step = (
        state.evaluator.evaluate(plan),
        DerivationStep(StepKind.CURRENT, state.question.get_trigger_mask("current"), 0),
    )
    if not len(rows) and not any(isinstance(node, p.Triple | p.Amount) and node.is_current for node in walk_plan(plan)):
        return candidate  # only former members fit, so the question is about them
    if isinstance(candidate.plan, p.Ask):
        contrary = old_plan if candidate.value == "true" else candidate.counter_evidence
        changed = candidate.finish(p.Ask(plan), candidate.nodes, str(len(rows) > 0).lower(), step)
        return replace(changed, counter_evidence=contrary)
    if candidate.is_scalar and len(rows):
        return candidate.finish(plan, candidate.nodes, f"{rows.columns[ANSWER][0]:.15g}", step)
    is_set = get_variables(plan) == (ANSWER,) and not candidate.is_scalar
    return candidate.extend(
        plan, state.evaluator.get_nodes(plan) if is_set else candidate.nodes[: len(rows) and None], step
    )


def _rewrite_node(state: SearchState, candidate: Candidate, plan: p.Plan) -> p.Plan:
    if isinstance(plan, p.ClassScan):
        return narrow_class(state, candidate, plan, is_present_tense(state))
    if not isinstance(plan, p.Join | p.LeftJoin) or not isinstance(leaf := plan.right, p.Triple | p.Amount):
        return plan
    if leaf.is_current or not state.graph.has_statements or not _is_time_dependent(state, candidate, plan.left, leaf):
        return plan
    facts, current_facts = (p.Join(plan.left, replace(leaf, is_current=flag)) for flag in (False, True))
    fact_count = len(state.evaluator.evaluate(facts))
    if fact_count > MAX_CHECKED_FACT_COUNT or len(state.evaluator.evaluate(current_facts)) == fact_count:
        return plan
    last_hop = match_hop(candidate.set_plan)
    if last_hop and last_hop.triple != leaf and not len(state.evaluator.evaluate(current_facts)):
        return plan  # an inner step only identifies someone, as in "the party of X"
    return replace(plan, right=current_facts.right)


def _is_time_dependent(state: SearchState, candidate: Candidate, source: p.Plan, leaf: p.Triple | p.Amount) -> bool:
    graph = state.graph
    relation_ids = graph.parse_relations(leaf.predicates if isinstance(leaf, p.Triple) else (leaf.predicate,))
    if (isinstance(leaf, p.Triple) and leaf.repeat) or leaf.subject not in get_variables(source):
        return False
    if not all(map(is_direct, relation_ids)) or not any(graph.get_property(entry).claims for entry in relation_ids):
        return False
    if has_dated_values(graph, relation_ids[0]) and not is_inverse(relation_ids[0]):
        # In any tense, a sum or a ranking takes one value of each thing.
        return is_present_tense(state) or isinstance(leaf, p.Amount)
    if not is_present_tense(state) or to_forward(relation_ids[0]) in graph.find_relations(
        *MEANING["tense"]["timeless_relations"]
    ):
        return False
    subjects = unique_sorted(state.evaluator.evaluate(source).columns[leaf.subject])
    end_ids = graph.find_relations(*MEANING["tense"]["end_relations"])
    has_ended = len(graph.edges.find_any_lists(subjects, end_ids)) >= len(subjects)
    is_about_other = is_inverse(relation_ids[0]) and isinstance(candidate.plan, p.Ask)
    return not has_ended or is_about_other or bool(state.question.get_trigger_mask("current"))

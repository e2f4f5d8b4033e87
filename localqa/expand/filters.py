"""Steps that keep some of a candidate's nodes by a property of their own: class, sex, name, or having a relation."""

from collections.abc import Iterator

from localqa.analyze.question import get_token_indices
from localqa.analyze.rules import RULES, stem
from localqa.expand.candidate import Candidate, DerivationStep, StepKind, select_best_steps
from localqa.expand.limits import MAX_NODE_COUNT, MAX_SOURCE_COUNT
from localqa.expand.state import SearchState, get_top_indices
from localqa.link.mentions import ClassMention
from localqa.logical_form.builders import ANSWER, follow, scan_subjects
from localqa.logical_form.expressions import Function, String, call
from localqa.logical_form.plans import AntiJoin, Filter, Join, Plan
from localqa.store.arrays import NO_NODES, union_sorted
from localqa.store.relation_ids import invert_relation, mask_inverse
from localqa.store.schema import CoarseType, Kind

MAX_STRING_FILTER_COUNT = 20_000
_SEX_BY_STEM = {stem(word): sex for sex in ("male", "female") for word in RULES["sexes"][sex].split()}
_SEX_BY_WORD = {word: sex for sex in ("male", "female") for word in RULES["sexes"][f"only_{sex}"].split()}
_TEXT_TESTS = {"starts_with": Function.STARTS_WITH, "contains": Function.CONTAINS}


def add_class_filters(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    nodes = candidate.nodes
    if len(nodes) > MAX_NODE_COUNT or state.graph.get_kind(nodes[0]) > Kind.UNNAMED:
        return
    applied: list[tuple[ClassMention, int]] = []
    for mention in state.get_free_classes(candidate):
        overlapping_counts = [count for other, count in applied if other.mask & mention.mask]
        if len(overlapping_counts) > 1 or len(nodes) in overlapping_counts:
            continue
        is_member, member_count = state.mask_class_members(candidate.set_plan, mention.rdf_class)
        # "Writers" are all writers, but a singular "state" may well be the one of a narrower class.
        is_too_narrow = mention.mask & state.class_noun_mask and any(
            other.is_stronger_than(mention) and count > member_count for other, count in applied
        )
        if not member_count or member_count in overlapping_counts or is_too_narrow:
            continue
        applied.append((mention, member_count))
        if (selectivity := member_count / len(nodes)) < 1:
            plan = Join(candidate.set_plan, state.get_class_scan(mention.rdf_class))
            yield state.extend(candidate, plan, state.make_class_step(StepKind.TYPE_FILTER, mention, selectivity))
        # Nodes with no class at all do not contradict the question.
        if selectivity == 1 or not (
            overlapping_counts or (state.graph.coarse_types[nodes[~is_member]] & CoarseType.TYPED).any()
        ):
            yield candidate.add_steps(state.make_class_step(StepKind.CLASS_CHECK, mention, selectivity))


def split_by_sex(state: SearchState, candidate: Candidate, mask: int) -> list[Candidate]:
    """`candidate`, and where a word in `mask` implies a sex, as "daughters" does, its nodes of that sex."""
    for index in get_token_indices(mask):
        sex = _SEX_BY_STEM.get(stem(state.question.get_word(index)))
        if sex and (plan := _filter_by_sex(state, candidate, sex)) and state.count_nodes(plan) < len(candidate.nodes):
            other = _filter_by_sex(state, candidate, "male" if sex == "female" else "female")
            other_count = state.count_nodes(other) if other else 0
            unfiltered = candidate.add_steps(
                DerivationStep(StepKind.UNFILTERED_SEX, 0, -0.3, selectivity=1 - other_count / len(candidate.nodes))
            )
            return [unfiltered, state.extend(candidate, plan)] if state.count_nodes(plan) else [unfiltered]
    return [candidate]


def add_sex_filters(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """Apply a word that only says the sex of the answers: "which women"."""
    nodes = candidate.nodes
    if len(nodes) > MAX_SOURCE_COUNT or not state.graph.get_coarse_type(nodes[0]) & CoarseType.PERSON:
        return
    for plan, _, mask in find_sex_filters(state, candidate):
        if count := state.count_nodes(plan):
            step = DerivationStep(StepKind.CLASS_CHECK, mask, 0.9, selectivity=count / len(nodes))
            yield state.extend(candidate, plan, step) if count < len(nodes) else candidate.add_steps(step)


def find_sex_filters(state: SearchState, candidate: Candidate) -> Iterator[tuple[Plan, Plan, int]]:
    """For each uncovered word that names a sex: the nodes of that sex, their recorded sexes, and the word's mask."""
    for index in get_token_indices(state.all_token_mask & ~candidate.covered_mask):
        sex = _SEX_BY_WORD.get(state.question.get_word(index))
        if sex and (plan := _filter_by_sex(state, candidate, sex)):
            predicates = state.graph.format_relations(state.graph.find_relations(*RULES["sexes"]["relations"])[:1])
            yield plan, follow(candidate.set_plan, predicates), 1 << index


def _filter_by_sex(state: SearchState, candidate: Candidate, sex: str) -> Plan | None:
    graph = state.graph
    for relation_id in graph.find_relations(*RULES["sexes"]["relations"])[:1]:
        if len(recorded := graph.edges.follow(candidate.nodes[:1000], (relation_id,))):
            # A sex that none of the nodes has is found by its name.
            named = (graph.names.lookup(sex) or (NO_NODES,))[0]
            choices = union_sorted(recorded, named[graph.edges.find_lists(named, invert_relation(relation_id))[1]])
            if not len(values := choices[[graph.get_name(node).lower() == sex for node in choices.tolist()]]):
                return None
            predicates = (state.get_predicate(invert_relation(relation_id)),)
            return Join(candidate.set_plan, follow(state.evaluator.make_values(values), predicates))
    return None


def add_absence_filters(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """Keep the nodes for which a relation is not recorded: "with no children"."""
    plan, negation_mask = candidate.set_plan, state.question.get_trigger_mask("negation") & ~candidate.covered_mask
    if not negation_mask or len(candidate.nodes) < 2:
        return
    relation_ids = state.summarize_relations(plan).relation_ids
    scores = state.relations.max_lexical_scores[relation_ids]
    mentions = [mention for mention in state.get_free_classes(candidate) if mention.mask > negation_mask][:1]
    scores = scores + sum(state.mask_relations_into(plan, mention.rdf_class) for mention in mentions)
    for index in get_top_indices(scores, 3):
        step = state.make_relation_step(
            StepKind.JOIN, candidate, int(relation_ids[index]), negation_mask, negation_mask
        )
        class_steps = [
            state.make_class_step(StepKind.CLASS_CHECK, mention)
            for mention in mentions
            if not mention.mask & step.mask and state.mask_relations_into(plan, mention.rdf_class)[index]
        ]
        filtered = AntiJoin(plan, scan_subjects(state.get_predicate(step.relation_id)))
        if (step.mask or class_steps) and state.count_nodes(filtered):
            negation = DerivationStep(StepKind.NEGATION, negation_mask, 0.7)
            yield state.extend(candidate, filtered, step, *class_steps, negation)


def add_presence_filters(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """Keep the nodes for which a relation is recorded, whatever its value: "that have a spouse"."""
    if not (having_mask := state.question.get_trigger_mask("having")) or len(candidate.nodes) < 2:
        return
    relation_ids = state.summarize_relations(candidate.set_plan).relation_ids
    scores = state.relations.max_lexical_scores[relation_ids] - mask_inverse(relation_ids)
    steps = (
        state.make_relation_step(StepKind.JOIN, candidate, relation_id, anchor_mask=having_mask)
        for relation_id in relation_ids[get_top_indices(scores, 3)].tolist()
    )
    for step in select_best_steps(steps, 1):
        plan = Join(candidate.set_plan, scan_subjects(state.get_predicate(step.relation_id)))
        if step.is_named and step.mask & having_mask << 1 and 0 < (count := state.count_nodes(plan)) <= MAX_NODE_COUNT:
            yield state.extend(candidate, plan, step._replace(selectivity=count / len(candidate.nodes)))


def add_string_filters(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """Keep the nodes whose label passes a test: "that start with the letter K"."""
    question = state.question
    for trigger in question.triggers if len(candidate.nodes) <= MAX_STRING_FILTER_COUNT else ():
        end = trigger.mask.bit_length()
        mask = trigger.mask | 1 << end
        if trigger.kind in _TEXT_TESTS and end < len(question.tokens) and not mask & candidate.covered_mask:
            condition = call(_TEXT_TESTS[trigger.kind], ANSWER, String(question.quote(1 << end).lower()))
            if state.count_nodes(plan := Filter(candidate.set_plan, condition)):
                yield state.extend(
                    candidate, plan, DerivationStep(StepKind.STRING_FILTER, mask, state.get_weight(mask))
                )

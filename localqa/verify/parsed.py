"""The checks for the parser's candidates, whose steps are aligned with the words after decoding."""

from itertools import product

from localqa.analyze.question import get_first_index, get_token_indices, make_mask, merge_masks
from localqa.analyze.rules import RULES, stem
from localqa.expand.candidate import Candidate
from localqa.expand.state import SearchState
from localqa.expand.tables.generator import find_table_directive_mask
from localqa.logical_form.traversal import find_ordering
from localqa.store.arrays import isin_sorted
from localqa.store.relation_ids import invert_relation
from localqa.store.schema import Kind
from localqa.store.spelling import split_words
from localqa.verify.failure import Failure, FailureKind

_SEX_STEMS = frozenset(stem(word) for sex in ("male", "female") for word in RULES["sexes"][sex].split())
_GROUP_WORDS = frozenset({"each", "every", "per"})
_SORT_WORDS = frozenset({"sorted", "ascending", "descending", "alphabetical", "alphabetically"})


def check_grouping(state: SearchState, candidate: Candidate) -> Failure | None:
    """One number is no answer for "each" of several things. A list is: "the name of each club"."""
    mask = find_table_directive_mask(state) & state.get_word_mask(_GROUP_WORDS) if candidate.is_scalar else 0
    return Failure(FailureKind.UNAPPLIED_OPERATOR, mask) if mask & ~candidate.covered_mask else None


def check_sorting(state: SearchState, candidate: Candidate) -> Failure | None:
    mask = state.get_word_mask(_SORT_WORDS) & ~candidate.covered_mask
    return Failure(FailureKind.UNAPPLIED_OPERATOR, mask) if mask and not find_ordering(candidate.plan) else None


def check_sex(state: SearchState, candidate: Candidate) -> Failure | None:
    """ "Daughters" is not just the relation "child": a value or the relation's own name must give the sex."""
    value_mask = merge_masks(step.mask for step in candidate.steps if step.mention)
    names = (state.graph.get_property(step.relation_id).names for step in candidate.steps if step.has_relation)
    name_stems = {stem(word) for entry in names for name in entry for word in split_words(name)}
    relation_mask = merge_masks(step.mask for step in candidate.steps if step.has_relation)
    for index in get_token_indices(relation_mask & ~value_mask):
        if stem(state.question.words[index]) in _SEX_STEMS - name_stems:
            return Failure(FailureKind.UNCOVERED_WORD, 1 << index)
    return None


def check_echo(state: SearchState, candidate: Candidate) -> Failure | None:
    """A value of the question is not its own answer, unless the question chooses among several."""
    mentions = [step.mention for step in candidate.steps if step.mention]
    if len(mentions) != 1 or candidate.is_scalar or candidate.columns or len(candidate.nodes) != 1:
        return None
    return Failure(FailureKind.WRONG_TYPE) if candidate.nodes[0] in mentions[0].nodes else None


def check_agent(state: SearchState, candidate: Candidate) -> Failure | None:
    """In "which films were directed by X and ...", X directed every answer, whatever else the plan joins."""
    steps, question = candidate.steps, state.question
    if candidate.is_scalar or candidate.columns or "or" in question.words or question.get_trigger_mask("negation"):
        return None
    class_mask = merge_masks(step.mask for step in steps if step.class_mention)
    for verb, agent in product(steps, steps):
        is_agent = state.get_word_mask({"by"}) & verb.mask << 1 & agent.mask >> 1
        subject_mask = state.content_token_mask & make_mask(0, get_first_index(verb.mask)) if is_agent else 0
        if verb.has_relation and agent.mention and subject_mask.bit_count() == 1 and subject_mask & class_mask:
            relation_ids = (verb.relation_id, invert_relation(verb.relation_id))
            objects = state.graph.edges.follow(agent.mention.nodes, relation_ids)
            is_entity = state.graph.get_kind(candidate.nodes[0]) <= Kind.UNNAMED if len(candidate.nodes) else False
            if is_entity and not isin_sorted(candidate.nodes, objects).all():
                return Failure(FailureKind.WRONG_RELATION, verb.mask)
    return None

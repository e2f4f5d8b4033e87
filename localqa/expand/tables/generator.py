"""Propose the table whose parts resolve best."""

from collections.abc import Iterator
from dataclasses import dataclass

from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState, memoize_per_question
from localqa.expand.subquestions import QuestionResolver, SubQuestions
from localqa.expand.tables.assembly import Table, build_candidate
from localqa.expand.tables.directives import Directives, extract_directives
from localqa.expand.tables.filters import split_alternatives
from localqa.expand.tables.group_requests import GroupRequest, parse_groups
from localqa.expand.tables.groups import GroupResolver
from localqa.expand.tables.listings import ListingResolver
from localqa.expand.tables.names import read_phrase
from localqa.expand.tables.phrases import WORDS, Phrase
from localqa.expand.tables.requests import TableRequest, parse_table
from localqa.expand.tables.subjects import resolve_subject
from localqa.expand.terminal_operators import count_nodes

MAX_SEGMENTATION_COUNT = 8
PROBABILITY_EXPONENT = 0.25  # the weight of the parts' probability against the prior of their segmentation


def has_table_cue(state: SearchState) -> bool:
    """A cheap test that every question for a table passes."""
    question = state.question
    # "Directed by Burton" and "starts with the letter" are conditions.
    condition_mask = state.capital_mask >> 1 & state.get_word_mask({"by", "with"})
    condition_mask |= question.get_trigger_mask("starts_with", "contains")
    return question.answer_type != "boolean" and (
        bool(state.get_word_mask(WORDS["cue"]) & ~condition_mask)
        or any(token.opens_clause for token in question.tokens[1:])
        or any(ordering.limit > 1 for ordering in question.orderings)
        or len(question.orderings) > 1
        or (state.relations.names.is_small and bool(question.comparisons))
    )


@memoize_per_question
def _read_directives(state: SearchState) -> Directives:
    return extract_directives(read_phrase(state))


def find_table_directive_mask(state: SearchState) -> int:
    """The tokens that only a table accounts for: a sort order, or "each" or "per" before a group's key."""
    if not has_table_cue(state):
        return 0
    directives = _read_directives(state)
    marker = directives.body.find("group_marker")
    return directives.required_mask | (marker["marker"].mask if marker else 0)


def find_disjunction_mask(state: SearchState) -> int:
    """The tokens of an "or" between two conditions."""
    if "or" not in state.question.words or not has_table_cue(state):
        return 0
    body = _read_directives(state).body
    return body.mask & ~body.remove("condition_disjunction").mask if any(split_alternatives(body)) else 0


@dataclass(frozen=True)
class TableGenerator:
    resolver: QuestionResolver

    def generate_proposals(self, state: SearchState) -> Iterator[Proposal]:
        if not has_table_cue(state):
            return
        directives, questions = _read_directives(state), SubQuestions(state, self.resolver)
        best, best_score = None, 0.0
        for request in _list_requests(state, directives)[:MAX_SEGMENTATION_COUNT]:
            if request.prior <= best_score * 1.05:
                break
            table = _resolve_request(state, questions, request, directives)
            score = request.prior * table.probability**PROBABILITY_EXPONENT if table else 0.0
            if table and score > best_score and (candidate := build_candidate(state, table, state.all_token_mask)):
                best, best_score = Proposal(candidate, table.probability, "table"), score
        if best:
            yield best
        elif not directives.sorts:
            yield from _generate_union_proposals(state, questions, directives.body)


def _generate_union_proposals(state: SearchState, questions: SubQuestions, body: Phrase) -> Iterator[Proposal]:
    """The members that meet any of several conditions, or their number. It is a plain answer."""
    counted = body.find("counted")
    phrase = counted["rest"] if counted else body
    if not any(split_alternatives(phrase)) or not (subject := resolve_subject(state, questions, phrase)):
        return
    first, *others = subject.field.steps
    candidate = Candidate.start(subject.plan, state.evaluator.get_nodes(subject.plan), first).add_steps(*others)
    rest_mask = state.all_token_mask & ~candidate.covered_mask
    candidate = candidate.add_steps(DerivationStep(StepKind.TABLE, rest_mask, 0))
    yield Proposal(count_nodes(candidate, 0) if counted else candidate, subject.field.probability, "table")


def _list_requests(state: SearchState, directives: Directives) -> list[GroupRequest | TableRequest]:
    body = directives.body
    requests: list[GroupRequest | TableRequest] = list(parse_groups(body, "compare" in state.question.words))
    if not requests or not (body.find("counted") or body.find("aggregated")):
        requests += parse_table(body, bool(directives.sorts))
    if directives.limit and not directives.required_mask and not directives.sorts[0].key:
        # The search answers "the five largest states" without a table.
        requests = [entry for entry in requests if isinstance(entry, GroupRequest) or entry.attributes]
    return sorted(requests, key=lambda request: -request.prior)


def _resolve_request(
    state: SearchState, questions: SubQuestions, request: GroupRequest | TableRequest, directives: Directives
) -> Table | None:
    if isinstance(request, GroupRequest):
        return GroupResolver(state, questions).resolve(request, directives)
    is_set = bool(directives.sorts) or (request.shows_subject and directives.body.has_word("plural_pronoun"))
    subject = resolve_subject(state, questions, request.subject, is_set)
    return ListingResolver(state, questions, subject).resolve(request, directives) if subject else None

"""The age of a person or a thing: now, at its end, on a given date or at an event."""

from collections.abc import Iterator

from localqa.analyze.quantities import MONTHS
from localqa.analyze.question import get_first_index, get_token_indices, make_mask
from localqa.expand.arithmetic.elapsed import Moment, generate_elapsed_time, get_current_day, read_times
from localqa.expand.arithmetic.matching import Constraints, choose_operands
from localqa.expand.arithmetic.operands import Operand, find_labelled, find_uncovered, get_label, get_subject_name
from localqa.expand.arithmetic.periods import find_period, read_qualifier
from localqa.expand.arithmetic.proposals import build_stored_proposal
from localqa.expand.arithmetic.request import WORDS, Request, get_phrase_mask, get_word_mask
from localqa.expand.arithmetic.subjects import Span, ask_operand, find_spans, quote_tokens, resolve_phrase
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.expand.subquestions import SubQuestions
from localqa.logical_form.expressions import Instant
from localqa.store import schema
from localqa.store.instants import split_fractional_year

_PRONOUNS = "he she they it his her their its him"


def generate_ages(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Proposal]:
    for span in _generate_subjects(state, request, questions):
        for subject in span:
            if proposals := list(_generate_age(state, request, questions, subject)):
                yield from proposals
                return
            if find_labelled(state, subject, "birth"):
                break  # a lesser homonym is no substitute for a person whose age cannot be told


def _generate_subjects(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Span]:
    """The phrase before the event's clause, and else the name that opens that phrase."""
    mask = state.all_token_mask & ~request.mask & ~get_phrase_mask(state, "death", "now", "hypothetical", "amount")
    mask &= ~find_given_date(state)[1] & ~get_word_mask(state, "turn turned turning turns")
    if (clause_mask := _find_clause(state)) and mask & ~clause_mask & state.content_token_mask:
        mask &= ~clause_mask
    elif clause_mask:  # "When A married B, how old was he?"
        mask &= clause_mask
    if get_word_mask(state, "and") & mask & ~sum(set(state.name_masks)):
        return
    first_bit = (content_mask := mask & state.content_token_mask) & -content_mask
    spans = [span for span in find_spans(state, request.mask) if span[0].mask & first_bit]
    is_possessor = any(state.question.get_word(span[0].mask.bit_length()) == "'s" for span in spans)
    names = sorted(spans, key=lambda span: -span[0].mask.bit_count())
    if not is_possessor:
        yield from names
    yield [entry for entry in resolve_phrase(state, questions, mask) if not entry.amount and not entry.candidate.value]
    if is_possessor:
        yield from (span for span in names if request.mask >> span[0].mask.bit_length() + 1 & 1)


def _find_clause(state: SearchState) -> int:
    """The tokens of a clause that starts with "when"."""
    if not (when_mask := get_word_mask(state, "when")):
        return 0
    start, tokens = get_first_index(when_mask), state.question.tokens
    end = next((index for index in range(start + 1, len(tokens)) if tokens[index].opens_clause), len(tokens))
    return make_mask(start, end)


def find_given_date(state: SearchState) -> tuple[Instant | int | None, int]:
    """The one year or day that the question states outside a name, and its mask."""
    comparisons = [entry for entry in state.question.comparisons if entry.quantity and entry.date_sign == "="]
    dates = [
        entry.quantity
        for entry in comparisons
        if not any(entry.mask & name and name & ~entry.mask for name in state.name_masks)
    ]
    if len(dates) != 1 or not (date := dates[0]) or date.until is None:
        return None, 0
    if date.until - date.value == 1:
        return int(date.value), date.mask
    is_day = date.until - date.value < 0.01
    return (Instant(*split_fractional_year(date.value)), date.mask) if is_day else (None, 0)


def _generate_age(
    state: SearchState, request: Request, questions: SubQuestions, subject: Operand
) -> Iterator[Proposal]:
    mask = request.mask | get_phrase_mask(state, "now", "hypothetical", "amount")
    mask |= get_word_mask(state, "turn turned turning turns")
    is_bare = not find_uncovered(state, mask, [subject])
    if is_bare and (stored := find_labelled(state, subject, "age")):
        yield build_stored_proposal(state, stored)
        return
    if not (start := find_labelled(state, subject, "birth", "creation", "start")):
        return
    end = find_labelled(state, subject, "death", "dissolution")
    date, date_mask = find_given_date(state)
    if is_bare:
        yield from _generate_present_age(state, request, start, end)
    elif not find_uncovered(state, mask | get_phrase_mask(state, "death") | date_mask, [subject]) and (
        get_phrase_mask(state, "death")
    ):
        is_consistent = end and (date is None or int(read_times(state, date)[0]) == int(read_times(state, end)[0]))
        yield from generate_elapsed_time(state, start, end, request.unit) if end and is_consistent else ()
    elif event := date if not find_uncovered(state, mask | date_mask, [subject]) else None:
        yield from _generate_age_at(state, request, start, end, event)
    elif dated_event := _find_event(state, questions, subject, mask):
        yield from _generate_age_at(state, request, start, end, dated_event)


def _generate_age_at(
    state: SearchState, request: Request, start: Operand, end: Operand | None, event: Moment
) -> Iterator[Proposal]:
    """Nobody has an age after their death, unless the question asks how old they would have been."""
    is_posthumous = end and int(read_times(state, event)[0]) > read_times(state, end)[-1]
    if not is_posthumous or get_phrase_mask(state, "hypothetical"):
        yield from generate_elapsed_time(state, start, event, request.unit)


def _generate_present_age(
    state: SearchState, request: Request, start: Operand, end: Operand | None
) -> Iterator[Proposal]:
    name, is_person = get_subject_name(state, start), get_label(state, start).lower() in WORDS["relations"]["birth"]
    if get_phrase_mask(state, "hypothetical") or not (end or (is_person and is_presumed_dead(state, start))):
        yield from generate_time_until_today(state, start, request.unit)
    elif end and len(start.candidate.nodes) == 1:
        note = (
            f"{name} has died; this is the age at death."
            if is_person
            else f"{name} no longer exists; this is its age at the end."
        )
        yield from generate_elapsed_time(state, start, end, request.unit, [note])


def is_presumed_dead(state: SearchState, birth: Operand) -> bool:
    """Whether a person without a date of death has another fact of death, or was born too long ago."""
    relation_ids = state.graph.find_relations(*WORDS["relations"]["death_evidence"], *WORDS["relations"]["death"])
    if len(state.graph.edges.find_any_lists(birth.candidate.nodes, relation_ids)):
        return True
    return bool(get_current_day().year - min(read_times(state, birth), default=0) > WORDS["limits"]["max_lifespan"])


def generate_time_until_today(state: SearchState, start: Moment, unit: str) -> Iterator[Proposal]:
    today = get_current_day()
    note = f"As of {today.day} {MONTHS[today.month - 1].title()} {today.year}, by this computer's clock."
    return generate_elapsed_time(state, start, today, unit, [note])


def _find_event(state: SearchState, questions: SubQuestions, subject: Operand, reserved_mask: int) -> Operand | None:
    """A statement of the subject, another of its dates, or else the answer to "when" and the rest of the question."""
    ending_mask = get_phrase_mask(state, "ending")
    if period := find_period(state, subject, reserved_mask | ending_mask):
        iris = (schema.END_TIME,) if ending_mask else (schema.START_TIME, schema.POINT_IN_TIME)
        return next(filter(None, (read_qualifier(state, period, iri) for iri in iris)), None)
    release_mask = get_phrase_mask(state, "release")
    defaults = ("release",) if release_mask else ("occurrence",)
    constraints = Constraints(reserved_mask | subject.mask | release_mask, is_date=True, defaults=defaults)
    others = find_spans(state, reserved_mask | subject.mask)
    choices = [[[subject]], *([span] for span in others)]
    if operands := choose_operands(state, choices, constraints):
        return operands[0]
    mask = (_find_clause(state) or state.all_token_mask) & ~reserved_mask & ~get_word_mask(state, "when at did was")
    pronoun_mask, name = get_word_mask(state, _PRONOUNS) & mask, quote_tokens(state, subject.mask)
    words = (
        name if pronoun_mask >> index & 1 else state.question.quote(1 << index) for index in get_token_indices(mask)
    )
    event = ask_operand(state, questions, f"When did {' '.join(words)}?", mask)
    return event if event and event.is_date and not find_uncovered(state, reserved_mask, [subject, event]) else None

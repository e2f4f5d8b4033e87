"""The calculation and the unit that a question asks for, found from the word lists of `words.toml`."""

import re
import tomllib
from collections.abc import Iterator
from enum import StrEnum
from itertools import product
from pathlib import Path
from typing import NamedTuple

from localqa.analyze.question import get_first_index, get_token_indices, make_mask, merge_masks
from localqa.analyze.rules import ADJECTIVES, Adjective
from localqa.expand.state import SearchState, memoize_per_question
from localqa.store.vocabulary import load_units

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
_MAX_UNIT_LENGTH = 4  # tokens
_QUANTIFIERS = {
    word: Adjective(1, more, None, "") for word, more in (("more", True), ("less", False), ("fewer", False))
}


class Operator(StrEnum):
    CONVERSION = "conversion"
    AGE = "age"
    DURATION = "duration"
    DIFFERENCE = "difference"
    RATIO = "ratio"
    FRACTION = "fraction"
    PERCENTAGE = "percentage"
    DENSITY = "density"
    PER_CAPITA = "per_capita"
    SUM = "sum"
    AVERAGE = "average"


class Request(NamedTuple):
    """`unit` is a name in the unit table. `comparative` is the adjective of `comparative_mask`, such as "taller"."""

    operator: Operator
    operator_mask: int
    unit: str = ""
    unit_mask: int = 0
    comparative: Adjective | None = None
    comparative_mask: int = 0

    @property
    def mask(self) -> int:
        return self.operator_mask | self.unit_mask

    @property
    def dimension(self) -> str:
        return load_units()[self.unit].dimension if self.unit else ""


def _index_phrases() -> dict[str, list[tuple[list[str], str]]]:
    """For each first word, the phrases that start with it and their kinds."""
    index: dict[str, list[tuple[list[str], str]]] = {}
    for kind, patterns in (WORDS["operators"] | WORDS["modifiers"]).items():
        for pattern in patterns:
            choices = [part.rstrip("?").split("|") + [""] * part.endswith("?") for part in pattern.split()]
            for words in (list(filter(None, choice)) for choice in product(*choices)):
                index.setdefault(words[0], []).append((words, kind))
    return index


_PHRASES = _index_phrases()
_UNIT_NAMES = {
    " ".join(re.findall(r"[^\W_]+", name)): unit.names[0]
    for unit in load_units().values()
    for name in unit.names
    if name[0].isalpha() and name.isascii()
}
# A question without one of these words asks for no calculation.
_TRIGGER_WORDS = frozenset(
    {name.split()[-1] for name in _UNIT_NAMES} - {"s"}
    | {"how", "per", "fit", "fits"}
    | {words[-1] for entries in _PHRASES.values() for words, kind in entries if kind in WORDS["operators"]}
    - {"the", "in", "into", "as", "its", "his", "her", "their", "over"}
)


@memoize_per_question
def _find_phrases(state: SearchState) -> dict[str, int]:
    words, masks = state.question.words, dict[str, int]()
    for start, word in enumerate(words):
        for phrase, kind in _PHRASES.get(word, ()):
            mask = make_mask(start, start + len(phrase))
            if words[start : start + len(phrase)] == phrase and not _is_in_name(state, mask):
                masks[kind] = masks.get(kind, 0) | mask
    return masks


def _is_in_name(state: SearchState, mask: int) -> bool:
    """ "The Age of Innocence" asks for no age."""
    return any(
        name & mask == mask and (name & ~mask & state.content_token_mask or mask & state.capital_mask)
        for name in state.name_masks
    )


def get_phrase_mask(state: SearchState, *kinds: str) -> int:
    """The tokens of the question's phrases of `kinds`, which are keys of `operators` or `modifiers`."""
    return merge_masks(_find_phrases(state).get(kind, 0) for kind in kinds)


def get_word_mask(state: SearchState, words: str) -> int:
    """The tokens that are among the space-separated `words`."""
    vocabulary = words.split()
    return merge_masks(1 << index for index, word in enumerate(state.question.words) if word in vocabulary)


def get_filler_mask(state: SearchState, *kinds: str) -> int:
    return get_word_mask(state, " ".join(WORDS["fillers"][kind] for kind in kinds))


@memoize_per_question
def parse_request(state: SearchState) -> Request | None:
    """None if the question asks for no calculation and no unit."""
    question = state.question
    has_symbol = "%" in question.text or "°" in question.text
    if question.answer_type == "boolean" or (_TRIGGER_WORDS.isdisjoint(question.words) and not has_symbol):
        return None
    unit, unit_mask = _find_unit(state)
    request = Request(Operator.CONVERSION, 0, unit, unit_mask, *_find_comparative(state))
    for operator, mask in _list_operators(state, request):
        if mask and _is_asked_for(state, mask, operator):
            return request._replace(operator=operator, operator_mask=mask)
    return request if unit else None


def _find_unit(state: SearchState) -> tuple[str, int]:
    """The unit after "in" or "how many", in parentheses or ending a keyword query, outside numbers and names."""
    question, prefix_mask = state.question, get_phrase_mask(state, "unit_prefix")
    quantity_mask = merge_masks(entry.mask for entry in question.comparisons if entry.quantity)
    is_keyword_query = all(token.weight or token.word in ("of", "'s") for token in question.tokens)
    for start, token in enumerate(question.tokens[1:], 1):
        ends = range(min(start + _MAX_UNIT_LENGTH, len(question.tokens)), start, -1)
        if not (prefix_mask >> start - 1 & 1 or question.text[token.start - 1] == "("):
            is_last = is_keyword_query and start > 1 and not token.capital and len(question.tokens) in ends
            ends = ends[: int(is_last)]
        for end in ends:
            name, mask = " ".join(question.words[start:end]), make_mask(start, end)
            if name.removeprefix("degrees ") in ("c", "f") and (end > start + 1 or "°" in question.text):
                name = "celsius" if name[-1] == "c" else "fahrenheit"
            is_in_longer_name = any(entry & mask and entry >> end for entry in state.name_masks)
            if (unit := _UNIT_NAMES.get(name)) and not mask & quantity_mask and not is_in_longer_name:
                # "In which year" and "in the second" ask for no unit, and neither does "in year order".
                if name in ("year", "month", "day", "second"):
                    break
                return unit, mask
    return "", 0


def _find_comparative(state: SearchState) -> tuple[Adjective | None, int]:
    question = state.question
    bound_mask = merge_masks(entry.mask for entry in question.comparisons if entry.quantity)
    for index, word in enumerate(question.words):
        adjective = _QUANTIFIERS.get(word) or ADJECTIVES.get(word)
        if adjective and adjective.degree == 1 and not (bound_mask | state.capital_mask) >> index & 1:
            graded = ADJECTIVES.get(question.get_word(index + 1)) if word in _QUANTIFIERS else None
            if graded and graded.more is not None:  # "less expensive"
                return Adjective(1, graded.more == adjective.more, None, graded.hints), 0b11 << index
            return adjective, 1 << index
    return None, 0


def _list_operators(state: SearchState, request: Request) -> Iterator[tuple[Operator, int]]:
    """Each operator with the mask of its words, in order of precedence."""
    amount_mask, times_mask = get_phrase_mask(state, "amount"), get_phrase_mask(state, "times")
    excess_mask = get_phrase_mask(state, "excess", "shortfall", "change", "decrease")
    yield Operator.PERCENTAGE, get_phrase_mask(state, "percentage")
    yield Operator.PERCENTAGE, _find_word_before_percent_sign(state)
    yield Operator.RATIO, get_phrase_mask(state, "ratio")
    yield Operator.RATIO, times_mask if times_mask and request.comparative else 0
    yield Operator.FRACTION, get_phrase_mask(state, "fraction")
    yield Operator.DIFFERENCE, get_phrase_mask(state, "difference")
    # "How many metres higher" is a difference, but "how many peaks are higher" is a count.
    is_how_much = get_word_mask(state, "much") & amount_mask
    is_measured = is_how_much or request.unit_mask >> 1 & amount_mask
    if request.comparative_mask >> 1 & amount_mask or (is_measured and request.comparative):
        yield Operator.DIFFERENCE, amount_mask
    if (
        is_measured
        and excess_mask
        and (state.question.words[-1] == "by" or get_phrase_mask(state, "change", "decrease"))
    ):
        yield Operator.DIFFERENCE, amount_mask
    for operator in (Operator.DENSITY, Operator.PER_CAPITA, Operator.AGE):
        yield operator, get_phrase_mask(state, operator)
    yield Operator.DENSITY, request.unit_mask * (request.dimension == "population density")
    if get_word_mask(state, "and plus add"):
        yield from ((operator, get_phrase_mask(state, operator)) for operator in (Operator.AVERAGE, Operator.SUM))
    yield Operator.DURATION, get_phrase_mask(state, "duration") * (request.dimension in ("", "time"))
    yield Operator.DURATION, request.unit_mask * (request.dimension == "time")


def _find_word_before_percent_sign(state: SearchState) -> int:
    """The sign is no token, so "what" stands for it in "what % of"."""
    question = state.question
    indices = get_token_indices(get_word_mask(state, "what which many in as a"))
    return next((1 << index for index in indices if question.text[question.tokens[index].end :].lstrip()[:1] == "%"), 0)


def _is_asked_for(state: SearchState, mask: int, operator: Operator) -> bool:
    """Whether the operator gives the answer. In "which country has the highest density" it only selects."""
    question, start = state.question, get_first_index(mask)
    if question.answer_type in ("person", "place"):
        return False
    if any(0 <= start - ordering.mask.bit_length() <= 1 for ordering in question.orderings):
        return False
    if question.answer_type == "number" or question.words[start] in ("what", "which", "how", "by"):
        is_noun = operator in (Operator.AGE, Operator.DENSITY) and question.words[start] not in ("how", "what")
        is_count = is_noun and question.get_trigger_mask("count") and not get_word_mask(state, "per")
        return not is_count
    focus_index = get_first_index(question.focus_mask)
    is_other_focus = focus_index > 0 and question.words[focus_index - 1] in ("which", "what")
    return bool(question.focus_mask & mask) or not (is_other_focus or question.focus_mask & state.class_noun_mask)


def get_key_word_mask(state: SearchState, request: Request) -> int:
    """The last content word of the operator, such as "density" in "population density"."""
    indices = get_token_indices(request.operator_mask & state.content_token_mask)
    return 1 << indices[-1] if indices else request.operator_mask

"""An analyzed question, which is immutable. A set of tokens is a mask: an integer with one bit for each token."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import or_

from localqa.store.vocabulary import Unit

POSSESSIVE = "'s"


def make_mask(start: int, end: int) -> int:
    return (1 << end) - (1 << start)


@lru_cache(65536)
def get_token_indices(mask: int) -> tuple[int, ...]:
    return tuple(index for index in range(mask.bit_length()) if mask >> index & 1)


def split_into_spans(mask: int) -> list[int]:
    """The runs of adjacent tokens in `mask`."""
    spans: list[int] = []
    for index in get_token_indices(mask):
        if spans and spans[-1].bit_length() == index:
            spans[-1] |= 1 << index
        else:
            spans.append(1 << index)
    return spans


def merge_masks(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def get_first_index(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def mask_between(first: int, second: int) -> int:
    """The mask of the tokens between the masks `first` and `second`."""
    return make_mask(0, get_first_index(max(first, second))) & ~make_mask(0, min(first, second).bit_length())


@dataclass(frozen=True, slots=True)
class Token:
    word: str
    start: int
    end: int
    weight: float  # 1 for a content word, 0 for a stop word
    capital: bool  # capitalized, other than by sentence or title case
    opens_clause: bool
    hints: str = ""

    @property
    def key(self) -> str:
        """The token's part of a name key."""
        return self.word if self.word.isalnum() else "".join(char for char in self.word if char not in "'.,")


@dataclass(frozen=True, slots=True)
class OperatorTrigger:
    kind: str
    mask: int


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number, or the period from `value` up to but excluding `until`."""

    mask: int
    value: float
    unit: Unit | None = None
    until: float | None = None


@dataclass(frozen=True, slots=True)
class Ordering:
    """ "The second largest": `more` and `later` give the direction for numbers and for dates, or None."""

    mask: int
    more: bool | None
    later: bool | None
    offset: int = 0
    limit: int = 1
    counts: bool = False  # may rank by a count


@dataclass(frozen=True, slots=True)
class Comparison:
    """ "Over 8 km", "before 1900", "older than": the operator for numbers and for dates, and its operand.

    Without a quantity, the operand is the next entity that the question mentions.
    """

    mask: int
    number_sign: str | None
    date_sign: str | None
    quantity: Quantity | None = None
    upper: Quantity | None = None


@dataclass(frozen=True)
class Question:
    """`text` is the whole input. `tokens` are those of its request, without greetings and context sentences."""

    text: str
    tokens: tuple[Token, ...]
    triggers: tuple[OperatorTrigger, ...] = ()
    orderings: tuple[Ordering, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    answer_type: str = "thing"  # or person, place, date, number, boolean
    focus_mask: int = 0  # the nouns that name the answer's class: "which *river*"
    unresolved_pronoun_mask: int = 0  # pronouns and demonstratives with no antecedent in the text or the bindings
    is_foreign: bool = False  # it is written in another language than English

    @cached_property
    def words(self) -> list[str]:
        return [token.word for token in self.tokens]

    def get_trigger_mask(self, *kinds: str) -> int:
        """The mask of all triggers of `kinds`."""
        return sum(trigger.mask for trigger in self.triggers if trigger.kind in kinds)

    def get_capital_mask(self) -> int:
        return sum([1 << index for index, token in enumerate(self.tokens) if token.capital])

    def get_weight(self, mask: int) -> float:
        return sum([self.tokens[index].weight for index in get_token_indices(mask)])

    def get_word(self, index: int) -> str:
        return self.tokens[index].word if 0 <= index < len(self.tokens) else ""

    def get_gap(self, index: int) -> str:
        """The text before the token `index`, from the previous token. After the last token, the rest of the text."""
        start = self.tokens[index - 1].end if index else 0
        return self.text[start : self.tokens[index].start if index < len(self.tokens) else None]

    def get_character_range(self, mask: int) -> tuple[int, int]:
        return self.tokens[get_first_index(mask)].start, self.tokens[mask.bit_length() - 1].end

    def quote(self, mask: int) -> str:
        return self.text[slice(*self.get_character_range(mask))]

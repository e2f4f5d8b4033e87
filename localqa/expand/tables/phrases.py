"""A question as a sequence of words that the patterns of `grammar.toml` match, cut and rearrange."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from localqa.analyze.question import POSSESSIVE, merge_masks
from localqa.analyze.rules import ADJECTIVES, LIGHT_WORDS, STOP_WORDS, get_singulars
from localqa.expand.subquestions import PLACEHOLDER
from localqa.link.mentions import Mention

_GRAMMAR = tomllib.loads(Path(__file__).with_name("grammar.toml").read_text(encoding="utf-8"))
WORDS = {name: frozenset(words.split()) for name, words in _GRAMMAR["words"].items()}
RELATIONS: dict[str, list[str]] = _GRAMMAR["relations"]
_PATTERN_TOKEN = re.compile(r"\(\w+:|\(\?<?[!=]|<\w+>|[\w',]+|\S")
_SUPERLATIVES, _COMPARATIVES, _ADJECTIVES = (
    "|".join(form for form, adjective in ADJECTIVES.items() if adjective.degree == degree) for degree in (2, 1, 0)
)
_BUILT_IN_PATTERNS = {
    "superlative": rf"(?:{_SUPERLATIVES}|(?:most|least) (?:{_ADJECTIVES})) ",
    "comparative": rf"(?:{_COMPARATIVES}|more|less|fewer) ",
    "plural": r"(?:[a-z]{2,}[^s ]s|people|children|men|women) ",
    "adjective": rf"(?:{_ADJECTIVES}) ",
    "participle": r"[a-z]{3,}(?:ed|ing) ",
}


class Word(NamedTuple):
    """Patterns match `symbol`, and sub-questions spell `text`. A word that the question lacks has no `mask`."""

    symbol: str
    text: str
    mask: int = 0
    names: tuple[tuple[Mention, ...], ...] = ()  # for NAME and LIST, the mentions of each name
    value: float = 0.0  # of a NUMBER


COMMA, IT = Word(",", ","), Word("IT", PLACEHOLDER)


@dataclass(frozen=True)
class Phrase:
    words: tuple[Word, ...] = ()

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, span: slice) -> Phrase:
        return Phrase(self.words[span])

    def __add__(self, other: Phrase | Word | str) -> Phrase:
        if isinstance(other, str):
            return self + make_phrase(other)
        return Phrase(self.words + (other.words if isinstance(other, Phrase) else (other,)))

    def __radd__(self, text: str) -> Phrase:
        return make_phrase(text) + self

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        return tuple(word.symbol for word in self.words)

    @property
    def mask(self) -> int:
        return merge_masks(word.mask for word in self.words)

    @property
    def text(self) -> str:
        return "".join(" " * (word.symbol not in (",", POSSESSIVE)) + word.text for word in self.words).strip()

    @property
    def content(self) -> Phrase:
        """Without stop words and commas."""
        return Phrase(tuple(word for word in self.words if word.symbol not in STOP_WORDS and word != COMMA))

    @property
    def is_empty(self) -> bool:
        """Whether it has only stop words and fillers."""
        return LIGHT_WORDS.issuperset(self.content.symbols)

    @property
    def has_name(self) -> bool:
        return any(word.names for word in self.words)

    @property
    def singular(self) -> str:
        """The text, with its last word in the singular."""
        return " ".join([*self[:-1].text.split(), *map(to_singular, self.symbols[-1:])])

    @property
    def has_plural(self) -> bool:
        return any(get_singulars(symbol) for symbol in self.content.symbols)

    def has_word(self, *word_lists: str) -> bool:
        return any(not WORDS[name].isdisjoint(self.symbols) for name in word_lists)

    def starts_with(self, *word_lists: str) -> bool:
        return self[:1].has_word(*word_lists)

    def find_all(self, pattern: str) -> Iterator[Match]:
        """The matches of the pattern named `pattern`, which do not overlap."""
        line = "".join(symbol + " " for symbol in self.symbols)
        for match in _compile_pattern(pattern).finditer(line):
            spans = {
                name.rstrip("0123456789"): slice(*(line.count(" ", 0, offset) for offset in match.span(name)))
                for name, text in match.groupdict().items()
                if text
            }
            if match[0]:
                yield Match(self, line.count(" ", 0, match.start()), line.count(" ", 0, match.end()), spans)

    def find(self, pattern: str) -> Match | None:
        return next(self.find_all(pattern), None)

    def remove(self, pattern: str) -> Phrase:
        """Without any match of `pattern`."""
        return sum(self.split(pattern, keep_empty=True), Phrase())

    def split(self, pattern: str, keep_empty: bool = False) -> list[Phrase]:
        bounds = [0, *(index for match in self.find_all(pattern) for index in (match.start, match.end)), len(self)]
        parts = (self[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
        return [part for part in parts if part or keep_empty]

    def drop(self, *symbols: str) -> Phrase:
        return Phrase(tuple(word for word in self.words if word.symbol not in symbols))

    def trim(self, *word_lists: str) -> Phrase:
        """Without commas and the words of `word_lists` at either end."""
        indices = [
            index
            for index, symbol in enumerate(self.symbols)
            if symbol != "," and not any(symbol in WORDS[name] for name in word_lists)
        ]
        return self[indices[0] : indices[-1] + 1] if indices else Phrase()

    def replace(self, index: int, replacement: Phrase | Word | str) -> Phrase:
        return self[:index] + replacement + self[index + 1 :]


@dataclass(frozen=True)
class Match:
    phrase: Phrase
    start: int
    end: int
    spans: dict[str, slice]

    def __getitem__(self, name: str) -> Phrase:
        """The capture `name`, which is empty if it took no part."""
        return self.phrase[self.spans.get(name, slice(0))]

    @property
    def before(self) -> Phrase:
        return self.phrase[: self.start]

    @property
    def after(self) -> Phrase:
        return self.phrase[self.end :]

    @property
    def remainder(self) -> Phrase:
        return self.before + self.after


def to_singular(word: str) -> str:
    return next(iter(get_singulars(word)), word)


def is_grammar_word(word: str) -> bool:
    return word in ADJECTIVES or any(word in words for words in WORDS.values())


def make_phrase(text: str) -> Phrase:
    return Phrase(tuple(IT if word == IT.symbol else Word(word.lower(), word) for word in text.split()))


@cache
def _compile_pattern(name: str) -> re.Pattern[str]:
    # A capture may occur in several alternatives, so each gets a number.
    first, *parts = _translate_pattern(name).split("#>")
    return re.compile("(?<![^ ])" + first + "".join(f"{index}>{part}" for index, part in enumerate(parts)))


def _translate_pattern(name: str) -> str:
    """A regular expression over symbols that each end in a space."""
    if name in WORDS:
        return f"(?:(?:{'|'.join(sorted(WORDS[name]))}) )"
    source = _BUILT_IN_PATTERNS.get(name) or "".join(
        map(_translate_token, _PATTERN_TOKEN.findall(_GRAMMAR["patterns"][name]))
    )
    return f"(?:{source})"


def _translate_token(token: str) -> str:
    if token[0] == "<":
        return _translate_pattern(token[1:-1])
    if token[0] == "(":
        return "(?:" if token == "(" else f"(?P<{token[1:-1]}#>" if token[-1] == ":" else token
    if token == ".":
        return "(?:[^ ]+ )"
    return f"(?:{token} )" if token[0].isalnum() or token[0] in "'," else token

"""Split text into sentences and find names in them. Shared by the indexer and the reader."""

import re
from collections.abc import Iterator

from localqa.analyze.rules import LIGHT_WORDS, STOP_WORDS

MAX_SENTENCE_LENGTH = 1000  # characters; longer text is split at spaces

_UPPER = "[" + "".join(letter for letter in map(chr, range(0x2000)) if letter.isupper()) + "]"
_TITLES = "Mr|Mrs|Ms|Dr|St|Mt|Ft|Jr|Sr|Lt|Gen|Col|Capt|Sgt|Rev|Prof|Gov|Sen|Bros|Co|No|Vol|Op"
_END = re.compile(rf"[.!?][\"”’')\]]?\s+(?=[\"“‘(]?(?:{_UPPER}|\d))|\n\s*\n")
_ABBREVIATION = re.compile(rf"(?<![^\W_])(?:[^\W\d_]|{_TITLES}|vs|ca|fl|lit|approx|no|pp)$")
_CHUNK = re.compile(rf"(?s)\S(?:.{{0,{MAX_SENTENCE_LENGTH - 1}}}(?!\S)|.{{{MAX_SENTENCE_LENGTH - 1}}})")
_NAME_WORD = rf"(?:(?:{_UPPER}\.)+|(?:{_TITLES})\.|(?:al-|d')?{_UPPER}\w*(?:[-'’&](?!s\b)\w+)*)"
_PARTICLE = r"(?:de|del|della|der|den|di|da|du|la|le|von|van|bin|ibn|y|&)"
_PLAIN_NAME = rf"{_NAME_WORD}(?: (?:{_PARTICLE} ){{0,2}}{_NAME_WORD}| \d{{1,2}}(?![\w,.]*\d|\w| {_UPPER}))*"
_PLAIN = re.compile(rf"(?<![\w-]){_PLAIN_NAME}")
_NAME_CONNECTOR = re.compile(r"(?:['’]s|:| (?:of|for|on|in|and|to|at|upon)(?: the| a)?| the) ")
_SENTENCE_OPENERS = (
    STOP_WORDS | LIGHT_WORDS | {"after", "before", "although", "though", "despite", "since", "however", "born"}
)
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
MONTH = re.compile(_MONTHS)
_IS_DATE = re.compile(rf"(?:{_MONTHS})(?: \d+)?|BCE?|AD|CE")


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text`, each a verbatim substring."""
    boundaries = [end.end() for end in _END.finditer(text) if not _is_abbreviation(text, end.start())]
    parts = (text[start:end].strip() for start, end in zip([0, *boundaries], [*boundaries, len(text)], strict=True))
    return [chunk.rstrip() for part in parts for chunk in _CHUNK.findall(part)]


def _is_abbreviation(text: str, stop: int) -> bool:
    return text[stop] == "." and bool(_ABBREVIATION.search(text, max(0, stop - 7), stop))


def find_names(sentence: str) -> Iterator[tuple[int, int]]:
    """Yield the character ranges of runs of capitalised words, and of two connected runs: "Bank of Japan"."""
    previous: tuple[int, int] | None = None
    for match in _PLAIN.finditer(sentence):
        start, end = match.span()
        first, _, rest = match[0].partition(" ")
        if start == 0 and first.lower() in _SENTENCE_OPENERS and not (first == "The" and rest):
            start += len(first) + 1
        if start < end and not _IS_DATE.fullmatch(sentence, start, end):
            yield start, end
            if first == "The" and rest:
                yield start + len("The "), end
            if previous and _NAME_CONNECTOR.fullmatch(sentence, previous[1], start):
                yield previous[0], end
            previous = start, end

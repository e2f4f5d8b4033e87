"""Extract the short spans of a sentence that could be an answer."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from localqa.text.passages import FUNCTION_WORDS, TOKEN, TokenizedPassage
from localqa.text.sentences import MONTH, find_names

MAX_SPAN_LENGTH = 80  # characters
MAX_PHRASE_LENGTH = 5  # words


class SpanType(IntEnum):
    DATE = 0
    NUMBER = 1
    NAME = 2
    QUOTED = 3
    PHRASE = 4
    PHRASE_PART = 5


class Span(NamedTuple):
    """The characters `start:end` of a sentence, which are the tokens `first:stop` of its passage."""

    span_type: SpanType
    text: str
    start: int
    end: int
    first: int
    stop: int
    node: int | None


_MONTH, _ERA = f"(?:{MONTH.pattern})", r"(?: (?:BCE?|AD|CE))"
_DAY = rf"(?:\d\d? {_MONTH},? |{_MONTH} \d\d?, |{_MONTH},? )?(?:(?:AD )?\d{{1,4}}{_ERA}|AD \d{{1,4}}|(?:1\d|20)\d\ds?)"
_DATE = re.compile(
    rf"(?<![\w$,.])(?:{_DAY}|(?:(?:early|mid|late)[ -])?\d+(?:st|nd|rd|th)[ -](?:century|millennium){_ERA}?"
    rf"|\d\d? {_MONTH}|{_MONTH} \d\d?|(?:(?<=\b[Ii]n )|(?<=from )|(?<=\bto )|(?<=until ))\d{{3}}(?! [a-z]+s\b)"
    r"|[\d,.]+ (?:[mb]illion )?years ago)(?!\w|[,.]\d)"
)
_RANGE_CONNECTOR = re.compile(r" ?[–-] ?| (?:to|until|and) (?:(?:his|her|its) \w+ in )?")
_COUNT = (
    "(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:-[a-z]+)?|(?:thir|four|fif|six|seven|eigh|nine)teen|two|three|four"
    "|five|six|seven|eight|nine|ten|eleven|twelve|one(?! of)|a (?:dozen|hundred|thousand)|twice"
)
_AMOUNT = r"\d+(?:[.,]\d+)*"
_UNIT = (
    r"(?:square |cubic |sq |light-)?(?:(?:kilo|centi|milli)?(?:met(?:re|er)|gram)s?|km[2²]?|[cm]?m|mi|miles?|ft|feet"
    r"|foot|inches|kg|pounds|lb|tonnes|tons|acres|hectares|mph|(?:second|minute|hour|day|week|month|year|decade)s?"
    r"|centuries|percent|degrees|dollars)"
)
_NUMBER = re.compile(
    rf"(?<![\w.,])(?:(?:US)?[$£€¥])?(?:{_AMOUNT}(?:(?:–| to ){_AMOUNT})?|(?i:{_COUNT}))"
    rf"(?: (?:hundred|thousand|[mb]illion|trillion))?(?:%| ?°[CF]?|(?:[\s-]{_UNIT})?(?!\w))"
)
_QUOTED = re.compile(r'["“] ?([^"“”]+?)[,.]?["”]')
_VERB = re.compile(
    r"..+[^e]ed|...+(?<!fami)(?<!semb)(?<!erf)ly|known|born|won|made|wrote|written|led|held|became|began|built|follows|stars|tells"
)
_COPULA = re.compile(r" (?:is|was|are|were|refers to) (?=(?:an?|the|any|one) |[a-z]+ [a-z])(?:an? )?")
_CLAUSE_BOUNDARY = re.compile(
    r"[,;:.](?!\w)| \(|—| (?:who|which|that|whose|where|and|or|with|by|in|for|from|to|as|[a-z]+ed) |$"
)
_TRAILING_WORDS = re.compile(
    r"(?: (?:[a-z]+ly|best|most|known|used|is|was|that|which|who|and|or|of|the|an?|in|to|by)|[,.])+$"
)
_BRACKETS = re.compile(r"\([^()]*\)")


def extract_spans(passage: TokenizedPassage, sentence: int) -> list[Span]:
    text, offset = passage.excerpt.sentences[sentence], passage.starts[sentence]
    tokens = [match.span() for match in TOKEN.finditer(text)]
    starts = [start for start, _ in tokens]
    spans: dict[tuple[int, int], Span] = {}
    for span_type, start, end in (*find_typed_ranges(text), *_find_phrases(text, tokens)):
        first, stop, words = bisect_left(starts, start), bisect_left(starts, end), text[start:end]
        if first < stop and len(words) <= MAX_SPAN_LENGTH and (first, stop) not in spans:
            node = passage.excerpt.links.get(words)
            spans[first, stop] = Span(span_type, words, start, end, offset + first, offset + stop, node)
    return list(spans.values())


def find_typed_ranges(text: str) -> Iterator[tuple[SpanType, int, int]]:
    """Yield the type and character range of each date, number, quotation and name in `text`."""
    dates = [match.span() for match in _DATE.finditer(text)]
    for previous, date in zip([None, *dates], dates, strict=False):
        yield SpanType.DATE, *date
        if previous and _RANGE_CONNECTOR.fullmatch(text, previous[1], date[0]):
            yield SpanType.DATE, previous[0], date[1]
    for match in _NUMBER.finditer(text):
        if not any(start <= match.start() < end for start, end in dates):
            yield SpanType.NUMBER, *match.span()
    yield from ((SpanType.QUOTED, *match.span(1)) for match in _QUOTED.finditer(text))
    yield from ((SpanType.NAME, *name) for name in find_names(text))


def _find_phrases(text: str, tokens: list[tuple[int, int]]) -> Iterator[tuple[SpanType, int, int]]:
    """Yield runs of words between function words and verbs, and their prefixes and suffixes."""
    run: list[tuple[int, int]] = []
    for start, end in [*tokens, (len(text), len(text))]:
        word = text[start:end]
        if word == "-" or (run and text[run[-1][1] : start] == "-" and word.isalnum()):
            run[-1:] = [(run[-1][0], end)] if run and word != "-" else run[-1:]
        elif word.isalpha() and word.lower() not in FUNCTION_WORDS and not _VERB.fullmatch(word):
            run.append((start, end))
        elif run:
            yield from _split_phrase(text, run[-MAX_PHRASE_LENGTH:])
            run = []


def _split_phrase(text: str, run: list[tuple[int, int]]) -> Iterator[tuple[SpanType, int, int]]:
    lower = [text[start].islower() for start, _ in run]
    if lower[-1]:
        yield SpanType.PHRASE, run[0][0], run[-1][1]
        yield from ((SpanType.PHRASE_PART, start, run[-1][1]) for start, _ in run[1:][-2:])
    if len(run) > 1 and lower[-2]:
        yield SpanType.PHRASE_PART, run[max(0, len(run) - 3)][0], run[-2][1]


def find_definition(sentence: str) -> tuple[int, int] | None:
    """Return the range of the phrase after the copula, up to the last clause boundary within MAX_SPAN_LENGTH."""
    copula = _COPULA.search(_BRACKETS.sub(lambda match: " " * len(match[0]), sentence))
    if not copula:
        return None
    start = copula.end()
    ends = [
        boundary.start()
        for boundary in _CLAUSE_BOUNDARY.finditer(sentence, start)
        if 0 < boundary.start() - start <= MAX_SPAN_LENGTH
    ]
    balanced_ends = [end for end in ends if sentence.count("(", start, end) == sentence.count(")", start, end)]
    return (start, start + len(_TRAILING_WORDS.sub("", sentence[start : balanced_ends[-1]]))) if balanced_ends else None

"""Find the topic entity's mention in a training question, to replace it by `$x`."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from localqa.models.lexicon import TOPIC
from localqa.store.spelling import fold

Words = tuple[str, ...]

_WORD = re.compile(r"\$x\b|(?<=\w)'s\b|[^\W_]+")
_QUALIFIED_NAME = re.compile(r" \(.*|, .*")
_MIN_SIMILARITY = 0.8
_UNSEEN_ODDS = 5.0  # the odds that an unseen word is part of a name


def split_words(text: str) -> Words:
    return tuple(_WORD.findall(fold(text).replace("’", "'")))


def replace_topic(words: Words, span: range) -> Words:
    return (*words[: span.start], TOPIC, *words[span.stop :])


def find_name_span(words: Words, names: Sequence[str]) -> range | None:
    """Return the span of the longest exact match of one of `names`, or else of the closest fuzzy match."""
    forms = [form for name in names for form in (split_words(name), split_words(_QUALIFIED_NAME.sub("", name))) if form]
    for form in sorted(forms, key=len, reverse=True):
        for span in _list_spans(words, len(form)):
            if words[span.start : span.stop] == form:
                return span
    fuzzy_matches = [
        (SequenceMatcher(None, " ".join(words[span.start : span.stop]), " ".join(form)).ratio(), span)
        for form in dict.fromkeys(forms[:2])
        for length in range(max(1, len(form) - 1), len(form) + 2)
        for span in _list_spans(words, length)
    ]
    similarity, closest = max(fuzzy_matches, key=lambda match: match[0], default=(0, None))
    return closest if similarity >= _MIN_SIMILARITY else None


def _list_spans(words: Words, length: int) -> list[range]:
    return [range(start, start + length) for start in range(len(words) - length + 1)]


class MentionGuesser:
    """Guesses mentions of entities missing from the graph, from word counts inside and outside known mentions."""

    def __init__(self, mentions: Iterable[tuple[Words, range]]) -> None:
        self._inside: Counter[str] = Counter()
        self._outside: Counter[str] = Counter()
        for words, span in mentions:
            for index, word in enumerate(words):
                (self._inside if index in span else self._outside)[word] += 1

    def guess_span(self, words: Words) -> range | None:
        """Return the span with the highest log odds of being a name, or None if none is positive."""
        odds = [math.log((self._inside[word] + _UNSEEN_ODDS / 2) / (self._outside[word] + 0.5)) for word in words]
        spans = [span for length in range(1, len(words)) for span in _list_spans(words, length)]
        best = max(spans, key=lambda span: sum(odds[span.start : span.stop]), default=None)
        return best if best and sum(odds[best.start : best.stop]) > 0 else None

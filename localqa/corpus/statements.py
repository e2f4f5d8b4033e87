"""Extract candidate statements from a sentence: each name, date and number, with the words that precede it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from localqa.store.graph import Graph, make_singleton_array
from localqa.store.schema import TYPES, CoarseType
from localqa.text.index import Excerpt
from localqa.text.passages import FUNCTION_WORDS
from localqa.text.spans import SpanType, find_typed_ranges

MAX_TRIGGER_LENGTH = 3  # words
_WORD = re.compile(r"[^\W_]+|[,;:()]")
_IN_LIST = re.compile(r",|,? and")
_ANAPHOR = re.compile(r"(?:He|She|It|They|Born|The [a-z]+ (?!of))\b")
# After one of these, the sentence may have another subject or polarity.
_SCOPE_END = re.compile(
    r"\b(?:who|whom|whose|which|while|whereas|not|never|based on|remake|sequel|adapt\w+|same name)\b|;"
)
_COARSE_TYPES = CoarseType.PERSON | CoarseType.PLACE | CoarseType.GROUP | CoarseType.WORK


class Statement(NamedTuple):
    """`signature` holds the types of subject and value. `value` is a node or text; a date is in ISO format."""

    subject: int
    trigger: tuple[str, ...]
    signature: tuple[int, str]
    value: int | str
    sentence: str
    highlight: tuple[int, int]

    def iter_patterns(self) -> Iterator[tuple[tuple[str, ...], tuple[int, str]]]:
        """Yield the suffixes of `trigger` that have a content word, longest first, each with `signature`."""
        triggers = (self.trigger[start:] for start in range(len(self.trigger)))
        return (
            (trigger, self.signature)
            for trigger in triggers
            if any(word.isalpha() and word not in FUNCTION_WORDS for word in trigger)
        )


def extract_statements(graph: Graph, excerpt: Excerpt) -> Iterator[Statement]:
    for sentence in excerpt.sentences:
        ranges = _find_outermost_ranges(sentence, excerpt)
        if (subject := _find_subject(graph, excerpt, sentence, ranges)) is None:
            continue
        scope_end = _SCOPE_END.search(sentence)
        preceding_words: list[str] = []
        trigger, previous = tuple(preceding_words), 0
        for span_type, start, end in ranges:
            if scope_end and scope_end.start() < start:
                break
            between = sentence[previous:start]
            if not _IN_LIST.fullmatch(between.rstrip()):
                preceding_words += [word for word in _WORD.findall(between.lower()) if word not in ("the", "a", "an")]
                trigger = tuple(preceding_words[-MAX_TRIGGER_LENGTH:])
                preceding_words.append("$x")
            kind, value = _parse_value(graph, excerpt, span_type, sentence[start:end])
            if value != subject and sentence[start:end] not in graph.labels[subject].split():
                yield Statement(subject, trigger, (_get_type_key(graph, subject), kind), value, sentence, (start, end))
            previous = end


def _get_type_key(graph: Graph, node: int) -> int:
    """Return the coarse type of `node`, or a negative key for its class if it has none."""
    if coarse_type := graph.get_coarse_type(node) & _COARSE_TYPES:
        return coarse_type
    return -1 - int(graph.edges.follow(make_singleton_array(node), graph.get_relation_ids(*TYPES)).max(initial=-1))


def _find_outermost_ranges(sentence: str, excerpt: Excerpt) -> list[tuple[SpanType, int, int]]:
    """Keep the longest of overlapping spans. Two connected names count as one only if that name is linked."""
    ranges = [typed_range for typed_range in find_typed_ranges(sentence) if typed_range[0] != SpanType.QUOTED]
    starts = {start for _, start, _ in ranges}
    outermost: list[tuple[SpanType, int, int]] = []
    for span_type, start, end in sorted(ranges, key=lambda typed_range: (typed_range[1], -typed_range[2])):
        is_joined = any(start < other < end for other in starts) and not sentence.startswith("The ", start)
        if (not outermost or start >= outermost[-1][2]) and (not is_joined or sentence[start:end] in excerpt.links):
            outermost.append((span_type, start, end))
    return outermost


def _find_subject(graph: Graph, excerpt: Excerpt, sentence: str, ranges: list[tuple[SpanType, int, int]]) -> int | None:
    """Return the entity that starts `sentence`: the passage's subject, by name or pronoun, or a linked entity."""
    if _ANAPHOR.match(sentence):
        return excerpt.subject
    opening = sentence[ranges[0][1] : ranges[0][2]] if ranges and sentence[: ranges[0][1]] in ("", "The ") else ""
    if not opening or sentence.startswith(("'", "’"), ranges[0][2]):
        return None
    title = graph.labels[excerpt.subject].split(" (")[0]
    if title and (sentence.startswith(title) or title.split()[-1] == opening.split()[-1]):
        return excerpt.subject
    return excerpt.links.get(opening) if " " in opening else None


def _parse_value(graph: Graph, excerpt: Excerpt, span_type: SpanType, text: str) -> tuple[str, int | str]:
    if span_type == SpanType.DATE:
        for pattern in ("%d %B %Y", "%B %d, %Y"):
            with suppress(ValueError):
                return "day", datetime.strptime(text, pattern).date().isoformat()
        return "year" if len(text) == 4 and text.isdigit() else "time", text
    if (node := excerpt.links.get(text)) is None:
        return span_type.name.lower(), text
    # The link of a surname is less reliable than that of a full name.
    return f"{graph.get_coarse_type(node) & _COARSE_TYPES} {' ' in text}", node

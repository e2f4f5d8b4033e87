"""Find the tokens that each item, value and operator of an expanded sketch accounts for."""

import tomllib
from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np

from localqa.analyze.question import Question, merge_masks
from localqa.parse.linking import LinkedTokens, Match
from localqa.parse.patterns import ExpansionContext
from localqa.parse.schema import Item
from localqa.parse.sketch import Keyword, Symbol

_MIN_SIMILARITY = 0.15
_CUES = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
_FILLER_WORDS = frozenset(_CUES["fillers"].split())
_CUE_WORDS = {
    Keyword(name): frozenset(words.split()) for names, words in _CUES["operators"].items() for name in names.split()
}


class AlignmentKind(StrEnum):
    """A JOIN is a class or link that no symbol points at. Its mask is often empty."""

    ITEM = auto()
    JOIN = auto()
    VALUE = auto()
    OPERATOR = auto()


class Alignment(NamedTuple):
    """`name` is the IRI of an item (empty for labels and untyped nodes), a value's text, or a keyword."""

    kind: AlignmentKind
    name: str
    mask: int
    nodes: tuple[int, ...] = ()  # of a value that is in the graph


def mask_words(question: Question, words: Iterable[str]) -> int:
    return merge_masks(1 << index for index, word in enumerate(question.words) if word in words)


def mask_content_tokens(question: Question) -> int:
    """The tokens that a query should account for."""
    tokens = enumerate(question.tokens)
    return merge_masks(1 << index for index, token in tokens if token.weight >= 1 and token.word not in _FILLER_WORDS)


def align_item(linked: LinkedTokens, item: Item) -> int:
    """The tokens that share a stem with the item's name or hint at it, and the one most similar to it."""
    matches = linked.matches[:, item.index]
    is_matched = matches[:, [Match.STEM, Match.HINT]].any(axis=1)
    similarities = np.where(is_matched, 0, matches[:, Match.SIMILAR_WORD])
    if not matches[:, Match.ALL_WORDS].any() and similarities.max() > _MIN_SIMILARITY:
        is_matched[similarities.argmax()] = True
    return merge_masks(1 << index for index in np.flatnonzero(is_matched).tolist())


def align_keyword(question: Question, keyword: Keyword) -> int:
    mask = mask_words(question, _CUE_WORDS.get(keyword, ()))
    if keyword in (Keyword.ASC, Keyword.DESC, Keyword.MIN, Keyword.MAX):
        mask |= merge_masks(ordering.mask for ordering in question.orderings)
        mask |= mask_words(question, [word for word in question.words if word.endswith("est")])
    if keyword in (Keyword.LESS, Keyword.LESS_OR_EQUAL, Keyword.GREATER, Keyword.GREATER_OR_EQUAL, Keyword.BETWEEN):
        comparisons = (entry.mask & ~(entry.quantity.mask if entry.quantity else 0) for entry in question.comparisons)
        mask |= merge_masks(comparisons)
    return mask


def align_sketch(context: ExpansionContext, symbols: Sequence[Symbol]) -> list[Alignment]:
    """`symbols` are those of the sketch whose expansion `context` has recorded."""
    linked, question = context.linked, context.linked.question
    items = dict.fromkeys(symbol for symbol in symbols if isinstance(symbol, Item))
    keywords = (symbol for symbol in symbols if isinstance(symbol, Keyword))
    steps = [step for column in context.columns for step in column.path]
    joined_items = [
        *(item.owner for item in items),
        *(item for step in steps for item in (step.link, step.source, step.target)),
    ]
    value_nodes = dict.fromkeys(filter(None, context.operand_masks), tuple[int, ...]())
    value_nodes |= {link.mask: link.nodes for link in context.value_links}
    return [
        *(Alignment(AlignmentKind.ITEM, item.iri, align_item(linked, item)) for item in items),
        *(
            Alignment(AlignmentKind.JOIN, item.iri, align_item(linked, item))
            for item in dict.fromkeys(joined_items)
            if item not in items
        ),
        *(Alignment(AlignmentKind.VALUE, question.quote(mask), mask, nodes) for mask, nodes in value_nodes.items()),
        *(
            Alignment(AlignmentKind.OPERATOR, keyword, align_keyword(question, keyword))
            for keyword in dict.fromkeys(keywords)
            if keyword in _CUE_WORDS
        ),
    ]

"""Combine coordinated mentions, such as "A or B" and "A, B and C", into one mention with several nodes."""

import numpy as np

from localqa.analyze.question import Question, get_first_index, make_mask
from localqa.configuration import CONFIG
from localqa.link.mentions import Mention
from localqa.store.arrays import unique_sorted
from localqa.store.graph import Graph

_CONFIG = CONFIG.link


def find_coordinations(graph: Graph, question: Question, mentions: list[Mention]) -> list[Mention]:
    """One mention for each of `mentions` that follows a conjunction and another mention."""
    coordinations = []
    for last in mentions:
        start = get_first_index(last.mask)
        start -= question.get_word(start - 1) in ("the", "a", "an")
        start -= question.get_word(start - 1) in ("in", "by", "from")
        if (conjunction := question.get_word(start - 1)) in ("and", "or", "nor", "vs"):
            conjuncts = _collect_conjuncts(graph, question, mentions, last, start - 1)
            if len(conjuncts) > 1:
                coordinations.append(_merge_conjuncts(graph, conjuncts, "and" if conjunction == "and" else "or"))
        if len(coordinations) == _CONFIG.max_coordination_count:
            break
    return coordinations


def _collect_conjuncts(
    graph: Graph, question: Question, mentions: list[Mention], last: Mention, end: int
) -> list[Mention]:
    """`last` and the mentions listed before the token index `end`, right to left, preferring the type of `last`."""

    def score_conjunct(mention: Mention) -> float:
        return mention.score + _CONFIG.same_type_bonus * _has_same_type(graph, mention, last)

    def is_name(mention: Mention) -> bool:
        return mention.mention_score >= _CONFIG.min_conjunct_mention_score

    conjuncts = [last]
    while preceding := [mention for mention in mentions if mention.mask.bit_length() == end]:
        if len(conjuncts) > 1 and not any(is_name(other) and _has_same_type(graph, other, last) for other in preceding):
            break
        conjuncts.append(max(preceding, key=score_conjunct))
        end = get_first_index(conjuncts[-1].mask)
        end -= question.get_word(end - 1) == "the"
        if not question.tokens[end].opens_clause or not is_name(conjuncts[-1]):
            break
    return conjuncts


def _merge_conjuncts(graph: Graph, conjuncts: list[Mention], form: str) -> Mention:
    weakest = min(conjuncts, key=lambda mention: mention.score)
    return Mention(
        mask=make_mask(get_first_index(conjuncts[-1].mask), conjuncts[0].mask.bit_length()),
        nodes=unique_sorted(np.concatenate([mention.nodes for mention in conjuncts])),
        kind=weakest.kind,
        lexical=weakest.lexical,
        form=form,
        popularity=weakest.popularity,
        rank=max(mention.rank for mention in conjuncts),
        prior=weakest.prior,
        mention_score=sum(mention.mention_score for mention in conjuncts),
        connectivity=float(_has_same_type(graph, conjuncts[1], conjuncts[0])),
        relevance=weakest.relevance,
        score=sum(mention.score for mention in conjuncts) / len(conjuncts),
    )


def _has_same_type(graph: Graph, first: Mention, second: Mention) -> bool:
    return graph.get_coarse_type(first.node) == graph.get_coarse_type(second.node)

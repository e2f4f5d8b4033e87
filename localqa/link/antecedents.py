"""Resolve a pronoun to a name in the context before the request: "I'm reading about Kafka. Where was he born?"."""

import numpy as np

from localqa.analyze.context import SITUATION_WORDS, is_name
from localqa.analyze.question import POSSESSIVE, Question, get_first_index, make_mask, merge_masks
from localqa.analyze.rules import PREPOSITIONS
from localqa.link.personal_names import can_be_person, matches_gender
from localqa.link.spans import Hit
from localqa.store.graph import Graph
from localqa.store.schema import CoarseType

_GENDERS = {**dict.fromkeys(("he", "him", "his"), "male"), **dict.fromkeys(("she", "her", "hers"), "female")}


def find_context_names(context: Question, hits: list[Hit], name_mask: int) -> list[list[Hit]]:
    """The `hits` of each longest span of `context` that starts and ends like a name, by `name_mask`."""
    capital_mask = merge_masks(is_name(token) << index for index, token in enumerate(context.tokens))
    excluded_mask = merge_masks((word in SITUATION_WORDS) << index for index, word in enumerate(context.words))
    name_mask = capital_mask | name_mask & ~excluded_mask & (1 if capital_mask else -1)
    masks = {hit.mask for hit in hits if name_mask >> hit.mask.bit_length() - 1 & 1}
    maximal_masks = sorted(mask for mask in masks if not any(other != mask and other & mask == mask for other in masks))
    unlinked_mask = capital_mask & ~merge_masks(masks)
    return [[hit for hit in hits if hit.mask == mask] for mask in maximal_masks] + [[]] * bool(unlinked_mask)


def find_antecedents(graph: Graph, context: Question, names: list[list[Hit]], pronoun: str) -> list[list[Hit]]:
    """Those of the `names` of `context` that `pronoun` may refer to, each with its compatible nodes only."""
    antecedents, probable_antecedents = [], []
    for hits in names:
        compatible = []
        for hit in hits:
            is_match = np.array([_matches_pronoun(graph, node, pronoun) for node in hit.nodes.tolist()])
            if is_match.any():
                compatible.append(hit.select(is_match))
        # A name is a person's or not by its most popular meaning: "he" is not an obscure man called London.
        if compatible and _matches_pronoun(graph, node := _get_top_node(graph, hits), pronoun, check_gender=False):
            antecedents.append(compatible)
            if _matches_pronoun(graph, node, pronoun):
                probable_antecedents.append(compatible)
    return probable_antecedents or antecedents


def is_head_of_phrase(context: Question, mask: int) -> bool:
    """False if the name `mask` only helps to describe something else: "Kafka's father", "the author of Emma"."""
    start, end = get_first_index(mask), mask.bit_length()
    clause_start = max(index for index in range(start + 1) if context.tokens[index].opens_clause)
    has_next_noun = (
        end < len(context.tokens) and context.tokens[end].weight == 1 and not context.tokens[end].opens_clause
    )
    if context.get_word(end) == POSSESSIVE or (
        has_next_noun and start > clause_start and context.words[end] not in SITUATION_WORDS
    ):
        return False
    words = context.words[clause_start:start]
    if not {"who", "which", "whose"}.isdisjoint(words):
        return False
    # A noun before a preposition is the head, unless it is the occasion for asking: "an essay on Kafka".
    for index in range(start - 1, clause_start + 1, -1):
        if context.words[index] in PREPOSITIONS | {"about", "near"}:
            is_noun_phrase = not {"the", "a", "an", "some", "this", "that"}.isdisjoint(
                context.words[max(clause_start, index - 3) : index - 1]
            )
            return not (
                is_noun_phrase
                and context.get_weight(make_mask(index - 1, index))
                and context.words[index - 1] not in SITUATION_WORDS
            )
    return True


def _get_top_node(graph: Graph, hits: list[Hit]) -> int:
    return max((int(hit.nodes[0]) for hit in hits), key=lambda node: graph.popularity[node])


def _matches_pronoun(graph: Graph, node: int, pronoun: str, check_gender: bool = True) -> bool:
    if gender := _GENDERS.get(pronoun):
        return can_be_person(graph, node) and (not check_gender or matches_gender(graph, node, gender))
    return not graph.get_coarse_type(node) & CoarseType.PERSON

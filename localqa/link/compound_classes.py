"""Link a plural noun and a place to the one class that they name together: "Irish counties" are "county of Ireland"."""

from dataclasses import replace

import numpy as np

from localqa.analyze.question import Question, get_token_indices, make_mask, mask_between
from localqa.analyze.rules import STOP_WORDS, get_singulars
from localqa.link.mentions import ClassMention, Links, Mention
from localqa.store.arrays import NO_NODES, intersect_sorted
from localqa.store.classes import Classes
from localqa.store.graph import Graph
from localqa.store.schema import CoarseType
from localqa.store.spelling import make_name_key, split_words

MIN_MEMBER_COUNT = 3
MAX_CANDIDATE_COUNT = 200
# The class must hold this fraction of the noun's own members that refer to the place, or it is only a part of them.
MIN_COVERAGE = 0.5
_IMPLIED_MODIFIERS = (["federal"], ["federated"], ["administrative"], ["constituent"])
_LINKING_WORDS = frozenset(
    {
        "of",
        "in",
        "the",
        "'s",
        "does",
        "do",
        "has",
        "have",
        "is",
        "are",
        "there",
        "make",
        "up",
        "within",
        "number",
        "count",
        "into",
    }
)


def link_compound_classes(graph: Graph, classes: Classes, question: Question, links: Links) -> Links:
    """`links`, with the meanings of the noun and the place replaced by that class if the graph has one."""
    nouns = [index for index, token in enumerate(question.tokens) if token.weight == 1 and get_singulars(token.word)]
    for location in links.entity_mentions if nouns else ():
        if (
            len(location.nodes) > 1
            or location.lexical < 0.7
            or not graph.get_coarse_type(location.node) & CoarseType.PLACE
        ):
            continue
        for index in nouns:
            if not location.mask >> index & 1 and (
                mention := _find_class(graph, classes, question, links, index, location)
            ):
                entities = tuple(entry for entry in links.entity_mentions if not entry.mask & mention.mask)
                others = (entry for entry in links.class_mentions if not entry.mask & mention.mask)
                return replace(
                    links,
                    entity_mentions=entities,
                    class_mentions=(mention, *others),
                    name_mask=links.name_mask & ~mention.mask,
                )
    return links


def _find_class(
    graph: Graph, classes: Classes, question: Question, links: Links, noun_index: int, location: Mention
) -> ClassMention | None:
    noun_mask, location_words = (
        1 << noun_index,
        [word for word in split_words(graph.get_name(location.node)) if word not in STOP_WORDS],
    )
    between = [question.get_word(index) for index in get_token_indices(mask_between(noun_mask, location.mask))]
    is_adjacent = _LINKING_WORDS.issuperset(between) or (location.mask < noun_mask and between[-2:] == ["how", "many"])
    if not is_adjacent or not location_words:
        return None
    for noun in get_singulars(question.get_word(noun_index)):
        nodes = intersect_sorted(*(np.sort(graph.names.find_by_word(word)) for word in (noun, location_words[0])))
        aliased = graph.names.lookup(make_name_key(f"{noun} of {graph.get_name(location.node)}"))
        aliased_nodes = aliased[0][:MAX_CANDIDATE_COUNT] if aliased else NO_NODES
        nodes = np.concatenate((nodes[:MAX_CANDIDATE_COUNT], aliased_nodes))
        matches: list[tuple[int, int, ClassMention]] = []
        for node in nodes[classes.count_direct_members(nodes) >= MIN_MEMBER_COUNT].tolist():
            modifiers = [] if node in aliased_nodes else _find_modifiers(graph.labels[node], noun, location_words)
            if modifiers is None:
                continue
            start = noun_index - len(modifiers)
            is_spelled_out = start >= 0 and question.words[start:noun_index] == modifiers
            if is_spelled_out or modifiers in _IMPLIED_MODIFIERS:
                mask = make_mask(start if is_spelled_out else noun_index, noun_index + 1) | location.mask
                matches.append(
                    (mask.bit_count(), classes.get_class(node).size, ClassMention(mask, classes.get_class(node), 1.0))
                )
        best = max(matches, key=lambda entry: entry[:2])[2] if matches else None
        if best and _covers_noun(graph, classes, links, best, noun_mask, location):
            return best
    return None


def _find_modifiers(label: str, noun: str, location_words: list[str]) -> list[str] | None:
    """The words before `noun` in a label of the form "... noun of location"; None for any other label."""
    words = [word for word in split_words(label) if word not in STOP_WORDS]
    index = words.index(noun) if noun in words else len(words)
    return words[:index] if words[index + 1 :] and set(words[index + 1 :]) <= set(location_words) else None


def _covers_noun(
    graph: Graph, classes: Classes, links: Links, compound: ClassMention, noun_mask: int, location: Mention
) -> bool:
    if not set(compound.rdf_class.relation_ids) <= set(classes.type_relations):
        return False
    lists, _ = graph.edges.get_lists(location.nodes)
    neighbours = np.unique(graph.edges.read_lists(lists)[0])
    is_narrowed = compound.mask & ~location.mask != noun_mask
    plain = (
        entry.rdf_class
        for entry in links.class_mentions
        if entry.mask == noun_mask and entry.strength > 0.9 and not is_narrowed
    )
    return all(
        compound.rdf_class.size >= MIN_COVERAGE * classes.mask_members(neighbours, entry).sum() for entry in plain
    )

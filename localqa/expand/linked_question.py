"""A question after analysis and linking, with the token masks that later stages derive from it."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

from localqa.analyze.question import Question, get_first_index, make_mask, merge_masks
from localqa.analyze.rules import RULES, get_singulars
from localqa.link.mentions import Links, Mention
from localqa.link.relations import RelationMatcher
from localqa.store.graph import Graph

_COMPOSITIONS = [
    ([set(choices.split("|")) for choices in phrase.split()], paths) for phrase, paths in RULES["compositions"].items()
]


@dataclass(frozen=True, eq=False)
class LinkedQuestion:
    graph: Graph
    question: Question
    links: Links
    relations: RelationMatcher

    @cached_property
    def all_token_mask(self) -> int:
        return make_mask(0, len(self.question.tokens))

    @cached_property
    def content_token_mask(self) -> int:
        return sum(1 << index for index, token in enumerate(self.question.tokens) if token.weight == 1)

    @cached_property
    def capital_mask(self) -> int:
        return merge_masks(token.capital << index for index, token in enumerate(self.question.tokens))

    @cached_property
    def relation_word_mask(self) -> int:
        return self.relations.get_relation_word_mask()

    @cached_property
    def class_word_mask(self) -> int:
        return merge_masks(mention.mask for mention in self.links.class_mentions)

    @cached_property
    def operator_mask(self) -> int:
        """The tokens of superlatives and comparisons."""
        question = self.question
        return merge_masks(
            [entry.mask for entry in question.orderings] + [entry.mask for entry in question.comparisons]
        )

    @cached_property
    def sharing_mask(self) -> int:
        return self.question.get_trigger_mask("share")

    @cached_property
    def class_noun_mask(self) -> int:
        """The plural nouns that name a class."""
        plurals = merge_masks(bool(get_singulars(word)) << index for index, word in enumerate(self.question.words))
        return plurals & merge_masks(mention.mask for mention in self.links.class_mentions if mention.strength > 0.8)

    @cached_property
    def name_masks(self) -> list[int]:
        """The spans that surely name an entity, other than the operand of a comparison."""
        mentions = self.links.entity_mentions[:4]
        return [entry.mask for entry in mentions if self._is_name(entry) and not self._is_comparison_operand(entry)]

    def _is_name(self, mention: Mention) -> bool:
        if mention.mention_score > 0.9 and mention.lexical > 0.65:
            return True
        # In a small graph, so is a whole label after "in", unless everything is in it.
        is_location = self.question.get_word(get_first_index(mention.mask) - 1) == "in" and mention.lexical == 1
        return self.relations.names.is_small and is_location and mention.popularity < self.graph.popularity.max() - 1

    def _is_comparison_operand(self, mention: Mention) -> bool:
        return any(not entry.quantity and entry.mask < mention.mask for entry in self.question.comparisons)

    @cached_property
    def compositions(self) -> list[tuple[int, list[str]]]:
        """The longest phrases that stand for paths, such as "uncle": each one's mask and its paths."""
        forms = [{word, *get_singulars(word)} for word in self.question.words]
        matches = [
            (make_mask(start, start + len(phrase)), paths)
            for phrase, paths in _COMPOSITIONS
            for start in range(len(forms) - len(phrase) + 1)
            if phrase[0] & forms[start] and all(words & forms[start + offset] for offset, words in enumerate(phrase))
        ]
        masks = [mask for mask, _ in matches]
        return [
            entry for entry in matches if not any(entry[0] != mask and entry[0] & mask == entry[0] for mask in masks)
        ]

    def get_word_mask(self, words: Container[str]) -> int:
        return sum(1 << index for index, word in enumerate(self.question.words) if word in words)

    def find_preceding_trigger(self, kind: str, mask: int, covered_mask: int, max_gap: int) -> int:
        """The mask of the nearest uncovered trigger that ends at most `max_gap` tokens before `mask`, or 0."""
        triggers = [
            entry.mask for entry in self.question.triggers if entry.kind == kind and not entry.mask & covered_mask
        ]
        return max(
            (entry for entry in triggers if 0 <= get_first_index(mask) - entry.bit_length() <= max_gap), default=0
        )

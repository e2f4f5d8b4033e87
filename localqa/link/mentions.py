"""The linker's immutable output: spans of the question, each with an entity or class that it may refer to."""

from dataclasses import dataclass, field

from localqa.analyze.question import merge_masks
from localqa.configuration import CONFIG
from localqa.store.arrays import NO_NODES, Array
from localqa.store.classes import RdfClass
from localqa.store.schema import NameKind


@dataclass(frozen=True, slots=True, eq=False)
class Mention:
    """`nodes` has several members for "A or B", "named A", a phrase that the caller bound, and a word in many names."""

    mask: int
    nodes: Array
    kind: NameKind
    lexical: float
    form: str = "exact"  # or plural, typo, and, or, bound, word, named
    popularity: float = 0.0
    rank: int = 0  # by prior, among the span's candidates
    prior: float = 1.0  # the probability of this candidate, from popularity and lexical score
    mention_score: float = 0.0  # how much the span looks like a name
    connectivity: float = 0.0
    relevance: float = 0.0
    coherence: float = 0.0
    description_mask: int = 0  # the question's other tokens that occur in its description
    is_nested: bool = False  # the span is part of a longer name
    score: float = 0.0
    # The sorted nodes with the same full name, its own included. Empty for a list, a word and a bound phrase.
    homonyms: Array = field(default_factory=lambda: NO_NODES)

    @property
    def is_probable_name(self) -> bool:
        """Whether the span is a full name with rare or capitalized words, or a title of three words or more."""
        is_distinctive = self.mention_score >= CONFIG.link.min_linked_name_score or self.mask.bit_count() > 2
        return self.form == "exact" and self.kind != NameKind.PARTIAL and is_distinctive

    @property
    def node(self) -> int:
        return int(self.nodes[0])


@dataclass(frozen=True, slots=True, eq=False)
class ClassMention:
    mask: int
    rdf_class: RdfClass
    strength: float

    def is_stronger_than(self, other: ClassMention) -> bool:
        """Whether `other` has the same span and a clearly lower strength."""
        return self.mask == other.mask and self.strength > other.strength + CONFIG.link.class_strength_margin


@dataclass(frozen=True, slots=True)
class Links:
    entity_mentions: tuple[Mention, ...] = ()
    class_mentions: tuple[ClassMention, ...] = ()
    name_mask: int = 0  # the tokens that look like names, whether they linked or not

    def get_linked_name_mask(self, min_length: int = 1) -> int:
        """The mask of the bound phrases, and of the probable names of at least `min_length` tokens."""
        return merge_masks(
            mention.mask
            for mention in self.entity_mentions
            if mention.form == "bound" or (mention.is_probable_name and mention.mask.bit_count() >= min_length)
        )

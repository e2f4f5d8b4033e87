"""A graph's schema as the parser sees it: classes, their attributes, and the links between classes."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from localqa.store.arrays import NO_NODES, Array
from localqa.store.spelling import split_words


class ItemKind(IntEnum):
    """TYPE is the attribute whose values are the subclasses of its owner."""

    CLASS = 0
    LINK = 1
    TEXT = 2
    NUMBER = 3
    DATE = 4
    TYPE = 5


@dataclass(eq=False)
class Item:
    """A class, or one property of one class.

    `iri` is empty for a class of untyped nodes and for an attribute that stands for the members' labels. `nodes`
    holds a class's members or an attribute's distinct values; the values of an `is_name` attribute are the members.
    """

    kind: ItemKind
    name: str
    iri: str = ""
    nodes: Array = field(default_factory=lambda: NO_NODES, repr=False)
    domain: Item | None = field(default=None, repr=False)
    range: Item | None = field(default=None, repr=False)
    index: int = -1
    unit: str = ""
    is_name: bool = False
    is_key: bool = False
    is_unique: bool = False
    is_boolean: bool = False
    is_multivalued: bool = False
    is_optional: bool = False

    @property
    def owner(self) -> Item:
        """The class that has this property, or the class itself."""
        return self.domain or self

    @property
    def is_entity(self) -> bool:
        """Whether a reference to the item denotes the members of its owner."""
        return self.kind == ItemKind.CLASS or self.is_name

    @property
    def is_amount(self) -> bool:
        return self.kind in (ItemKind.NUMBER, ItemKind.DATE)

    @cached_property
    def words(self) -> list[str]:
        return split_words(self.name) or ["thing"]


@dataclass(eq=False)
class Schema:
    """`items[i].index` is `i`. `type_predicates` lead from a member to its class."""

    items: list[Item]
    type_predicates: tuple[str, ...]

    @property
    def has_ambiguous_classes(self) -> bool:
        """Whether a link of untyped nodes has over 2 owners on average, so their groups are not the real classes."""
        owners = {(link.iri, link.owner) for link in self.get_items(ItemKind.LINK) if not link.owner.iri}
        return len(owners) > 2 * len({iri for iri, _ in owners})

    def get_items(self, *kinds: ItemKind) -> list[Item]:
        return [item for item in self.items if item.kind in kinds]

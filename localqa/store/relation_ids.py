"""A relation id packs a role, a property and a direction: `role << 21 | property_index << 1 | is_inverse`."""

from localqa.store.arrays import Array
from localqa.store.schema import Role

RELATION_ID_BITS = 24
ROLE_SHIFT = 21
RELATION_ID_MASK = (1 << RELATION_ID_BITS) - 1
MAX_PROPERTY_COUNT = 1 << (ROLE_SHIFT - 1)
DIRECT_RELATION_COUNT = 1 << ROLE_SHIFT
NO_RELATION = -1


def make_relation_id(property_index: int, inverse: bool = False, role: Role = Role.DIRECT) -> int:
    return role << ROLE_SHIFT | property_index << 1 | inverse


def invert_relation(relation_id: int) -> int:
    return relation_id ^ 1


def invert_relations(relation_ids: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(relation_id ^ 1 for relation_id in relation_ids)


def is_inverse(relation_id: int) -> bool:
    return relation_id & 1 == 1


def mask_inverse(relation_ids: Array) -> Array:
    mask: Array = relation_ids & 1 == 1
    return mask


def to_forward(relation_id: int) -> int:
    """The same property and role, from subject to object."""
    return relation_id & ~1


def to_direct(relation_id: int) -> int:
    """The same property and direction in the direct role."""
    return relation_id % DIRECT_RELATION_COUNT


def is_direct(relation_id: int) -> bool:
    return relation_id < DIRECT_RELATION_COUNT


def replace_role(relation_id: int, role: Role) -> int:
    """The same property and direction in `role`."""
    return role << ROLE_SHIFT | relation_id % DIRECT_RELATION_COUNT


def get_property_index(relation_id: int) -> int:
    return relation_id % DIRECT_RELATION_COUNT >> 1


def get_role(relation_id: int) -> Role:
    return Role(relation_id >> ROLE_SHIFT)


def is_statement_entry(relation_id: int) -> bool:
    """Whether the relation's targets are statement nodes."""
    return not is_direct(relation_id) and (get_role(relation_id) == Role.CLAIM) != is_inverse(relation_id)

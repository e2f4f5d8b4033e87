"""Give the flat conditions of a sketch their structure: set operations over alternatives of conjunctions."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from localqa.parse.sketch import Condition, Keyword, SketchError

MAX_BRANCH_COUNT = 6

type Branch = tuple[Condition, ...]


class Block(NamedTuple):
    """A row is in the block if it meets all conditions of any of `branches`."""

    connector: Keyword
    branches: list[Branch]


def split_blocks(conditions: Sequence[Condition]) -> list[Block]:
    """The first block is the WHERE, perhaps with no condition; each of the others is an INTERSECT or an EXCEPT."""
    parts: list[tuple[Keyword, list[Condition]]] = [(Keyword.WHERE, [])]
    for condition in conditions:
        if condition.connector in (Keyword.INTERSECT, Keyword.EXCEPT):
            parts.append((condition.connector, []))
        elif condition.connector == Keyword.AND and parts[-1][1] and _is_same_equality(parts[-1][1][-1], condition):
            # No single value equals both, so this means "has both", or "has neither".
            parts.append((Keyword.EXCEPT if parts[-1][0] == Keyword.EXCEPT else Keyword.INTERSECT, []))
        parts[-1][1].append(condition)
    return [Block(connector, _list_branches(part)) for connector, part in parts]


def _is_same_equality(first: Condition, second: Condition) -> bool:
    is_literal = all(isinstance(operand, int) for operand in (*first.operands, *second.operands))
    if first.column == second.column and first.operator == second.operator and first.operands == second.operands:
        raise SketchError("a condition is repeated")
    return is_literal and first.column == second.column and first.operator == second.operator == Keyword.EQUAL


def _list_branches(conditions: Sequence[Condition]) -> list[Branch]:
    """OR binds more tightly than AND between conditions on one column, and less tightly elsewhere."""
    disjuncts: list[list[list[Condition]]] = [[]]
    for condition in conditions:
        previous = disjuncts[-1][-1][-1] if disjuncts[-1] else None
        if not previous or condition.connector != Keyword.OR:
            disjuncts[-1].append([condition])
        elif _is_same_equality(previous, condition):
            disjuncts[-1][-1][-1] = previous._replace(operands=previous.operands + condition.operands)
        elif previous.column == condition.column:
            disjuncts[-1][-1].append(condition)
        else:
            disjuncts.append([[condition]])
    branches = [branch for conjuncts in disjuncts for branch in product(*conjuncts)]
    if len(branches) > MAX_BRANCH_COUNT:
        raise SketchError(f"the conditions have over {MAX_BRANCH_COUNT} branches")
    return branches

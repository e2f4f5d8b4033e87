"""Layered graph layout of evidence paths, from the question's entities to the answers."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from localqa.result import Path, Step, Term

# A literal is keyed with its subject too, so that equal values of two entities are separate nodes.
NodeKey = tuple[str, str]


@dataclass(frozen=True, slots=True)
class NodePosition:
    term: Term
    column: int
    row: float


def get_node_keys(step: Step) -> tuple[NodeKey, NodeKey]:
    """Return the keys of a step's subject and object."""
    subject_iri = step.subject.value if step.object.kind == "literal" else ""
    return (step.subject.value, ""), (step.object.value, subject_iri)


def compute_layout(paths: Iterable[Path]) -> dict[NodeKey, NodePosition]:
    terms, parents = _build_dag(paths)
    columns: dict[NodeKey, int] = {}
    by_column: dict[int, list[NodeKey]] = defaultdict(list)
    for key in terms:
        _assign_column(key, parents, columns)
    for key in terms:
        # A short branch starts in a later column, so that its edge crosses no node of a longer one.
        next_columns = [columns[child] for child in terms if key in parents.get(child, ())]
        by_column[min(next_columns) - 1 if next_columns else columns[key]].append(key)
    height = max(map(len, by_column.values()), default=0)
    return {
        key: NodePosition(terms[key], column, row + (height - len(keys)) / 2)
        for column, keys in by_column.items()
        for row, key in enumerate(keys)
    }


def _build_dag(paths: Iterable[Path]) -> tuple[dict[NodeKey, Term], dict[NodeKey, list[NodeKey]]]:
    """Return the term and the parents of each node. An edge that would close a cycle is omitted."""
    terms: dict[NodeKey, Term] = {}
    parents: dict[NodeKey, list[NodeKey]] = defaultdict(list)
    for step in (step for path in paths for step in path):
        subject, object_ = get_node_keys(step)
        terms.update({subject: step.subject, object_: step.object})
        start, end = (object_, subject) if step.backward else (subject, object_)
        if not _is_descendant(start, end, parents):
            parents[end].append(start)
    return terms, parents


def _is_descendant(key: NodeKey, ancestor: NodeKey, parents: dict[NodeKey, list[NodeKey]]) -> bool:
    visited, stack = {key}, [key]
    while stack:
        unvisited = set(parents.get(stack.pop(), ())) - visited
        visited |= unvisited
        stack.extend(unvisited)
    return ancestor in visited


def _assign_column(key: NodeKey, parents: dict[NodeKey, list[NodeKey]], columns: dict[NodeKey, int]) -> int:
    if key not in columns:
        columns[key] = max((_assign_column(parent, parents, columns) + 1 for parent in parents.get(key, ())), default=0)
    return columns[key]

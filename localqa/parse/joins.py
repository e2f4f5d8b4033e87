"""Connect the columns of a sketch along the cheapest paths of links that exist in the graph."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from localqa.parse.schema import Item, ItemKind, Schema
from localqa.parse.sketch import Column, Path, Step

MAX_PATH_LENGTH = 4
MAX_ALTERNATIVE_COUNT = 3
# Going to a parent and then to its other children relates nodes only loosely.
_SIBLING_COST = 0.5


def get_root_class(column: Column) -> Item:
    """The class that all paths of a sketch start from, given its first column."""
    return column.path[0].source if column.path else column.item.owner


def list_prefixes(paths: Sequence[Path]) -> list[Path]:
    """The distinct, non-empty prefixes of `paths`."""
    return list(dict.fromkeys(path[:end] for path in paths for end in range(1, len(path) + 1)))


class JoinResolver:
    def __init__(self, schema: Schema) -> None:
        self.steps: dict[Item, list[Step]] = defaultdict(list)
        for link in schema.get_items(ItemKind.LINK):
            for step in (Step(link), Step(link, True)):
                self.steps[step.source].append(step)
        self._paths: dict[Item, dict[Item, tuple[float, list[Path]]]] = {}

    def resolve_columns(self, columns: Sequence[Column]) -> list[list[Column]]:
        """Return `columns` with full paths from the root class, once for each of the equally cheap ways."""
        root = get_root_class(columns[0])
        alternatives: list[list[Column]] = [[]]
        for column in columns:
            alternatives = [
                [*resolved, column._replace(path=path)]
                for resolved in alternatives
                for path in self.resolve_column(root, [other.path for other in resolved], column)
            ][:MAX_ALTERNATIVE_COUNT]
        return alternatives

    def resolve_column(self, root: Item, used_paths: Sequence[Path], column: Column) -> list[Path]:
        """The cheapest paths that branch off `used_paths`, take the steps of `column` and end at its class."""
        paths = [(), *list_prefixes(used_paths)]
        for step in column.path:
            paths = [(*path, step) for path in self._extend_paths(root, paths, step.source)]
        return self._extend_paths(root, paths, column.item.owner)

    def _extend_paths(self, root: Item, prefixes: Sequence[Path], target: Item) -> list[Path]:
        options = []
        for prefix in prefixes:
            cost, suffixes = self._find_paths(prefix[-1].target if prefix else root).get(target, (0.0, []))
            options += [((cost, len(prefix)), prefix + suffix) for suffix in suffixes]
        min_cost = min((cost for cost, _ in options), default=None)
        return [path for cost, path in options if cost == min_cost][:MAX_ALTERNATIVE_COUNT]

    def _find_paths(self, source: Item) -> dict[Item, tuple[float, list[Path]]]:
        """Dijkstra's algorithm, keeping ties: the cost and the paths to each class that `source` reaches."""
        if source in self._paths:
            return self._paths[source]
        cheapest: dict[Item, tuple[float, list[Path]]] = {}
        sequence = count(1)
        queue: list[tuple[float, int, Item, Path]] = [(0.0, 0, source, ())]
        while queue:
            cost, _, item, path = heapq.heappop(queue)
            min_cost, paths = cheapest.setdefault(item, (cost, []))
            if cost > min_cost or len(paths) == MAX_ALTERNATIVE_COUNT:
                continue
            paths.append(path)
            for step in self.steps[item] if len(path) < MAX_PATH_LENGTH else ():
                is_sibling = bool(path) and step.is_inverse and not path[-1].is_inverse
                heapq.heappush(
                    queue, (cost + 1 + is_sibling * _SIBLING_COST, next(sequence), step.target, (*path, step))
                )
        self._paths[source] = cheapest
        return cheapest

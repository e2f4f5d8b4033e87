"""Give a sketch with full paths its shortest form, which is the one that the network learns."""

from itertools import combinations

from localqa.parse.joins import JoinResolver, get_root_class, list_prefixes
from localqa.parse.schema import Item
from localqa.parse.sketch import Column, Path, Sketch, SketchError, Step


def invert_path(path: Path) -> Path:
    return tuple(Step(step.link, not step.is_inverse) for step in reversed(path))


def simplify_sketch(resolver: JoinResolver, sketch: Sketch) -> Sketch:
    """The inverse of `resolve_joins`: keep only the steps that are needed, from the root that needs fewest."""
    columns = sketch.list_columns()
    roots = dict.fromkeys([columns[0].path, (), *list_prefixes([column.path for column in columns])])
    options = []
    for root_path in roots:
        root = root_path[-1].target if root_path else get_root_class(columns[0])
        moved_columns = [column._replace(path=_move_root(column.path, root_path)) for column in columns]
        if shortened := _simplify_paths(resolver, root, moved_columns):
            options.append(shortened)
    if not options:
        raise SketchError("no steps resolve to the paths")
    return sketch.replace_columns(min(options, key=lambda option: sum(len(column.path) for column in option)))


def _move_root(path: Path, root_path: Path) -> Path:
    while path and root_path and path[0] == root_path[0]:
        path, root_path = path[1:], root_path[1:]
    return invert_path(root_path) + path


def _simplify_paths(resolver: JoinResolver, root: Item, columns: list[Column]) -> list[Column] | None:
    shortened: list[Column] = []
    for index, column in enumerate(columns):
        used_paths = [other.path for other in columns[:index]]
        subsets = (steps for count in range(len(column.path) + 1) for steps in combinations(column.path, count))
        for option in (column._replace(path=steps) for steps in subsets):
            has_root = index > 0 or get_root_class(option) is root
            if has_root and resolver.resolve_column(root, used_paths, option) == [column.path]:
                shortened.append(option)
                break
        else:
            return None
    return shortened

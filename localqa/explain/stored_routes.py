"""The stored triples behind a fact that the index derived from the vocabulary profile."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import pyoxigraph as ox

from localqa.execute.result_terms import normalize_value
from localqa.logical_form.plans import INVERSE_PREFIX
from localqa.store.graph import Graph
from localqa.store.profile import ANY_MEMBER, Guard, PathStep

type _Node = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple


class StoredEdge(NamedTuple):
    """A stored triple, traversed from its object if `is_backward`. `target` is empty for a literal."""

    predicate: str
    is_backward: bool
    target: str


class _Route(NamedTuple):
    """A linked list, so that the routes to the members of an RDF list share their prefixes."""

    previous: _Route | None
    edge: StoredEdge


type _Routes = dict[_Node, _Route | None]


class StoredRouteFinder:
    def __init__(self, graph: Graph, get_store: Callable[[], ox.Store]) -> None:
        self._graph, self._get_store = graph, get_store
        self._get_routes = lru_cache(64)(self._compute_routes)

    def find_edges(self, subject: int, predicate: str, value: int) -> list[StoredEdge]:
        """Return the edges from `subject` to `value` along the derivation of `predicate`."""
        graph, edges = self._graph, []
        key = normalize_value(graph.get_value(value), graph.get_datatype(value))
        route = self._get_routes(graph.get_value(subject), predicate).get(key)
        while route:
            edges.append(route.edge)
            route = route.previous
        return edges[::-1]

    def _compute_routes(self, subject: str, predicate: str) -> dict[str, _Route | None]:
        routes_by_value: dict[str, _Route | None] = {}
        for path in self._graph.profile.derivations[predicate].paths:
            routes: _Routes = {ox.NamedNode(subject): None}
            for step in path:
                routes = self._follow_step(routes, step)
            for node, route in routes.items():
                if not isinstance(node, ox.Triple):
                    datatype = node.datatype.value if isinstance(node, ox.Literal) else None
                    routes_by_value.setdefault(normalize_value(node.value, datatype), route)
        return routes_by_value

    def _follow_step(self, routes: _Routes, step: PathStep) -> _Routes:
        reached = dict(routes) if step.is_repeated else {}
        for node, route in (queue := list(routes.items())):
            for target, edge in self._iter_edges(node, step):
                if target not in reached:
                    reached[target] = _Route(route, edge)
                    if step.is_repeated:
                        queue.append((target, reached[target]))
        return {
            node: route for node, route in reached.items() if not step.guard or self._matches_guard(node, step.guard)
        }

    def _iter_edges(self, node: _Node, step: PathStep) -> Iterator[tuple[_Node, StoredEdge]]:
        if not isinstance(node, ox.NamedNode):
            return
        for name in step.predicates:
            is_backward = name.startswith(INVERSE_PREFIX)
            predicate = None if step.is_membership else ox.NamedNode(name.removeprefix(INVERSE_PREFIX))
            pattern = (None, predicate, node) if is_backward else (node, predicate, None)
            for quad in self._get_store().quads_for_pattern(*pattern):
                if predicate or quad.predicate.value.startswith(ANY_MEMBER):
                    target = quad.subject if is_backward else quad.object
                    iri = target.value if isinstance(target, ox.NamedNode) else ""
                    yield target, StoredEdge(quad.predicate.value, is_backward, iri)

    def _matches_guard(self, node: _Node, guard: Guard) -> bool:
        edges = self._iter_edges(node, PathStep((guard.predicate,)))
        return any(edge.target in guard.objects for _, edge in edges)

"""Browse the graph without a question: name lookup, facts, and the paths between two entities."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from localqa.errors import InputError
from localqa.explain.facts import TripleFormatter
from localqa.result import Facts, Item, Path, Step
from localqa.store.arrays import Array, isin_sorted
from localqa.store.graph import Graph, make_singleton_array
from localqa.store.identifiers import resolve_identifier
from localqa.store.relation_ids import invert_relation, mask_inverse, replace_role, to_direct
from localqa.store.schema import Kind, NameKind, Role
from localqa.store.spelling import make_name_key, split_words

MAX_FANOUT = 1000  # facts of one node and relation; a longer adjacency list is not followed
MAX_FRONTIER_SIZE = 400
Route = tuple[tuple[int, int, int], ...]  # source, relation_id, target


class Browser:
    def __init__(self, graph: Graph, facts: TripleFormatter, aliases: Mapping[str, int]) -> None:
        self._graph, self._edges, self._facts, self._aliases = graph, graph.edges, facts, aliases

    def resolve(self, name: str) -> int:
        """The node with this IRI, Wikidata id or name; among homonyms, the most popular."""
        graph, text = self._graph, name.strip().strip("<>")
        if (node := resolve_identifier(graph, text)) is not None:
            return node
        if (node := self._aliases.get(make_name_key(text))) is not None:
            return node
        nodes, kinds = graph.names.lookup(make_name_key(text)) or ((), ())
        if len(nodes):
            return int(nodes[np.argmax(graph.popularity[nodes] - 0.8 * np.asarray(kinds))])
        similar = ", ".join(item.label for item in self.complete(text, 3))
        raise InputError(f"This dump doesn't know the name “{name}”." + f" Similar names: {similar}." * bool(similar))

    def complete(self, prefix: str, limit: int) -> tuple[Item, ...]:
        graph, words = self._graph, split_words(prefix)
        if not words:
            return ()
        nodes, kinds = graph.names.find_by_prefix("".join(words))
        nodes, kinds = nodes[kinds < NameKind.DEMONYM], kinds[kinds < NameKind.DEMONYM]
        containing = graph.names.find_by_word(words[0])[:limit] if len(words) == 1 else nodes[:0]
        scores = np.concatenate((graph.popularity[nodes] - 1.2 * kinds, graph.popularity[containing] - 1))
        best = np.argpartition(-scores, min(len(scores) - 1, 3 * limit))[: 3 * limit] if len(scores) else containing
        ranked = np.concatenate((nodes, containing))[best[np.argsort(-scores[best], kind="stable")]]
        return tuple(map(self._facts.get_item, list(dict.fromkeys(ranked.tolist()))[:limit]))

    def get_facts(self, node: int, offset: int, limit: int) -> Facts:
        """A page of the outgoing facts of `node`, former values included, then the incoming, by relation size."""
        edges = self._edges
        list_ids, _ = edges.get_lists(make_singleton_array(node))
        relation_ids, sizes = edges.get_relation_ids(list_ids), edges.get_sizes(list_ids)
        is_incoming = mask_inverse(relation_ids)
        order = np.lexsort((sizes * is_incoming, is_incoming))
        list_ids, relation_ids, ends = list_ids[order], relation_ids[order], sizes[order].cumsum()
        former_statements, outgoing_count = (
            self._find_former_statements(node),
            int(sizes[~mask_inverse(relation_ids)].sum()),
        )
        total = int(sizes.sum()) + len(former_statements)

        def get_fact(index: int) -> Step:
            if outgoing_count <= index < outgoing_count + len(former_statements):
                return self._facts.build_statement_step(former_statements[index - outgoing_count], False)
            index -= len(former_statements) * (index >= outgoing_count)
            row = int(ends.searchsorted(index, "right"))
            return self._facts.build_step(
                node, int(relation_ids[row]), int(edges.targets[edges.starts[list_ids[row] + 1] - (ends[row] - index)])
            )

        return Facts(
            self._facts.get_item(node), tuple(map(get_fact, range(offset, min(total, offset + limit)))), total, offset
        )

    def _find_former_statements(self, node: int) -> list[int]:
        """Statements that have no direct fact, since a preferred one outranks them."""
        former_statements = []
        for claim_relation_id in self._edges.get_relation_ids(
            self._edges.get_lists(make_singleton_array(node), Role.CLAIM)[0]
        ).tolist():
            statements = self._edges.get_targets(node, claim_relation_id)
            source_indices, values = self._edges.get_pairs(statements, replace_role(claim_relation_id, Role.VALUE))
            former_statements += statements[
                source_indices[~isin_sorted(values, self._edges.get_targets(node, to_direct(claim_relation_id)))]
            ].tolist()
        return former_statements

    def list_neighbours(self, node: int) -> Iterator[tuple[int, int]]:
        """The (relation id, target) pairs of `node`, without adjacency lists longer than `MAX_FANOUT`."""
        list_ids, _ = self._edges.get_lists(make_singleton_array(node))
        list_ids = list_ids[self._edges.get_sizes(list_ids) <= MAX_FANOUT]
        targets, source_indices = self._edges.read_lists(list_ids)
        return zip(self._edges.get_relation_ids(list_ids)[source_indices].tolist(), targets.tolist(), strict=True)

    def find_routes(self, start: int, goal: int, limit: int) -> list[Route]:
        """The `limit` cheapest routes of up to three hops. Each hop and each popular intermediate node adds cost."""
        popularity, kinds = self._graph.popularity, self._graph.kinds
        last_hops: dict[int, list[int]] = defaultdict(list)
        for relation_id, node in self.list_neighbours(goal):
            if kinds[node] < Kind.TEXT:
                last_hops[node].append(invert_relation(relation_id))
        first_hops = [
            (relation_id, node)
            for relation_id, node in self.list_neighbours(start)
            if kinds[node] < Kind.TEXT and node != start
        ]
        direct = {relation_id for relation_id, node in first_hops if node == goal} | set(last_hops.pop(start, ()))
        last_hops.pop(goal, None)
        scored_routes: list[tuple[float, Route]] = [
            (0, ((start, relation_id, goal),)) for relation_id in sorted(direct)
        ]
        first_hops = sorted((pair for pair in first_hops if pair[1] != goal), key=lambda pair: popularity[pair[1]])
        for relation_id, middle in first_hops:
            scored_routes += [
                (3 + popularity[middle], ((start, relation_id, middle), (middle, last, goal)))
                for last in last_hops.get(middle, ())
            ]
        middles = np.array([middle for _, middle in first_hops[:MAX_FRONTIER_SIZE]], np.int32)
        for row, second, second_middle in self._find_edges_into(middles, np.array(sorted(last_hops), np.int32)):
            relation_id, middle = first_hops[row]
            route = (
                (start, relation_id, middle),
                (middle, second, second_middle),
                (second_middle, last_hops[second_middle][0], goal),
            )
            scored_routes += [(6 + popularity[middle] + popularity[second_middle], route)] * (second_middle != middle)
        return [route for _, route in heapq.nsmallest(limit, scored_routes)]

    def _find_edges_into(self, nodes: Array, target_nodes: Array) -> Iterator[tuple[int, int, int]]:
        list_ids, node_indices = self._edges.get_lists(nodes)
        is_short = self._edges.get_sizes(list_ids) <= MAX_FANOUT // 5
        targets, source_indices = self._edges.read_lists(list_ids[is_short])
        hits = isin_sorted(targets, target_nodes).nonzero()[0][:5000]
        columns = (
            node_indices[is_short][source_indices[hits]],
            self._edges.get_relation_ids(list_ids[is_short])[source_indices[hits]],
            targets[hits],
        )
        return zip(*(column.tolist() for column in columns), strict=True)

    def build_path(self, route: Route) -> Path:
        return self._facts.build_path(*route)

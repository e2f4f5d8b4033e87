"""Derive a `Schema` from the facts in a store's index. Declared domains and ranges are not needed."""

from collections.abc import Iterator

import numpy as np

from localqa.parse.schema import Item, ItemKind, Schema
from localqa.store.arrays import NO_NODES, Array, intersect_sorted, isin_sorted, union_sorted, unique_sorted
from localqa.store.classes import Classes
from localqa.store.graph import Graph
from localqa.store.numeric_columns import read_numeric_column
from localqa.store.relation_ids import invert_relation, make_relation_id
from localqa.store.schema import STRUCTURAL_CLASSES, Kind

MAX_PROPERTY_COUNT = 400
MAX_CLASS_COUNT = 400
MAX_FACT_COUNT = 2_000_000
TRUE_WORDS, FALSE_WORDS = frozenset({"true", "yes", "y", "t", "1"}), frozenset({"false", "no", "n", "f", "0"})
_KEY_WORDS = frozenset({"id", "identifier", "key", "code", "number", "no"})
_SAMPLE_SIZE = 24
_MIN_ROLE_OVERLAP = 0.1
_MIN_RANGE_FRACTION = 0.02
_MIN_NAME_FRACTION = 0.85
_ATTRIBUTE_KINDS = {Kind.TEXT: ItemKind.TEXT, Kind.NUMBER: ItemKind.NUMBER, Kind.DATE: ItemKind.DATE}


def read_schema(graph: Graph, classes: Classes) -> Schema | None:
    """Return None if the graph has statement nodes, or exceeds a limit on properties, classes or facts."""
    fact_counts = [entry.facts for entry in graph.properties if entry.facts]
    if graph.has_statements or len(fact_counts) > MAX_PROPERTY_COUNT or sum(fact_counts) > MAX_FACT_COUNT:
        return None
    class_nodes = _list_class_nodes(graph, classes)
    if len(class_nodes) > MAX_CLASS_COUNT:
        return None
    reader = _SchemaReader(graph, classes, class_nodes)
    items = [item for owner in reader.owners for item in (owner, *reader.read_properties(owner))]
    for index, item in enumerate(items):
        item.index = index
    return Schema(items, tuple(map(graph.get_predicate, classes.type_relations))) if items else None


def _list_class_nodes(graph: Graph, classes: Classes) -> list[int]:
    subjects = [graph.edges.get_subjects(invert_relation(relation_id)) for relation_id in classes.type_relations]
    nodes = graph.edges.compute_closure(
        unique_sorted(np.concatenate([NO_NODES, *subjects])), classes.subclass_relations
    )
    named_nodes = nodes[graph.kinds[nodes] == Kind.ENTITY].tolist()
    return [node for node in named_nodes if not graph.get_value(node).startswith(STRUCTURAL_CLASSES)]


def sample_evenly(values: Array, count: int = _SAMPLE_SIZE) -> list[int]:
    sample: list[int] = values[:: len(values) // count + 1].tolist()
    return sample


class _SchemaReader:
    def __init__(self, graph: Graph, classes: Classes, class_nodes: list[int]) -> None:
        self._graph, self._edges = graph, graph.edges
        structural_relations = classes.type_relations + classes.subclass_relations
        relation_ids = (make_relation_id(index) for index, entry in enumerate(graph.properties) if entry.facts)
        self._relation_ids = [relation_id for relation_id in relation_ids if relation_id not in structural_relations]
        self._subclasses: dict[Item, list[int]] = {}
        self.owners: list[Item] = []
        self._add_typed_classes({node: classes.get_members(classes.get_class(node)) for node in class_nodes})
        self.owners += self._group_untyped_nodes()

    def _add_typed_classes(self, members: dict[int, Array]) -> None:
        """A class within another becomes a value of that one's TYPE attribute. Abstract classes are left out."""
        for node in sorted(members, key=lambda node: -len(members[node])):
            nodes = members[node]
            if not len(nodes):
                continue
            if parent := next((owner for owner in self.owners if isin_sorted(nodes, owner.nodes).all()), None):
                self._subclasses.setdefault(parent, []).append(node)
            elif not self._is_abstract(nodes, members):
                self.owners.append(Item(ItemKind.CLASS, self._graph.get_name(node), self._graph.get_value(node), nodes))

    def _is_abstract(self, nodes: Array, members: dict[int, Array]) -> bool:
        """Whether smaller classes cover `nodes`, and few of their properties are common to most of them."""
        subsets = [other for other in members.values() if len(other) < len(nodes) and isin_sorted(other, nodes).all()]
        if len(unique_sorted(np.concatenate([NO_NODES, *subsets]))) < len(nodes):
            return False
        subject_counts = np.bincount(self._edges.get_relation_ids(self._edges.get_lists(nodes)[0]))
        counts = [subject_counts[index] for index in self._relation_ids if index < len(subject_counts)]
        return bool(2 * sum(count for count in counts if count > 0.7 * len(nodes)) < sum(counts))

    def _group_untyped_nodes(self) -> list[Item]:
        """Group untyped nodes by the relations that they take part in, named after those that lead to them."""
        typed_nodes = unique_sorted(np.concatenate([NO_NODES, *(owner.nodes for owner in self.owners)]))
        clusters: list[tuple[Array, list[str]]] = []
        for relation_id in self._relation_ids:
            for role in (relation_id, invert_relation(relation_id)):
                nodes = self._edges.get_subjects(role)
                untyped = nodes[(self._graph.kinds[nodes] <= Kind.UNNAMED) & ~isin_sorted(nodes, typed_nodes)]
                if len(untyped) > len(nodes) / 2:
                    names = [] if role == relation_id else self._graph.get_property(role).names[:1]
                    clusters = _merge_cluster(clusters, untyped, names)
        return [Item(ItemKind.CLASS, " ".join(names[:3]) or "thing", "", nodes) for nodes, names in clusters]

    def read_properties(self, owner: Item) -> list[Item]:
        items = [item for relation_id in self._relation_ids for item in self._read_property(owner, relation_id)]
        if not any(item.is_name for item in items) and self._has_own_labels(owner, items):
            items.insert(0, Item(ItemKind.TEXT, "name", "", owner.nodes, owner, is_name=True, is_unique=True))
        if subclasses := self._subclasses.get(owner):
            items.append(Item(ItemKind.TYPE, "type", "", np.array(sorted(subclasses), np.int32), owner))
        return items

    def _read_property(self, owner: Item, relation_id: int) -> Iterator[Item]:
        subjects, objects = self._edges.get_pairs(owner.nodes, relation_id)
        if not len(objects):
            return
        entry, values, subject_count = (
            self._graph.get_property(relation_id),
            unique_sorted(objects),
            len(unique_sorted(subjects)),
        )
        kind = Kind(int(np.bincount(self._graph.kinds[objects]).argmax()))
        if kind in _ATTRIBUTE_KINDS:
            items = [Item(_ATTRIBUTE_KINDS[kind], entry.names[0], entry.iri, values, owner)]
        else:
            ranges = [other for other in self.owners if isin_sorted(values, other.nodes).mean() > _MIN_RANGE_FRACTION]
            items = [Item(ItemKind.LINK, entry.names[0], entry.iri, values, owner, other) for other in ranges]
        for item in items:
            item.is_unique = len(values) == len(objects)
            item.is_multivalued, item.is_optional = subject_count < len(objects), subject_count < len(owner.nodes)
            if item.kind == ItemKind.NUMBER:
                item.unit = read_numeric_column(self._graph, owner.nodes, relation_id, False).default_unit
            if item.kind != ItemKind.LINK:
                self._classify_attribute(item, owner.nodes[subjects], objects)
            yield item

    def _classify_attribute(self, item: Item, subjects: Array, objects: Array) -> None:
        graph = self._graph
        pairs = list(zip(sample_evenly(subjects), sample_evenly(objects), strict=True))
        is_in_iris = all(graph.get_value(subject).endswith(f"/{graph.get_value(value)}") for subject, value in pairs)
        item.is_key = item.is_unique and not item.is_optional and (item.words[-1] in _KEY_WORDS or is_in_iris)
        if len(item.nodes) <= 2 and not item.is_key:
            texts = {graph.get_value(node).lower() for node in item.nodes.tolist()}
            item.is_boolean = texts <= TRUE_WORDS | FALSE_WORDS and texts != {"f"}
        is_distinctive = item.kind == ItemKind.TEXT and len(item.nodes) >= _MIN_NAME_FRACTION * len(item.owner.nodes)
        if is_distinctive and all(graph.labels[subject] == graph.get_value(value) for subject, value in pairs):
            item.is_name, item.nodes = True, item.owner.nodes

    def _has_own_labels(self, owner: Item, items: list[Item]) -> bool:
        """Whether the members' labels are words, and not identifiers or copies of their attributes."""
        relation_ids = self._graph.get_relation_ids(*(item.iri for item in items if item.kind != ItemKind.LINK))
        sample = sample_evenly(owner.nodes, 6)
        return 2 * sum(self._has_own_label(node, relation_ids) for node in sample) > len(sample)

    def _has_own_label(self, node: int, relation_ids: tuple[int, ...]) -> bool:
        label, graph = self._graph.labels[node], self._graph
        is_identifier = any(map(str.isdigit, label)) and " " not in label and graph.get_value(node).endswith(label)
        literals = self._edges.follow(np.array([node], np.int32), relation_ids)
        attribute_words = {word for literal in literals.tolist() for word in graph.get_value(literal).split()[:8]}
        return any(map(str.isalpha, label)) and not is_identifier and not attribute_words.issuperset(label.split())


def _merge_cluster(
    clusters: list[tuple[Array, list[str]]], nodes: Array, names: list[str]
) -> list[tuple[Array, list[str]]]:
    disjoint_clusters = []
    for other_nodes, other_names in clusters:
        if len(intersect_sorted(nodes, other_nodes)) >= _MIN_ROLE_OVERLAP * min(len(nodes), len(other_nodes)):
            nodes, names = union_sorted(nodes, other_nodes), other_names + names
        else:
            disjoint_clusters.append((other_nodes, other_names))
    return [*disjoint_clusters, (nodes, names)]

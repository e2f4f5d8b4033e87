"""Read the English labels and aliases of a store's entities, for building training data."""

from pathlib import Path

from pyoxigraph import Literal, NamedNode, Store

from localqa.store.leases import pin_current_generation
from localqa.store.schema import ALIASES, LABELS, WD, WDT


def open_graph(store: Path) -> Store:
    return Store.read_only(str(pin_current_generation(store) / "graph"))


def get_labels(graph: Store, iri: str) -> list[str]:
    return _get_english_literals(graph, iri, LABELS[0])


def get_aliases(graph: Store, iri: str) -> list[str]:
    return _get_english_literals(graph, iri, ALIASES[0])


def _get_english_literals(graph: Store, iri: str, predicate: str) -> list[str]:
    try:
        subject = NamedNode(iri.replace(WDT, WD))
    except ValueError:  # gold queries hold a few illegal IRIs
        return []
    values = [quad.object for quad in graph.quads_for_pattern(subject, NamedNode(predicate), None)]
    return sorted(value.value for value in values if isinstance(value, Literal) and value.language in ("en", "mul"))

"""Open a generation's graph in this process."""

import re
from pathlib import Path

import pyoxigraph as ox

from localqa.errors import StoreError
from localqa.store.layout import format_damage_message
from localqa.store.manifest import read_manifest
from localqa.store.schema import RDF

_VERSION_MESSAGE = re.compile(r"RocksDB database is .*using the .*version (\d+)|upgrade read-only Oxigraph instances")


def open_graph(generation: Path) -> ox.Store:
    try:
        return ox.Store.read_only(str(generation / "graph"))
    except (OSError, RuntimeError) as error:
        raise build_graph_error(generation, str(error)) from error


def build_graph_error(generation: Path, message: str) -> StoreError:
    """Return the error for Oxigraph's `message`: either another storage version, or damage."""
    if not (match := _VERSION_MESSAGE.search(message)):
        detail = " ".join(message.split()).rstrip(".")
        return StoreError(format_damage_message(generation.parent, f"its graph can't be read ({detail})"))
    recorded_version = read_manifest(generation).libraries.get("pyoxigraph")
    writer = f"pyoxigraph {recorded_version}, which" if recorded_version else "the release that"
    storage_version = f"Oxigraph storage version {match[1]}" if match[1] else "an older Oxigraph storage version"
    return StoreError(
        f"The graph at {generation.parent} has {storage_version}, which pyoxigraph "
        f"{ox.__version__} can't read. Use {writer} built it, or run `localqa load DUMP --replace`."
    )


def uses_term(generation: Path, iri: str) -> bool:
    """Whether any triple has `iri` as its predicate or class."""
    try:
        term = ox.NamedNode(iri)
    except ValueError:
        return False
    graph = open_graph(generation)
    patterns = (term, None), (ox.NamedNode(RDF + "type"), term)
    return any(any(graph.quads_for_pattern(None, *pattern)) for pattern in patterns)

"""Serialize an rdflib graph as N-Triples. rdflib's serializer fails for the whole graph at one invalid IRI."""

import json
from typing import Any

from rdflib import BNode, Literal
from rdflib.term import Node


def serialize_graph(graph: Any) -> bytes:
    """Lines are sorted, so that equal graphs have equal fingerprints. The graphs of a dataset are merged."""
    statements = graph.quads() if graph.context_aware else graph
    lines = {" ".join(map(_format_term, statement[:3])) + " .\n" for statement in statements}
    return ("# rdflib\n" + "".join(sorted(lines))).encode(errors="surrogatepass")


def _format_term(node: Node) -> str:
    if isinstance(node, BNode):
        return f"_:b{str(node).encode().hex()}"
    if not isinstance(node, Literal):
        return "<" + _quote(node)[1:-1].replace(">", r"\u003E") + ">"
    if node.language:
        return f"{_quote(node)}@{node.language}"
    return f"{_quote(node)}^^{_format_term(node.datatype)}" if node.datatype else _quote(node)


def _quote(node: Node) -> str:
    return json.dumps(str(node), ensure_ascii=False)

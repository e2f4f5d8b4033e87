"""Evidence steps as RDF. A step with qualifiers, or one extracted from text, is also reified as an `rdf:Statement`."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pyoxigraph import BlankNode, Literal, NamedNode, Triple
lazy import rdflib

from localqa.answers.terms import Step, Term, is_padded_date
from localqa.store.schema import RDF, RDFS, XSD

PRECISION = "urn:localqa:precision"


def build_rdflib_graph(steps: Iterable[Step]) -> rdflib.Graph:
    graph = rdflib.Graph()
    with _hide_rdflib_warnings():
        for triple in iter_triples(steps):
            graph.add(
                (_to_rdflib_term(triple.subject), _to_rdflib_term(triple.predicate), _to_rdflib_term(triple.object))
            )
    return graph


def iter_triples(steps: Iterable[Step], with_precision: bool = False) -> Iterator[Triple]:
    """With `with_precision`, a date that is less precise than its lexical form is reified too, to state that."""
    for number, step in enumerate(steps, 1):
        fact = Triple(NamedNode(step.subject.value), NamedNode(step.predicate.value), _to_oxigraph_term(step.object))
        yield fact
        statement, needs_precision = BlankNode(f"statement{number}"), with_precision and is_padded_date(step.object)
        if step.qualifiers or step.extracted or needs_precision:
            yield from _iter_statement_triples(statement, fact, step)
        if needs_precision:
            yield Triple(statement, NamedNode(PRECISION), Literal(step.object.precision or ""))


def _iter_statement_triples(node: BlankNode, fact: Triple, step: Step) -> Iterator[Triple]:
    yield Triple(node, NamedNode(RDF + "type"), NamedNode(RDF + "Statement"))
    yield Triple(node, NamedNode(RDF + "subject"), fact.subject)
    yield Triple(node, NamedNode(RDF + "predicate"), fact.predicate)
    yield Triple(node, NamedNode(RDF + "object"), fact.object)
    for qualifier in step.qualifiers:
        yield Triple(node, NamedNode(qualifier.predicate.value), _to_oxigraph_term(qualifier.object))
    if step.extracted:
        yield Triple(node, NamedNode(RDFS + "comment"), Literal("extracted from text", language="en"))


def _to_oxigraph_term(term: Term) -> NamedNode | Literal:
    if term.kind == "iri":
        return NamedNode(term.value)
    if term.language:
        return Literal(term.value, language=term.language)
    return Literal(term.value, datatype=NamedNode(term.datatype or XSD + "string"))


def _to_rdflib_term(node: NamedNode | BlankNode | Literal | Triple) -> rdflib.term.Identifier:
    if isinstance(node, NamedNode):
        return rdflib.URIRef(node.value)
    if not isinstance(node, Literal):
        return rdflib.BNode(str(node).removeprefix("_:"))
    is_text = node.language or node.datatype.value == XSD + "string"
    return rdflib.Literal(node.value, node.language, None if is_text else node.datatype.value, normalize=False)


@contextmanager
def _hide_rdflib_warnings() -> Iterator[None]:
    """rdflib logs a traceback for each date that Python can't hold, such as one before the year 1."""
    logger = logging.getLogger("rdflib.term")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)

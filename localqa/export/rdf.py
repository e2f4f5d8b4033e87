"""The evidence as Turtle."""

from collections.abc import Iterator

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, serialize

from localqa.answers.rdf import iter_triples
from localqa.answers.text import clean
from localqa.execute.prefixes import USUAL_PREFIXES
from localqa.result import Result, Step
from localqa.store.schema import RDF, RDFS, SCHEMA

PREFIXES = ("rdf", "rdfs", "xsd", "schema", "wd", "wdt", "pq", "dbr", "dbo", "dbp")


def to_turtle(result: Result) -> str:
    """Serialize the evidence triples, the labels of their terms, and the passages."""
    steps = result.get_steps()
    triples = [*iter_triples(steps, with_precision=True), *_iter_labels(steps), *_iter_quotations(result)]
    triples = sorted(dict.fromkeys(triples), key=lambda triple: str(triple.subject))
    ntriples = "\n".join(map(str, triples))
    prefixes = {prefix: USUAL_PREFIXES[prefix] for prefix in PREFIXES if USUAL_PREFIXES[prefix] in ntriples}
    body = serialize(triples, format=RdfFormat.TURTLE, prefixes=prefixes) or b""
    return f"# {clean(result.question)}\n{body.decode()}"


def _iter_labels(steps: list[Step]) -> Iterator[Triple]:
    for step in steps:
        qualifier_terms = (term for part in step.qualifiers for term in (part.predicate, part.object))
        for term in (step.subject, step.predicate, step.object, *qualifier_terms):
            if term.kind == "iri" and term.label:
                yield Triple(NamedNode(term.value), NamedNode(RDFS + "label"), Literal(term.label))


def _iter_quotations(result: Result) -> Iterator[Triple]:
    for number, passage in enumerate(result.get_passages(), 1):
        node = BlankNode(f"quotation{number}")
        yield Triple(node, NamedNode(RDF + "type"), NamedNode(SCHEMA + "Quotation"))
        yield Triple(node, NamedNode(SCHEMA + "text"), Literal(passage.text))
        yield Triple(node, NamedNode(SCHEMA + "isBasedOn"), NamedNode(passage.source))

"""Serialize extracted facts as Turtle: each is a plain triple plus a provenance node with its source sentence."""

from collections.abc import Sequence

from pyoxigraph import Literal, NamedNode

from localqa.answers.text import clean
from localqa.corpus.results import ExtractedFact
from localqa.result import Term
from localqa.store import schema

_HEADER = (
    "# Facts extracted from text. Delete the wrong ones, then: localqa load --add FILE\n"
    f"@prefix extracted: <{schema.EXTRACTED}> .\n"
)


def to_turtle(facts: Sequence[ExtractedFact]) -> str:
    return "\n".join([_HEADER, *map(_format_fact, facts)])


def _format_fact(fact: ExtractedFact) -> str:
    """Format `fact` as one paragraph, so that a reviewer can delete it easily."""
    terms = (fact.step.subject, fact.step.predicate, fact.step.object)
    subject, predicate, value = map(_to_rdf_term, terms)
    return (
        f"# {' '.join(clean(' | '.join(term.label for term in terms)).split())}\n"
        f"{subject} {predicate} {value} .\n"
        f"{subject} extracted:fact [ extracted:predicate {predicate} ; extracted:object {value} ;\n"
        f"    extracted:sentence {Literal(fact.passage.text)} ;\n"
        f"    extracted:source {NamedNode(fact.passage.source)} ; extracted:confidence {fact.confidence:.3f} ] .\n"
    )


def _to_rdf_term(term: Term) -> NamedNode | Literal:
    if term.kind == "iri":
        return NamedNode(term.value)
    return Literal(term.value, datatype=NamedNode(term.datatype) if term.datatype else None)

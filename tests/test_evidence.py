"""Paths and queries, checked against the input files in a plain Oxigraph store."""

import random

import pyoxigraph
import pytest
from pyoxigraph import Literal, NamedNode, RdfFormat
from test_asking_examples import EXAMPLES
from test_operators import QUESTIONS
from world import STYLES, format_turtle, open_world

from localqa.dumps import demo_files
from localqa.store.schema import BLANK, DEPRECATED, PREFIXES, RANK, WDT

QUESTION_PATTERNS = (
    "What is the {first} of {a}?",
    "What has the {first} {b}?",
    "How many things have the {first} {b}?",
    "Is {b} the {first} of {a}?",
    "What is the {second} of the {first} of {a}?",
)
CHAIN_COUNT = 50


def generate_questions(kb, graph):
    """Fill each of `QUESTION_PATTERNS` from a seeded sample of two-hop chains."""
    rows = graph.query(f"""SELECT DISTINCT ?a ?first ?b ?second {{
        ?a ?first ?b FILTER(STRSTARTS(STR(?first), "{WDT}") && ?first NOT IN (<{WDT}P31>, <{WDT}P279>))
        ?b ?second [] FILTER(STRSTARTS(STR(?second), "{WDT}")) }}""")
    for chain in random.Random(0).sample(sorted([term.value for term in row] for row in rows), CHAIN_COUNT):
        a, first, b, second = (kb.term(iri).label for iri in chain)
        yield from (pattern.format(a=a, first=first, b=b, second=second) for pattern in QUESTION_PATTERNS)


@pytest.fixture(scope="module", params=["demo", *STYLES])
def graph_and_results(request, make_store):
    """A plain store of one input, and the answered results of questions about it."""
    graph = pyoxigraph.Store()
    if request.param == "demo":
        for file in demo_files():
            graph.load(path=file, format=RdfFormat.TURTLE)
        kb = request.getfixturevalue("demo_kb")
        questions = [*generate_questions(kb, graph), *EXAMPLES]
    else:
        graph.load(format_turtle(request.param), format=RdfFormat.TURTLE)
        kb, questions = open_world(make_store, request.param), QUESTIONS[request.param]
    answered = [result for result in map(kb.ask, questions) if result.answers]
    assert len(answered) > 0.7 * len(questions)
    return graph, answered


def format_term(term):
    """Format `term` in SPARQL. A skolemized blank node becomes a variable, since the input does not name it."""
    if term.kind == "literal":
        return str(Literal(term.value, datatype=term.datatype and NamedNode(term.datatype), language=term.language))
    return f"?blank{abs(hash(term.value))}" if term.value.startswith(BLANK) else str(NamedNode(term.value))


def format_role_predicate(predicate, prefix):
    return f"<{predicate.value.replace(WDT, PREFIXES[prefix])}>"


def is_fact(graph, step):
    subject, value = format_term(step.subject), format_term(step.object)
    if not step.qualifiers and graph.query(f"ASK {{ {subject} {format_term(step.predicate)} {value} }}"):
        return True
    qualifiers = "".join(
        f"; {format_role_predicate(qualifier.predicate, 'pq')} {format_term(qualifier.object)} "
        for qualifier in step.qualifiers
    )
    claim, main_value = (format_role_predicate(step.predicate, prefix) for prefix in ("p", "ps"))
    statement = f"{subject} {claim} ?s . ?s {main_value} {value} {qualifiers}"
    return bool(graph.query(f"ASK {{ {statement} FILTER NOT EXISTS {{ ?s <{RANK}> <{DEPRECATED}> }} }}"))


def list_paths(result):
    return [*result.compared, *(path for answer in result.answers for path in answer.paths)]


def test_every_step_is_a_fact_of_the_input(graph_and_results):
    graph, results = graph_and_results
    steps = {step: result.question for result in results for path in list_paths(result) for step in path}
    assert {question: step for step, question in steps.items() if not is_fact(graph, step)} == {}


def test_every_answer_has_a_path(graph_and_results):
    _, results = graph_and_results
    assert [result.question for result in results if not all(any(answer.paths) for answer in result.answers)] == []


def test_entity_answer_occurs_in_its_paths(graph_and_results):
    def collect_path_values(answer):
        steps = [step for path in answer.paths for step in path]
        qualifier_values = {qualifier.object.value for step in steps for qualifier in step.qualifiers}
        return qualifier_values | {term.value for step in steps for term in (step.subject, step.object)}

    entity_answers = [
        (result.question, answer)
        for result in graph_and_results[1]
        for answer in result.answers
        if answer.kind == "iri"
    ]
    assert [question for question, answer in entity_answers if answer.value not in collect_path_values(answer)] == []


def test_the_query_gives_the_same_rows_on_a_plain_store(graph_and_results):
    def query_plain_store(query):
        solutions = graph.query(query)
        if isinstance(solutions, pyoxigraph.QueryBoolean):
            return {(str(bool(solutions)).lower(),)}
        return {tuple(term and term.value for term in row) for row in solutions}

    graph, results = graph_and_results
    expected = {
        result.question: {tuple(cell and cell.value for cell in row) for row in result.table.rows} for result in results
    }
    assert {result.question: query_plain_store(result.sparql) for result in results} == expected

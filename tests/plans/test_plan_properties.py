"""Every pass handles every generated plan, and the index evaluator agrees with Oxigraph."""

import json
from itertools import groupby
from math import isnan
from typing import NamedTuple, get_args

import pyoxigraph as ox
import pytest
from random_graphs import VOCABULARIES, Vocabulary, generate_turtle
from random_plans import PlanGenerator

from localqa.execute.answers import Executor
from localqa.execute.evaluator import Evaluator
from localqa.execute.functions import get_sort_text
from localqa.execute.rows import UNBOUND, is_computed
from localqa.execute.sparql import SparqlWriter
from localqa.explain.cells import CellBuilder
from localqa.explain.decomposition import decompose_query
from localqa.explain.facts import TripleFormatter
from localqa.explain.verbalizer import Verbalizer
from localqa.logical_form import expressions as e
from localqa.logical_form import plans as p
from localqa.logical_form.serialization import compute_fingerprint, decode_plan, encode_plan
from localqa.logical_form.traversal import find_ordering, get_variables, walk_plan
from localqa.store.classes import Classes
from localqa.store.graph import Graph
from localqa.store.instants import parse_instant
from localqa.store.leases import pin_current_generation

PLAN_COUNT = 250  # for each graph
MAX_TRACED_ROW_COUNT = 40
GRAPH_SEEDS = [("wikidata", 1), ("wikidata", 2), ("dbpedia", 3)]


class Sample(NamedTuple):
    vocabulary: Vocabulary
    graph: Graph
    executor: Executor
    dump: ox.Store
    queries: list[p.Query]

    def create_evaluator(self):
        return Evaluator(self.graph, Classes(self.graph))


def generate_queries(style, seed):
    return [PlanGenerator(VOCABULARIES[style], f"{seed} {index}").generate_query() for index in range(PLAN_COUNT)]


@pytest.fixture(scope="module", params=GRAPH_SEEDS, ids=str)
def sample(request, make_store):
    style, seed = request.param
    turtle, dump = generate_turtle(VOCABULARIES[style], seed), ox.Store()
    dump.load(turtle, ox.RdfFormat.TURTLE)
    generation = pin_current_generation(make_store(turtle))
    graph = Graph(generation / "index")
    return Sample(VOCABULARIES[style], graph, Executor(generation, graph), dump, generate_queries(style, seed))


def check_queries(sample, check_query):
    """Run `check_query(sample, query)` on every query, and report the smallest one that fails."""
    for query in sorted(sample.queries, key=lambda query: len(repr(query))):
        try:
            check_query(sample, query)
        except Exception as error:
            error.add_note(repr(query))
            raise


def round_value(value):
    return None if isnan(value) else float(f"{value:.11g}") + 0.0


def normalize_term(text):
    """The N-Triples `text` as Oxigraph canonicalizes it."""
    return (
        next(ox.Store().query(f"SELECT * {{ VALUES ?term {{ {text} }} }}"))[0]
        if text[0] == '"'
        else ox.NamedNode(text[1:-1])
    )


def list_index_rows(graph, rows):
    columns = (
        [round_value(value) for value in column.tolist()]
        if is_computed(column)
        else [None if node == UNBOUND else normalize_term(graph.terms[node]) for node in column.tolist()]
        for column in rows.columns.values()
    )
    return list(zip(*columns, strict=True))


def list_oxigraph_rows(solutions, computed_flags):
    def read_value(term):
        return round_value(parse_instant(term.value)[0] if "T" in term.value else float(term.value))

    return [
        tuple(read_value(term) if term and flag else term for term, flag in zip(row, computed_flags, strict=True))
        for row in solutions
    ]


def check_order(graph, evaluator, query, index_rows, oxigraph_rows):
    """Rows with equal sort keys may come in any order."""
    ordering, names, plan = find_ordering(query), get_variables(query), query
    while isinstance(plan, p.Project):
        names, plan = [dict(plan.columns)[name] for name in names], plan.source
    rows, ranks = evaluator.evaluate(plan), {}
    keys = [
        [
            round_value(value) if is_computed(column) else value != UNBOUND and get_sort_text(graph, value)
            for value in column.tolist()
        ]
        for column in (rows.columns[key.variable] for key in ordering.keys)
    ]
    visible_rows = zip(*(list_index_rows(graph, rows.select([name])) for name in names), strict=True)
    for rank, (_, tied) in enumerate(
        groupby(zip(zip(*keys, strict=True), visible_rows, strict=True), lambda pair: pair[0])
    ):
        for _, row in tied:
            ranks.setdefault(sum(row, ()), rank)
    for result_rows in (index_rows, oxigraph_rows):
        assert (result_ranks := [ranks[row] for row in dict.fromkeys(result_rows)]) == sorted(result_ranks)


def check_agreement(sample, query):
    evaluator = sample.create_evaluator()
    sparql = SparqlWriter(evaluator).write_query(query)
    if isinstance(query, p.Ask):
        assert bool(sample.executor.store.query(sparql)) == (len(evaluator.evaluate(query.source)) > 0), sparql
        return
    rows = evaluator.evaluate(query).select(get_variables(query))
    index_rows = list_index_rows(sample.graph, rows)
    oxigraph_rows = list_oxigraph_rows(
        sample.executor.store.query(sparql), list(map(is_computed, rows.columns.values()))
    )
    assert set(index_rows) == set(oxigraph_rows), sparql
    if find_ordering(query):
        check_order(sample.graph, evaluator, query, index_rows, oxigraph_rows)


def is_fact(dump, step):
    """Whether the dump has `step` as a direct triple or as a statement."""
    subject, predicate = ox.NamedNode(step.subject.value), step.predicate.value
    objects = [quad.object for quad in dump.quads_for_pattern(subject, ox.NamedNode(predicate), None)]
    for claim in dump.quads_for_pattern(subject, ox.NamedNode(predicate.replace("/direct/", "/")), None):
        value_predicate = ox.NamedNode(predicate.replace("/direct/", "/statement/"))
        is_statement = "/direct/" in predicate
        objects += (
            [quad.object for quad in dump.quads_for_pattern(claim.object, value_predicate, None)]
            if is_statement
            else []
        )
    term = step.object
    if term.kind == "iri":
        return ox.NamedNode(term.value) in objects
    literal = ox.Literal(term.value, datatype=term.datatype and ox.NamedNode(term.datatype), language=term.language)
    return normalize_term(str(literal)) in objects


def check_explanation(sample, query):
    evaluator, verbalizer = sample.create_evaluator(), Verbalizer(sample.graph)
    cells = CellBuilder(evaluator, TripleFormatter(sample.graph, lambda: sample.executor.store))
    execution = sample.executor.execute(evaluator, query, MAX_TRACED_ROW_COUNT)
    text = verbalizer.verbalize_query(query, () if isinstance(query, p.Ask) else get_variables(query))
    assert text.strip()
    assert not any(fragment in text for fragment in ("{", "[", "  ")), text
    assert decompose_query(evaluator, verbalizer, cells, query).text
    paths = list(cells.trace_ranking(query))
    if not isinstance(query, p.Ask):
        assert all(cell.binding is not None for row in execution.rows for cell in row if cell), execution.sparql
        paths += [path for row in cells.build_rows(query, execution) for cell in row if cell for path in cell.paths]
    assert [step for step in {step for path in paths for step in path} if not is_fact(sample.dump, step)] == []


def test_index_and_oxigraph_agree(sample):
    check_queries(sample, check_agreement)


def test_every_plan_is_verbalized_and_its_evidence_is_in_the_dump(sample):
    check_queries(sample, check_explanation)


def test_plans_survive_json(sample):
    for query in sample.queries:
        decoded = decode_plan(json.loads(json.dumps(encode_plan(query))))
        assert decoded == query
        assert compute_fingerprint(decoded) == compute_fingerprint(query)


def test_most_plans_have_rows(sample):
    plans = [query for query in sample.queries if not isinstance(query, p.Ask)]
    assert sum(len(sample.create_evaluator().evaluate(plan)) > 0 for plan in plans) > len(plans) / 2


def test_generated_plans_cover_the_logical_form():
    """Only Oxigraph evaluates a `Description`, so there is nothing to compare it with."""
    queries = [query for style, seed in GRAPH_SEEDS for query in generate_queries(style, seed)]
    node_types = {type(node) for query in queries for node in walk_plan(query)}
    expected_types = {*get_args(p.Leaf.__value__), *get_args(p.Plan.__value__)[1:], p.Ask} - {p.Description}
    assert node_types == expected_types
    text = json.dumps(list(map(encode_plan, queries)))
    assert [name for name in (*e.Function, *p.AggregateFunction) if f'"function": "{name}"' not in text] == []

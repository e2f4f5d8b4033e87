"""Sketches, written out by symbol, are expanded and executed. No network takes part."""

import random

import pytest
from pyoxigraph import Store

from localqa.execute.evaluator import Evaluator
from localqa.execute.sparql import SparqlWriter
from localqa.parse.expansion import expand_sketch, resolve_joins
from localqa.parse.patterns import ExpansionContext
from localqa.parse.sketch import KEYWORDS, Keyword, SketchError, read_sketch, write_symbols
from localqa.training.parser.validation import format_rows


def read_symbols(graph, text):
    """Keywords are in upper case, items are `class.property`, and `@word` points at a token of the question."""
    names = {(f"{item.owner.name}.{item.name}" if item.domain else item.name): item for item in graph.schema.items}
    items = {name.lower().replace(" ", "_"): item for name, item in names.items()}
    values = [word[1:] for word in text.split() if word[0] == "@"]
    linked = graph.link_tokens("list " + " and ".join(values).replace("_", " "))
    symbols = [
        linked.question.words.index(word[1:].split("_")[0].lower())
        if word[0] == "@"
        else items.get(word) or Keyword(word.lower())
        for word in [*text.split(), "END"]
    ]
    return linked, symbols


def execute_sketch(graph, linked, sketch, check_sparql=False):
    plan, _ = expand_sketch(ExpansionContext(graph.graph, graph.schema, linked), graph.resolver, sketch)
    evaluator = Evaluator(graph.graph, graph.classes)
    rows = format_rows(graph.graph, plan, evaluator.evaluate(plan))
    if check_sparql:
        store = Store()
        store.load(path=graph.directory / "dump" / "graph.ttl")
        assert len(list(store.query(SparqlWriter(evaluator).write_query(plan)))) == len(rows)
    return [" ".join(str(cell).removesuffix(".0") for cell in row) for row in rows]


def execute_text(graph, text):
    linked, symbols = read_symbols(graph, text)
    (sketch,) = resolve_joins(graph.resolver, read_sketch(symbols))
    return execute_sketch(graph, linked, sketch, check_sparql=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tree.name WHERE orchard.country = @UK", ["Tall Tom"]),
        ("tree.name tree.height WHERE tree.type = @pear_trees", ["Little Bell None", "Tall Tom 14"]),
        ("tree.name WHERE tree.organic = FALSE", ["Red Sentinel"]),
        ("tree.name WHERE tree.height BETWEEN @9 @4", ["Old Crooked", "Red Sentinel"]),
        ("tree.name WHERE tree.planting_date > @2005", ["Tall Tom"]),
        ("tree.name WHERE tree.planting_date = @2005", ["Red Sentinel"]),
        ("tree.name WHERE tree.name CONTAINS @bell", ["Little Bell"]),
        ("tree.name WHERE tree.height > @10 OR tree.organic = FALSE", ["Red Sentinel", "Tall Tom"]),
        ("tree.name WHERE tree.height > SUBQUERY AVERAGE tree.height END", ["Tall Tom"]),
        ("tree.name WHERE tree.pruned_by gardener.full_name = @Ben_Oduya", ["Old Crooked"]),
        ("gardener.full_name WHERE INVERSE gardener.mentor gardener.full_name = @Ana_Pires", ["Ben Oduya"]),
        ("gardener.full_name WHERE gardener.mentor gardener.mentor gardener.salary = @500", ["Ana Pires"]),
        ("gardener.full_name WHERE gardener.skill = @pruning AND gardener.skill = @grafting", ["Ana Pires"]),
        ("gardener.full_name WHERE gardener.skill != @grafting", ["Ben Oduya", "Cai Wen"]),
        ("gardener.full_name ASC gardener.salary LIMIT ONE", ["Ana Pires", "Ben Oduya"]),
        ("SUM gardener.salary WHERE gardener.skill = @pruning OR gardener.skill = @grafting", ["600"]),
        ("SUM orchard.area_in_hectares COUNT tree", ["42 4"]),
        ("COUNT tree SUM tree.height MIN tree.planting_date", ["4 27 1990-05-01"]),
        ("orchard.name EXCEPT tree EXISTS", ["Stony Moor"]),
        ("orchard.name WHERE tree.height > @8 INTERSECT tree.height < @5", ["Northfield"]),
        ("orchard.country EXCEPT orchard.area_in_hectares < @10", ["UK"]),
        ("orchard.country COUNT tree GROUP orchard.country", ["France 3", "UK 1"]),
        ("orchard.name WHERE COUNT tree > @2 GROUP orchard", ["Northfield"]),
        ("orchard.name WHERE COUNT tree < @2 GROUP orchard", ["Mill Bank", "Stony Moor"]),
        ("orchard.name GROUP orchard ASC COUNT tree LIMIT ONE", ["Stony Moor"]),
        ("COUNT orchard WHERE COUNT tree >= ONE GROUP orchard", ["2"]),
        ("AVERAGE tree.height DESC tree.height LIMIT @2", ["11.5"]),
        ("tree.name DESC tree.height NTH @second", ["Old Crooked"]),
    ],
)
def test_a_sketch_gives_its_rows(orchard, text, expected):
    assert sorted(execute_text(orchard, text)) == expected


def test_rows_are_sorted_with_missing_values_last(orchard):
    assert execute_text(orchard, "tree.name DESC tree.height") == [
        "Tall Tom",
        "Old Crooked",
        "Red Sentinel",
        "Little Bell",
    ]


def test_a_quantity_is_converted_to_the_unit_of_its_attribute(open_graph):
    graph = open_graph(
        """@prefix : <http://example.org/> . @prefix unit: <http://dbpedia.org/datatype/> .
        :Ness a :Lake ; :depth "230"^^unit:metre . :Ore a :Lake ; :depth "90"^^unit:metre .
        :Tarn a :Lake ; :depth "0.3"^^unit:kilometre ."""
    )
    assert sorted(execute_text(graph, "lake.name WHERE lake.depth > @500_feet")) == ["Ness", "Tarn"]
    with pytest.raises(SketchError, match="cannot be converted"):
        execute_text(graph, "lake.name WHERE lake.depth > @500_kg")


def test_equally_short_joins_are_all_offered(orchard):
    linked, symbols = read_symbols(orchard, "tree.name WHERE gardener.full_name = @Ben_Oduya")
    sketches = resolve_joins(orchard.resolver, read_sketch(symbols))
    results = [sorted(execute_sketch(orchard, linked, sketch)) for sketch in sketches]
    assert sorted(results) == [["Little Bell", "Tall Tom"], ["Old Crooked"]]


@pytest.mark.parametrize(
    "text",
    [
        "AVERAGE orchard.country",
        "tree.name WHERE orchard.country > @5",
        "tree.name WHERE orchard.country = @Peru",
        "tree.name WHERE tree.planting_date > @7",
        "tree.name WHERE tree.height > SUBQUERY MAX tree.planting_date END",
        "tree.name LIMIT ONE",
        "tree.name WHERE",
        "tree.grows_in",
    ],
)
def test_an_ill_formed_sketch_is_rejected(orchard, text):
    with pytest.raises(SketchError):
        execute_text(orchard, text)


def test_any_symbols_give_a_plan_or_a_sketch_error(orchard):
    rng, plan_count = random.Random(0), 0
    linked, template = read_symbols(
        orchard,
        "orchard.name COUNT tree WHERE tree.height > @2 AND orchard.country = @UK OR tree.height = SUBQUERY"
        " MAX tree.height END EXCEPT tree.organic = TRUE GROUP orchard DESC COUNT tree LIMIT ONE",
    )
    spans = [(1, 3), (7, 11), (11, 18), (18, 22), (22, 24), (24, 29)]
    alphabet = [*KEYWORDS, *orchard.schema.items * 2, *range(len(linked.question.tokens))]
    for _ in range(2000):
        removed_indices = {index for span in spans if rng.random() < 0.5 for index in range(*span)}
        symbols = [
            rng.choice(alphabet) if rng.random() < 0.1 else symbol
            for index, symbol in enumerate(template)
            if index not in removed_indices
        ]
        try:
            sketch = read_sketch(symbols)
            assert list(write_symbols(sketch)) == symbols
            for resolved in resolve_joins(orchard.resolver, sketch):
                execute_sketch(orchard, linked, resolved)
                plan_count += 1
        except SketchError:
            continue
    assert plan_count > 100

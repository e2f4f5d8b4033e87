"""The schema that the parser reads from a graph, and the values that it links."""

import pytest

from localqa.parse import schema_reader
from localqa.parse.schema import ItemKind
from localqa.parse.values import MatchLevel

PREFIXES = "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"


def describe_schema(schema):
    return {f"{item.owner.name}.{item.name}".lower(): item for item in schema.items if item.domain}


def test_properties_are_typed_by_their_values(orchard):
    items = describe_schema(orchard.schema)
    kinds = [items[f"tree.{name}"].kind for name in ("height", "planting date", "grows in", "type")]
    assert kinds == [ItemKind.NUMBER, ItemKind.DATE, ItemKind.LINK, ItemKind.TYPE]
    assert items["tree.grows in"].range.name == "Orchard"
    assert items["tree.organic"].is_boolean
    assert items["tree.height"].is_optional
    assert items["gardener.skill"].is_multivalued


def test_each_class_has_one_name_from_its_labels_or_its_own_property(orchard):
    names = {name for name, item in describe_schema(orchard.schema).items() if item.is_name}
    assert names == {"tree.name", "orchard.name", "gardener.full name"}


def test_a_superclass_of_unlike_classes_is_left_out(open_graph):
    graph = open_graph(
        PREFIXES
        + ":Car rdfs:subClassOf :Asset . :Loan rdfs:subClassOf :Asset . :a a :Car ; :doors 4 . :b a :Loan ; :rate 2 ."
    )
    assert {item.name for item in graph.schema.get_items(ItemKind.CLASS)} == {"Car", "Loan"}


def test_untyped_nodes_are_grouped_by_their_relations(open_graph):
    graph = open_graph(PREFIXES + ":Emma :author :Austen ; :pages 400 . :Kim :author :Kipling . :Austen :age 41 .")
    assert {"thing.pages", "thing.author", "author.age"} <= set(describe_schema(graph.schema))


@pytest.mark.parametrize("limit", ["MAX_PROPERTY_COUNT", "MAX_CLASS_COUNT", "MAX_FACT_COUNT"])
def test_a_graph_over_a_limit_has_no_schema(orchard, monkeypatch, limit):
    monkeypatch.setattr(schema_reader, limit, 2)
    assert schema_reader.read_schema(orchard.graph, orchard.classes) is None


@pytest.mark.parametrize(
    ("span", "attribute", "value", "level"),
    [
        ("MILL BANK", "name", "Mill Bank", MatchLevel.EXACT),
        ("Grafting", "skill", "grafting", MatchLevel.EXACT),
        ("pear trees", "type", "Pear Tree", MatchLevel.INEXACT),
        ("French", "country", "France", MatchLevel.INEXACT),
        ("United Kingdom", "country", "UK", MatchLevel.INEXACT),
        ("women", "sex", "F", MatchLevel.INEXACT),
        ("Northfeild", "name", "Northfield", MatchLevel.INEXACT),
        ("Oduya", "full name", "Ben Oduya", MatchLevel.PARTIAL),
    ],
)
def test_values_are_linked(orchard, span, attribute, value, level):
    linked = orchard.link_tokens(f"what about {span} here")
    links = {
        (linked.question.quote(link.mask), link.item.name, orchard.graph.get_name(node), link.level)
        for link in linked.values
        for node in link.nodes
    }
    assert (span, attribute, value, level) in links


@pytest.mark.parametrize("span", ["Germany", "many", "the"])
def test_other_words_are_not_linked(orchard, span):
    assert orchard.link_tokens(f"what about {span} here").values == []

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from localqa.adaptation.gold import extract_gold_paths
from localqa.store.schema import DBO, DBR, WD, WDT


def extract_short_paths(sparql):
    return {
        path.entity.removeprefix(WD): ["^" * inverse + predicate.removeprefix(WDT) for predicate, inverse in path.steps]
        for path in extract_gold_paths(sparql)
    }


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ("wd:Q1 wdt:P2 ?x", {"Q1": ["P2"]}),
        ("?x wdt:P2 wd:Q1.", {"Q1": ["^P2"]}),
        ("wd:Q1 wdt:P2 ?y . ?x wdt:P3 ?y", {"Q1": ["P2", "^P3"]}),
        ("wd:Q1 wdt:P2 / ^wdt:P3+ ?x", {"Q1": ["P2", "^P3"]}),
        ("wd:Q1 (wdt:P2|wdt:P9)/wdt:P3 ?x", {"Q1": ["P2", "P3"]}),
        ("?x wdt:P2 wd:Q1, wd:Q4; wdt:P3 wd:Q7", {"Q1": ["^P2"], "Q4": ["^P2"], "Q7": ["^P3"]}),
        ("?x wdt:P31/wdt:P279* wd:Q5 ; wdt:P2 wd:Q1", {"Q1": ["^P2"]}),
        ("wd:Q1 wdt:P31 ?x", {"Q1": ["P31"]}),
        ("wd:Q1 p:P2 ?s . ?s ps:P2 ?x", {"Q1": ["P2"]}),
        ("wd:Q1 p:P2/ps:P2/p:P2/ps:P2 ?x", {"Q1": ["P2", "P2"]}),
        ("wd:Q1 p:P2 ?s . ?s ps:P2 wd:Q4 ; pq:P3 ?x", {"Q1": ["P2", "P3"], "Q4": ["^P2", "P3"]}),
        ("{ wd:Q1 wdt:P2 ?x } UNION { wd:Q4 wdt:P3 ?x }", {"Q1": ["P2"], "Q4": ["P3"]}),
        ("wd:Q1 wdt:P2 ?x FILTER NOT EXISTS { ?x wdt:P3 wd:Q4 } FILTER(?x < 3 && ?x > 1)", {"Q1": ["P2"]}),
        ('wd:Q1 wdt:P2 ?x . ?x wdt:P3 "wd:Q4 . }"@en # wd:Q7 wdt:P2 ?x\n', {"Q1": ["P2"]}),
    ],
)
def test_paths_lead_from_each_entity_to_the_answer(patterns, expected):
    assert extract_short_paths(f"SELECT DISTINCT ?x WHERE {{ {patterns} }}") == expected


def test_count_query_leads_to_the_counted_variable():
    assert extract_short_paths("SELECT (COUNT(?y) AS ?n) { ?y wdt:P2 wd:Q1 }") == {"Q1": ["^P2"]}


def test_ask_query_leads_to_its_object():
    assert extract_short_paths("ASK { wd:Q1 wdt:P2 wd:Q4 }") == {"Q1": ["P2"]}


def test_declared_prefixes_and_full_iris_are_read():
    (path,) = extract_gold_paths(f"PREFIX o: <{DBO}> SELECT ?x {{ ?x a o:Boat ; o:builder <{DBR}Yard_(Old_Town)> }}")
    assert (path.entity, path.steps) == (DBR + "Yard_(Old_Town)", ((DBO + "builder", True),))


def test_only_paths_through_a_qualifier_are_marked():
    paths = extract_gold_paths("SELECT ?x { wd:Q1 p:P2 ?s . ?s ps:P2 ?x ; pq:P3 wd:Q4 }")
    assert [path.qualified for path in paths] == [False, True]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from([*'{}().;,/|^*a<>"', "SELECT", "ASK", "FILTER", "?x", "wd:Q1", "wdt:P2", "3"])))
def test_broken_queries_give_whole_paths_or_none(tokens):
    assert all(path.entity and path.steps for path in extract_gold_paths(" ".join(tokens)))

import gzip
from collections import Counter

import pyoxigraph
import pytest

from localqa.dumps import demo_files

ENTITY = "http://www.wikidata.org/entity/"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


@pytest.fixture(scope="module")
def graph():
    store = pyoxigraph.Store()
    for path in demo_files():
        store.load(path=path, format=pyoxigraph.RdfFormat.TURTLE)
    return store


@pytest.fixture(scope="module")
def select(graph):
    """Runs a pattern under the prefixes that the demo files declare, and returns rows of strings."""
    lines = {line for path in demo_files() for line in path.read_text(encoding="utf-8").splitlines()}
    declared = (line.split() for line in lines if line.startswith("@prefix"))
    prefixes = {name.rstrip(":"): iri.strip("<>") for _, name, iri, _ in declared}

    def run_query(variables, pattern):
        rows = graph.query(f"SELECT {variables} {{ {pattern} }}", prefixes=prefixes)
        return [tuple(term.value for term in row) for row in rows]

    return run_query


def test_has_hundreds_of_entities_in_several_domains(select):
    assert len(demo_files()) >= 5
    assert len(select("DISTINCT ?item", "?item wdt:P31 ?class")) >= 300


def test_every_item_used_has_one_label_and_one_description(graph, select):
    terms = {term.value for quad in graph for term in (quad.subject, quad.object)}
    used = Counter(term for term in terms if term.startswith(ENTITY + "Q"))
    named = Counter(item for (item,) in select("?item", "?item rdfs:label ?label ; schema:description ?text"))
    assert named == used


def test_direct_facts_are_exactly_the_best_ranked_statements(select):
    statements = """
        ?item ?claim ?statement . ?statement wikibase:rank ?rank ; ?main ?value .
        BIND(STRAFTER(STR(?claim), STR(p:)) AS ?id) FILTER(?main = IRI(CONCAT(STR(ps:), ?id)))
        BIND(IRI(CONCAT(STR(wdt:), ?id)) AS ?direct)
        BIND(EXISTS { ?statement a wikibase:BestRank } AS ?best) BIND(EXISTS { ?item ?direct ?value } AS ?truthy)
    """
    assert set(select("?best ?truthy", statements)) == {("true", "true"), ("false", "false")}


def test_every_value_node_is_complete(select):
    nodes = set(select("?node", "?statement ?p ?node FILTER(STRSTARTS(STR(?node), STR(v:)))"))
    dates = select("?node", "?node wikibase:timeValue ?time ; wikibase:timePrecision ?precision")
    amounts = select("?node", "?node wikibase:quantityAmount ?amount ; wikibase:quantityUnit ?unit")
    assert nodes == {*dates, *amounts}


def test_borders_marriages_and_parenthood_have_inverse_facts(select):
    for forward, inverse in [("wdt:P47", "wdt:P47"), ("p:P26/ps:P26", "p:P26/ps:P26"), ("wdt:P40", "wdt:P22|wdt:P25")]:
        assert set(select("?a ?b", f"?a {forward} ?b")) == set(select("?a ?b", f"?b {inverse} ?a")) != set()


@pytest.mark.parametrize(
    "pattern",
    [
        pytest.param("wd:Q44578 wdt:P57/wdt:P19/wdt:P17 wd:Q16", id="three hops"),
        pytest.param("?a rdfs:label ?name . ?b rdfs:label ?name FILTER(?a != ?b)", id="namesakes"),
        pytest.param("?a wdt:P31/wdt:P279/wdt:P279 ?class", id="subclasses"),
        pytest.param("?a wdt:P131/wdt:P131/wdt:P131 ?country", id="containment"),
        pytest.param("?a wdt:P22/wdt:P25/wdt:P22 ?ancestor", id="kinship"),
        pytest.param("?country wdt:P1549 ?demonym", id="demonyms"),
        pytest.param("?term ps:P39 ?office ; pq:P580 ?start ; pq:P582 ?end", id="terms of office"),
        pytest.param("?win ps:P166 ?award ; pq:P585 ?year ; pq:P1686 ?work", id="awards"),
        pytest.param("?part ps:P161 ?actor ; pq:P453 ?role", id="roles"),
        pytest.param("?count ps:P1082 ?n ; wikibase:rank wikibase:PreferredRank", id="preferred rank"),
        pytest.param("?claim wikibase:rank wikibase:DeprecatedRank", id="deprecated rank"),
        pytest.param("?a psv:P2044/wikibase:quantityUnit wd:Q3710", id="elevation in feet"),
        pytest.param("?a wdt:P570 ?date FILTER(YEAR(?date) < 0)", id="BCE date"),
        pytest.param("?a rdfs:comment ?text", id="text"),
    ],
)
def test_contains_data_for_each_kind_of_question(select, pattern):
    assert select("(1 AS ?found)", pattern)


def read_real_labels(directory, items):
    labels = {}
    for path in sorted(directory.glob("*.nt.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for subject, _, label in (line.split(" ", 2) for line in lines if LABEL in line):
                if subject[1:-1] in items:
                    labels[subject[1:-1]] = label[1 : label.rindex('"')]
    return labels


def test_ids_have_the_same_labels_as_in_wikidata(select, shared_data):
    names = {}
    for item, name in select("?item ?name", "?item rdfs:label|skos:altLabel ?name"):
        names.setdefault(item, set()).add(name.casefold())
    real = read_real_labels(shared_data / "wikidata" / "dump", names)
    assert len(real) >= 0.95 * len(names)
    assert {item: label for item, label in real.items() if label.casefold() not in names[item]} == {}

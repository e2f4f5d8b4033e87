"""The default selection of triples, and subsets."""

import random

import pytest
from loading_helpers import PREFIXES, StagedLoad, export_triples, parse_triples, write_file

import localqa
from localqa import Subset


@pytest.fixture
def select_triples(tmp_path):
    return lambda turtle, **options: (
        StagedLoad(write_file(tmp_path / "a.ttl", PREFIXES + turtle), keep="needed", **options).triples
    )


NEEDED = """
wd:Q1 rdfs:label "Ada"@en, "Ada L"@mul ; skos:altLabel "A"@en-GB ; schema:description "a person"@en ;
  wdt:P1477 "Adah"@de ; wdt:P26 wd:Q2 ; p:P26 s:qualified, s:former ; wdt:P569 "1815-01-01T00:00:00Z"^^xsd:dateTime ;
  p:P569 s:year ; wdt:P2048 1.65 ; p:P2048 s:unit ; p:P19 s:wrong .
s:qualified ps:P26 wd:Q2 ; pq:P580 "1835-07-08T00:00:00Z"^^xsd:dateTime .
s:former ps:P26 wd:Q3 .
s:year ps:P569 "1815-01-01T00:00:00Z"^^xsd:dateTime ; psv:P569 v:year . v:year wikibase:timePrecision 9 .
s:unit ps:P2048 1.65 ; psv:P2048 v:metres . v:metres wikibase:quantityUnit wd:Q11573 .
s:wrong ps:P19 wd:Q4 ; wikibase:rank wikibase:DeprecatedRank .
wd:Q1 wdt:P570 "1852-11-27T00:00:00Z"^^xsd:dateTime ; wdt:P27 wd:Q5 .
wd:Q2 rdfs:label "Wilhelm"@de . wd:Q3 schema:name "Only named this way"@en .
<https://en.wikipedia.org/wiki/Ada> schema:about wd:Q1 ; schema:name "Ada"@en .
dbr:Ada rdfs:label "Ada"@en ; dbo:abstract "Ada was."@en ; dbo:wikiPageRedirects dbr:Lovelace .
"""
REDUNDANT = """
wd:Q1 a wikibase:Item ; rdfs:label "Ада"@ru ; skos:prefLabel "Ada"@en ; schema:name "Ada"@en ; skos:altLabel "A"@fr ;
  p:P27 s:plain ; p:P570 s:day .
s:plain a wikibase:Statement, wikibase:BestRank ; wikibase:rank wikibase:NormalRank ; ps:P27 wd:Q5 ;
  prov:wasDerivedFrom <http://www.wikidata.org/reference/1> .
s:day ps:P570 "1852-11-27T00:00:00Z"^^xsd:dateTime ; psv:P570 v:day .
v:day wikibase:timePrecision 11 ; wikibase:timeValue "1852-11-27T00:00:00Z"^^xsd:dateTime .
<http://www.wikidata.org/reference/1> <http://www.wikidata.org/prop/reference/P248> wd:Q9 .
wd:Q2 rdfs:label "Вильгельм"@ru .
<https://fr.wikipedia.org/wiki/Ada> a schema:Article ; schema:about wd:Q1 ; schema:name "Ada"@fr .
dbr:Ada dbo:abstract "Ada war."@de ; dbo:wikiPageWikiLink dbr:Byron ; foaf:depiction :picture .
"""


@pytest.mark.parametrize("seed", [1, 2])
def test_what_questions_need_is_kept_in_any_order_and_the_rest_is_reported(tmp_path, seed):
    all_triples = sorted(parse_triples(NEEDED + REDUNDANT))
    random.Random(seed).shuffle(all_triples)
    files = [write_file(tmp_path / f"{n}.nt", "".join(f"{line} .\n" for line in all_triples[n::2])) for n in (0, 1)]
    dropped = localqa.load(files, tmp_path / "kb").manifest.dropped
    assert export_triples(tmp_path / "kb") == parse_triples(NEEDED)
    assert {entry.kind: entry.triples for entry in dropped} == {
        "bookkeeping": 7,
        "statements that add nothing": 7,
        "other languages": 4,
        "references": 2,
        "repeated labels": 2,
        "links to other wikis": 2,
    }


def test_a_users_own_graph_is_kept_whole(select_triples):
    user_graph = """:a rdfs:label "a"@en, "un"@fr ; skos:prefLabel "a"@en ; rdfs:comment "eins"@de ;
      prov:wasDerivedFrom :b ;
      a schema:Article ; schema:about :c ; schema:inLanguage "fr" ; schema:version 2 ; foaf:depiction :picture .
      wd:Q1 :note "à voir"@fr ; rdfs:label "one"@en ; skos:prefLabel "my name for it"@en ."""
    assert select_triples(user_graph) == parse_triples(user_graph)


def test_a_query_for_what_was_dropped_names_the_flag(tmp_path, run_cli):
    localqa.load(write_file(tmp_path / "a.ttl", PREFIXES + NEEDED + REDUNDANT), store := tmp_path / "kb")
    query = "SELECT * { ?s prov:wasDerivedFrom ?o }"
    assert "--keep all" in run_cli("sparql", query, "--store", store).stderr
    localqa.load(write_file(tmp_path / "b.ttl", PREFIXES + ":a prov:wasDerivedFrom :source ."), store, add=True)
    assert "source" in run_cli("sparql", query, "--store", store).stdout


FILMS = """
wd:Q10 rdfs:label "film"@en ; wdt:P279 wd:Q12 . wd:Q11 rdfs:label "short film"@en ; wdt:P279 wd:Q10 .
wd:Q12 rdfs:label "work"@en .
wd:Q1 rdfs:label "Reel"@en ; wdt:P31 wd:Q11 .
"""
DIRECTOR = """wd:Q1 wdt:P57 wd:Q2 ; p:P57 s:d . s:d ps:P57 wd:Q2 ; pq:P518 "part one" .
wd:Q2 rdfs:label "Mira"@en . wd:P57 rdfs:label "director"@en ."""
LENGTH = "wd:Q1 wdt:P2047 9 ; p:P2047 s:l . s:l ps:P2047 9 ; psv:P2047 v:l . v:l wikibase:quantityUnit wd:Q7727 ."
OTHERS = 'wd:Q2 wdt:P19 wd:Q3 . wd:Q3 rdfs:label "Town"@en ; wdt:P31 wd:Q515 .'


def test_subset_by_class(select_triples):
    assert select_triples(FILMS + DIRECTOR + LENGTH + OTHERS, subset=Subset(["q10"])) == parse_triples(
        FILMS + DIRECTOR + LENGTH
    )


def test_subset_by_predicate(select_triples):
    for subset in (Subset(predicates=["wdt:P57"]), Subset(exclude_predicates="P2047"), Subset(["Q10"], ["P57"])):
        assert select_triples(FILMS + DIRECTOR + LENGTH, subset=subset) == parse_triples(FILMS + DIRECTOR)


def test_subset_keeps_the_blank_nodes_of_members(select_triples):
    assert (
        len(
            select_triples(
                ":a a :C ; :at [ :in [ :zip 1 ] ] . :b :at [ :zip 2 ] .", subset=Subset(["http://example.org/C"])
            )
        )
        == 4
    )


def test_subset_file(tmp_path):
    file = write_file(tmp_path / "a.toml", '\ufeffclasses = ["Q5"]\r\n\r\nexclude-predicates = ["dbo:height"]\r\n')
    assert Subset.from_file(file) == Subset(["wd:Q5"], [], ["<http://dbpedia.org/ontology/height>"])
    for text, message in (
        ("colour = 1", "may set"),
        ("classes = [1]", "list of"),
        ("[", "TOML"),
        ('classes="x"', "IRI"),
    ):
        with pytest.raises(localqa.InputError, match=message):
            Subset.from_file(write_file(file, text))


@pytest.mark.parametrize("subset", [Subset(["Q999"]), Subset(predicates=["http://example.org/');--"])])
def test_a_subset_of_an_absent_term_is_an_error(select_triples, subset):
    with pytest.raises(localqa.InputError, match="The dump has no"):
        select_triples(FILMS, subset=subset)

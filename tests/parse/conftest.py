import pytest

from localqa.training.parser.graphs import TrainingGraph

ORCHARD = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

:AppleTree rdfs:subClassOf :Tree .
:PearTree rdfs:subClassOf :Tree .
:north a :Orchard ; rdfs:label "Northfield" ; :country "France" ; :areaInHectares 12 .
:mill a :Orchard ; rdfs:label "Mill Bank" ; :country "UK" ; :areaInHectares 30 .
:moor a :Orchard ; rdfs:label "Stony Moor" ; :country "France" ; :areaInHectares 5 .
:ana a :Gardener ; :fullName "Ana Pires" ; :sex "F" ; :salary 300 ; :skill "grafting", "pruning" ; :mentor :ben .
:ben a :Gardener ; :fullName "Ben Oduya" ; :sex "M" ; :salary 300 ; :skill "pruning" ; :mentor :cai .
:cai a :Gardener ; :fullName "Cai Wen" ; :sex "F" ; :salary 500 ; :skill "beekeeping" .
:t1 a :AppleTree ; rdfs:label "Old Crooked" ; :height 9 ; :organic true ; :plantingDate "1990-05-01"^^xsd:date ;
    :growsIn :north ; :plantedBy :ana ; :prunedBy :ben .
:t2 a :AppleTree ; rdfs:label "Red Sentinel" ; :height 4 ; :organic false ; :plantingDate "2005-12-31"^^xsd:date ;
    :growsIn :north ; :plantedBy :ana ; :prunedBy :ana .
:t3 a :PearTree ; rdfs:label "Tall Tom" ; :height 14 ; :organic true ; :plantingDate "2006-01-01"^^xsd:date ;
    :growsIn :mill ; :plantedBy :ben ; :prunedBy :ana .
:t4 a :PearTree ; rdfs:label "Little Bell" ; :organic true ; :growsIn :north ; :plantedBy :ben .
"""


@pytest.fixture(scope="session")
def open_graph(tmp_path_factory):
    def open_turtle(text):
        directory = tmp_path_factory.mktemp("graph")
        (directory / "dump").mkdir()
        (directory / "dump" / "graph.ttl").write_text(text)
        return TrainingGraph(directory, directory / "stores")

    return open_turtle


@pytest.fixture(scope="session")
def orchard(open_graph):
    return open_graph(ORCHARD)

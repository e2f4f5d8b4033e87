import pytest

import localqa

GRAPH = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Film rdfs:label "film" . :Person rdfs:label "person" . :City rdfs:label "city" .
:Ines a :Person ; rdfs:label "Ines Varga" ; :birthPlace :Tarnow ;
  rdfs:comment "Ines Varga is a Hungarian film director. She was born in Tarnow. \
She founded the Lantern Collective in 1987." .
:Otto a :Person ; rdfs:label "Otto Brandl" ; :birthPlace :Halden ;
  rdfs:comment "Otto Brandl was an Austrian chemist who invented a waterproof ink for divers. \
He was born in Halden. His dog was called Pixel." .
:Mara a :Person ; rdfs:label "Mara Lind" ; :birthPlace :Tarnow ;
  rdfs:comment "Mara Lind is a Swedish cellist. She was born in Tarnow." .
:Piet a :Person ; rdfs:label "Piet Okafor" ; :birthPlace :Halden ;
  rdfs:comment "Piet Okafor is a Dutch architect. He was born in Halden." .
:Yusuf a :Person ; rdfs:label "Yusuf Demir" ;
  rdfs:comment "Yusuf Demir is a Turkish poet. He was born in Tarnow. \
His brother, who was born in Halden, is a pilot." .
:Tarnow a :City ; rdfs:label "Tarnow" . :Halden a :City ; rdfs:label "Halden" .
:Salt a :Film ; rdfs:label "Salt Road" ; :director :Ines ;
  rdfs:comment "Salt Road is a 1994 drama film. It follows two smugglers who cross a desert with a stolen camel. \
The film won seven awards."@en,
    "Salt Road ist ein Film aus dem Jahr 1994, in dem zwei Schmuggler eine Wüste durchqueren."@de .
:Glass a :Film ; rdfs:label "Glass Harbour" ; :director :Ines ;
  rdfs:comment "Glass Harbour is a 1999 thriller film. \
It tells the story of a lighthouse keeper who is blackmailed by a \\"ghost\\"." .
:Ninth a :Film ; rdfs:label "Ninth Winter" ; :director :Ines ;
  rdfs:comment "Ninth Winter is a 2003 comedy film. It is about a choir of retired miners." .
"""


@pytest.fixture(scope="session")
def prose_store(make_store):
    return make_store(GRAPH)


@pytest.fixture(scope="session")
def prose_kb(prose_store):
    with localqa.open(prose_store) as kb:
        yield kb


@pytest.fixture
def mutable_store(make_store):
    """A separate store of the same graph, for a test that modifies it."""
    return make_store(GRAPH)

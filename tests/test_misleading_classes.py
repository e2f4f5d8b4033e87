"""Classes whose subclasses have members of another kind, or whose label is also the label of a relation."""

import pytest
from world import HEADER, get_labels

import localqa

TOWNS = "\n".join(
    f'ex:t{number} a ex:Town ; rdfs:label "Borough{number}" ; ex:area {10 + number} .' for number in range(40)
)
GRAPH = f"""{HEADER}{TOWNS}
ex:Company rdfs:label "company" . ex:Town rdfs:label "town" ; rdfs:subClassOf ex:Company .
ex:quarrex a ex:Company ; rdfs:label "Quarrex" ; ex:employees 900 .
ex:dunmill a ex:Company ; rdfs:label "Dunmill" ; ex:employees 40 .
ex:orvane a ex:Company ; rdfs:label "Orvane" ; ex:employees 300 .

ex:River rdfs:label "river" . ex:Tributary rdfs:label "tributary" ; rdfs:subClassOf ex:River .
ex:aldwen a ex:River ; rdfs:label "Aldwen" ; ex:tributary ex:corrow .
ex:ysmer a ex:River ; rdfs:label "Ysmer" ; ex:tributary ex:tolle .
ex:corrow a ex:Tributary ; rdfs:label "Corrow" .
ex:tolle a ex:Tributary ; rdfs:label "Tolle" .
ex:brenn a ex:River ; rdfs:label "Brenn" .
"""


@pytest.fixture(scope="module")
def kb(make_store):
    with localqa.open(make_store(GRAPH)) as kb:
        yield kb


def test_implicit_superlative_uses_a_property_of_the_direct_members(kb):
    assert get_labels(kb.ask("What is the biggest company?")) == ["Quarrex"]
    assert get_labels(kb.ask("What is the biggest town?")) == ["Borough39"]


def test_explicit_property_includes_subclass_members(kb):
    assert get_labels(kb.ask("Which company has the greatest area?")) == ["Borough39"]


def test_existence_filter_returns_subjects_and_not_objects(kb):
    assert set(get_labels(kb.ask("Which rivers have a tributary?"))) == {"Aldwen", "Ysmer"}
    assert not kb.ask("Which towns have a tributary?").answers

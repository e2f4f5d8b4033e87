"""Seeded graphs with the irregularities of real dumps: cycles, equal labels, mixed units and invalid values."""

import random
from dataclasses import dataclass

from localqa.store.schema import PREFIXES

NAMESPACES = PREFIXES | {"wds": PREFIXES["wd"] + "statement/", "ex": "http://example.org/"}
ENTITY_COUNT, CLASS_COUNT = 12, 4
LABELS = ["Alder", "alder", "Birch Wood", "Cedar", "Élan", 'O"Hara', "birchwood", "Zeta", "Yew", "ash"]
TEXTS = ['"ward"', '"Ward"@en', '"a \\"b\\""', '"Redwood"', '"1 way"']
NUMBERS = ["1", "2", "2.0", "2.5", "10", "-4", "0", "1e3", '"+7"^^xsd:decimal', '"010"^^xsd:integer']
LENGTHS = ["1.0", "2.0", "2.5", "1000.0", "0.0"]
INVALID_NUMBERS = ['"NaN"^^xsd:double', '"INF"^^xsd:double', '"many"', '"x"^^xsd:integer', "ex:unknown", '"12"']
UTC_DAYS = [f'"{day}T00:00:00Z"^^xsd:dateTime' for day in ("1990-01-01", "1999-12-31", "2000-02-29", "2010-06-15")]
FUTURE_DAY = '"2999-01-01T00:00:00Z"^^xsd:dateTime'
DATES = [
    *UTC_DAYS,
    '"1990-01-01"^^xsd:date',
    '"2000-03-01"^^xsd:date',
    '"1985-07-04+02:00"^^xsd:date',
    '"1990"^^xsd:gYear',
    '"2004-05"^^xsd:gYearMonth',
    '"1999-12-31T23:30:00-02:00"^^xsd:dateTime',
    '"2010-06-15T12:00:00"^^xsd:dateTime',
    '"-0043-03-15T00:00:00Z"^^xsd:dateTime',
    '"1975-3-9"^^xsd:date',
]
INVALID_DATES = ['"1900-02-29"^^xsd:date', '"2001-13-01"^^xsd:date', '"soon"', "ex:unknown", '"1980-05-06"', "1984"]
WIKIDATA_UNITS = ["wd:Q11573", "wd:Q11573", "wd:Q828224", "wd:Q3710", "wd:Q11570", "wd:Q199"]
DBPEDIA_UNITS = ["metre", "kilometre", "foot", "kilogram"]


@dataclass(frozen=True)
class Vocabulary:
    """Prefixed names. `length` is a number with a unit, and `count` is one without."""

    entity: str
    type: str
    subclass: str
    relations: tuple[str, ...]
    count: str
    length: str
    date: str
    text: str
    has_statements: bool = False


VOCABULARIES = {
    "wikidata": Vocabulary(
        "wd:Q9000",
        "wdt:P31",
        "wdt:P279",
        ("wdt:P131", "wdt:P35", "wdt:P26"),
        "wdt:P1082",
        "wdt:P2043",
        "wdt:P569",
        "wdt:P1451",
        True,
    ),
    "dbpedia": Vocabulary(
        "dbr:E",
        "rdf:type",
        "rdfs:subClassOf",
        ("dbo:isPartOf", "dbo:leader", "dbp:spouse"),
        "dbo:populationTotal",
        "dbp:length",
        "dbo:birthDate",
        "dbo:motto",
    ),
}


def expand_name(name):
    prefix, _, local_name = name.partition(":")
    return NAMESPACES[prefix] + local_name


def list_entities(vocabulary):
    return [f"{vocabulary.entity}{index}" for index in range(ENTITY_COUNT)]


def list_classes(vocabulary):
    return [f"{vocabulary.entity}{100 + index}" for index in range(CLASS_COUNT)]


def generate_turtle(vocabulary, seed):
    rng, entities, classes = random.Random(seed), list_entities(vocabulary), list_classes(vocabulary)
    lines = [f"@prefix {name}: <{iri}> ." for name, iri in NAMESPACES.items()]
    lines += [f'{name} rdfs:label "class {index}"@en .' for index, name in enumerate(classes)]
    lines += [f"{name} {vocabulary.subclass} {rng.choice(classes)} ." for name in classes[1:]]
    lengths = LENGTHS if vocabulary.has_statements else LENGTHS[:3] + _list_dbpedia_lengths()
    objects = dict.fromkeys(vocabulary.relations, entities) | {
        vocabulary.count: NUMBERS * 2 + INVALID_NUMBERS,
        vocabulary.length: lengths,
        vocabulary.text: TEXTS,
        vocabulary.date: DATES * 2 + INVALID_DATES,
    }
    for entity in entities:
        label = rng.choice(LABELS).replace('"', '\\"')
        lines += [f'{entity} rdfs:label "{label}"@en .'] * (rng.random() < 0.9)
        lines += [f"{entity} {vocabulary.type} {name} ." for name in rng.sample(classes, rng.choice((0, 1, 1, 2)))]
        for predicate, values in objects.items():
            for value in dict.fromkeys(rng.choices(values, k=rng.choice((0, 1, 1, 2, 3)))):
                lines += _generate_fact(rng, vocabulary, entity, predicate, value, f"wds:s{len(lines)}")
    return "\n".join(lines)


def _list_dbpedia_lengths():
    return [f'"{value}"^^<http://dbpedia.org/datatype/{unit}>' for value in ("2.0", "1000") for unit in DBPEDIA_UNITS]


def _generate_fact(rng, vocabulary, subject, predicate, value, statement):
    """A direct fact, a statement, or both."""
    fact = f"{subject} {predicate} {value} ."
    if not vocabulary.has_statements or rng.random() < 0.2:
        return [fact]
    number, rank = predicate.removeprefix("wdt:"), rng.choice(["Normal"] * 6 + ["Deprecated"])
    is_best = rank == "Normal" and rng.random() < 0.85
    lines = [fact, f"{statement} a wikibase:BestRank ."] * is_best
    lines += [
        f"{subject} p:{number} {statement} . {statement} ps:{number} {value} ; wikibase:rank wikibase:{rank}Rank ."
    ]
    for qualifier in ("P580", "P582", "P585"):
        times = rng.choices([*UTC_DAYS, FUTURE_DAY, "[]"], k=rng.choice((0, 0, 0, 1, 1, 1, 2)))
        lines += [f"{statement} pq:{qualifier} {time} ." for time in times]
    if predicate == vocabulary.length:
        quantity = f"wikibase:quantityAmount {value} ; wikibase:quantityUnit {rng.choice(WIKIDATA_UNITS)}"
        lines.append(f"{statement} psv:{number} [ {quantity} ] .")
    return lines

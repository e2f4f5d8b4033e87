"""Read the tables of entity types, relations and numeric attributes for one vocabulary.

A `wikidata` or `dbpedia` cell of a relation or attribute lists property paths. The first gives the answer. The others
are alternatives: a sample is rejected if they give different answers. A test in brackets applies to the path's end.
`relation` joins a row to its question patterns. Subject verbs have the relation's subject as their subject, and object
verbs its object; `Verb` gives their notation. `kind` is empty, `several` (the objects form a natural group),
`location`, `kinship` or `containment`.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from localqa.store.schema import DBO
from localqa.training.question_patterns import RelationPatterns, read_relation_patterns
from localqa.training.synthetic.english import ENGLISH, Verb, to_plural

_PATH_NAME = re.compile(r"\w+")


@dataclass(frozen=True)
class EntityType:
    name: str
    nouns: tuple[str, ...]
    class_name: str  # empty if any value of a matching relation counts as a member
    test: str  # the predicate and object of a pattern that its members match

    @property
    def words(self) -> set[str]:
        return {form for noun in self.nouns for form in (noun, to_plural(noun))}


@dataclass(frozen=True)
class Route:
    path: str
    test: str = ""
    inverse: bool = False

    def make_pattern(self, source: str, target: str) -> str:
        subject, value = (target, source) if self.inverse else (source, target)
        return f"{subject} {self.path} {value} ." + (f" FILTER EXISTS {{ {value} {self.test} }}" if self.test else "")


@dataclass(frozen=True, eq=False)
class Hop:
    """A relation in one direction, between two entity types."""

    name: str
    kind: str
    source: EntityType
    target: EntityType
    route: Route
    alternatives: tuple[Route, ...]
    roles: tuple[str, ...]  # nouns for the target's role relative to the source
    target_verbs: tuple[Verb, ...]
    source_verbs: tuple[Verb, ...]
    question_patterns: tuple[str, ...]

    @property
    def is_composed(self) -> bool:
        return self.kind in ("kinship", "containment")

    @property
    def is_multivalued(self) -> bool:
        """Whether its targets form a set that a question may count or rank."""
        return self.route.inverse or self.kind == "several"


@dataclass(frozen=True, eq=False)
class NumericAttribute:
    """A number or date that entities of one type have."""

    name: str
    source: EntityType
    route: Route
    alternatives: tuple[Route, ...]
    quantity: str
    roles: tuple[str, ...]
    superlatives: dict[bool, tuple[str, ...]]  # keyed by descending order; "~" marks phrases that follow the noun
    comparatives: dict[bool, tuple[Verb, ...]]
    verbs: tuple[Verb, ...]
    question_patterns: tuple[str, ...]

    @property
    def is_date(self) -> bool:
        return self.quantity == "date"


def read_table(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _split_cell(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, cell.split("|")))


def _parse_verbs(cell: str) -> tuple[Verb, ...]:
    return tuple(map(Verb, _split_cell(cell)))


class Grammar:
    def __init__(self, vocabulary: str) -> None:
        self.vocabulary = vocabulary
        self.is_wikidata = vocabulary == "wikidata"
        self.question_patterns = {(entry.relation, entry.inverse): entry for entry in read_relation_patterns()}
        self.entity_types = {row["type"]: self._parse_entity_type(row) for row in read_table("entity_types.tsv")}
        self.hops = [hop for row in read_table("relations.tsv") if row[vocabulary] for hop in self._parse_hops(row)]
        self.attributes = [
            attribute for row in read_table("numeric_attributes.tsv") for attribute in self._parse_attributes(row)
        ]

    def _parse_entity_type(self, row: dict[str, str]) -> EntityType:
        prefix, typing = ("wd:", "wdt:P31/wdt:P279*") if self.is_wikidata else ("dbo:", "a")
        class_name = row[self.vocabulary] and prefix + row[self.vocabulary]
        return EntityType(row["type"], _split_cell(row["nouns"]), class_name, class_name and f"{typing} {class_name}")

    def _parse_hops(self, row: dict[str, str]) -> Iterator[Hop]:
        name, kind, value = row["relation"], row["kind"], self.entity_types[row["object"]]
        by_subject, by_object = _parse_verbs(row["subject_verbs"]), _parse_verbs(row["object_verbs"])
        for subject in (self.entity_types[entity_type] for entity_type in _split_cell(row["subject"])):
            route, *alternatives = self._parse_routes(row, inverse=False)
            roles, question_patterns = _split_cell(row["roles"]), self._get_question_patterns(name, inverse=False)
            yield Hop(
                name, kind, subject, value, route, tuple(alternatives), roles, by_object, by_subject, question_patterns
            )
            if by_subject or by_object:
                route, *alternatives = self._parse_routes(row, inverse=True)
                yield Hop(name, kind, value, subject, route, tuple(alternatives), (), by_subject, by_object, ())

    def _parse_attributes(self, row: dict[str, str]) -> Iterator[NumericAttribute]:
        route, *alternatives = self._parse_routes(row, inverse=False)
        for entity_type in _split_cell(row["subject"]):
            yield NumericAttribute(
                row["relation"],
                self.entity_types[entity_type],
                route,
                tuple(alternatives),
                row["quantity"],
                _split_cell(row["roles"]),
                {True: _split_cell(row["most"]), False: _split_cell(row["least"])},
                {True: _parse_verbs(row["more"]), False: _parse_verbs(row["less"])},
                _parse_verbs(row["verb"]),
                self._get_question_patterns(row["relation"], inverse=False),
            )

    def _get_question_patterns(self, relation: str, inverse: bool) -> tuple[str, ...]:
        entry = self.question_patterns.get((relation, inverse))
        return tuple(entry.questions) if entry else ()

    def _parse_routes(self, row: dict[str, str], inverse: bool) -> list[Route]:
        paths = row[self.vocabulary].split()
        entry = self.question_patterns.get((row["relation"], False))
        if entry and not self.is_wikidata:
            paths += [predicate.removeprefix(DBO) for predicate in entry.predicates[self.vocabulary]]
        prefixes = ("wdt:",) if self.is_wikidata else ("dbo:", "dbp:")
        return [self._parse_route(path, prefix, inverse) for prefix in prefixes for path in dict.fromkeys(paths)]

    def _parse_route(self, cell: str, prefix: str, inverse: bool) -> Route:
        path, _, test = cell.rstrip("]").partition("[")
        pattern = test and (ENGLISH["tests"].get(test) or self.entity_types[test].test)
        return Route(_PATH_NAME.sub(rf"{prefix}\g<0>", path), pattern, inverse)

    def get_routes(self, entry: RelationPatterns) -> list[Route]:
        """Return the routes that `entry` may refer to, best first."""
        predicates = entry.predicates[self.vocabulary]
        infobox_predicates = [predicate.replace("/ontology/", "/property/") for predicate in predicates]
        return [
            Route(f"<{predicate}>", inverse=entry.inverse)
            for predicate in dict.fromkeys(predicates + infobox_predicates)
        ]

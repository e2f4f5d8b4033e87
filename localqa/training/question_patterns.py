"""Model-written question patterns for common relations, read from `question_patterns.tsv`."""

import csv
from dataclasses import dataclass
from pathlib import Path

from localqa.store.schema import DBO, WDT

_NAMESPACES = {"wikidata": WDT, "dbpedia": DBO}


@dataclass(frozen=True)
class RelationPatterns:
    relation: str
    inverse: bool
    predicates: dict[str, list[str]]  # by vocabulary, best first
    questions: list[str]


def read_relation_patterns() -> list[RelationPatterns]:
    with Path(__file__).with_name("question_patterns.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        RelationPatterns(
            row["relation"], row["direction"] == "inverse", _parse_predicates(row), row["patterns"].split("|")
        )
        for row in rows
    ]


def _parse_predicates(row: dict[str, str]) -> dict[str, list[str]]:
    return {
        vocabulary: [namespace + name for name in row[vocabulary].split("|") if name]
        for vocabulary, namespace in _NAMESPACES.items()
    }

"""The generator's access to the graph: queries, entity types, popularity and seeded sampling."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from typing import Any, cast

from pyoxigraph import QuerySolutions, Store

from localqa.store.schema import PREFIXES
from localqa.training.synthetic.english import FRAMES
from localqa.training.synthetic.grammar import EntityType, Grammar, Hop, NumericAttribute, Route

MAX_ANSWER_COUNT = 200
_MAX_DEGREE = 1500  # larger hubs make queries slow
_POOL_SIZE = 2500
_PLACE_TYPES = ("country", "city")
_PREFIX_USE = re.compile(r"\b(\w+):\w")


class RejectedSampleError(Exception):
    """The current sample yields no valid question; the generator retries."""


def require(condition: object) -> None:
    if not condition:
        raise RejectedSampleError


@dataclass(frozen=True)
class Draft:
    """A question before typing noise. `sparql` returns its answers, or no rows if it is not `answerable`."""

    question: str
    sparql: str
    answerable: bool = True


def add_prefixes(query: str) -> str:
    used = sorted(PREFIXES.keys() & _PREFIX_USE.findall(query))
    return "".join(f"PREFIX {prefix}: <{PREFIXES[prefix]}> " for prefix in used) + query


class GraphSampler:
    def __init__(self, graph: Store, seed: int) -> None:
        self.graph, self.rng = graph, random.Random(seed)
        self.grammar = Grammar("wikidata" if self.has_match("?x wdt:P31 ?class") else "dbpedia")
        self.get_members, self.get_degrees, self.get_pool = (
            cache(self._select_members),
            cache(self._count_degrees),
            cache(self._build_pool),
        )
        self.popularity = self._compute_popularity()
        self._variables = count(1)

    def select_rows(self, query: str, limit: int | None = None) -> list[tuple[str, ...]]:
        solutions = cast(QuerySolutions, self.graph.query(add_prefixes(query)))
        return [tuple(term.value for term in cast(Any, row) if term is not None) for row in islice(solutions, limit)]

    def select_values(self, variable: str, patterns: str, limit: int | None = MAX_ANSWER_COUNT + 1) -> list[str]:
        return sorted(row[0] for row in self.select_rows(f"SELECT DISTINCT {variable} WHERE {{ {patterns} }}", limit))

    def has_match(self, patterns: str) -> bool:
        return self.run_ask_query(f"ASK {{ {patterns} }}")

    def run_ask_query(self, query: str) -> bool:
        return bool(self.graph.query(add_prefixes(query)))

    def is_typed(self, entity: str) -> bool:
        return self.has_match(f"<{entity}> {'wdt:P31' if self.grammar.is_wikidata else 'a'} ?class")

    def start_question(self) -> None:
        self._variables = count(1)

    def make_variable(self) -> str:
        return f"?v{next(self._variables)}"

    def pick[T](self, options: Iterable[T]) -> T:
        listed = list(options)
        require(listed)
        return self.rng.choice(listed)

    def draw_bool(self, probability: float) -> bool:
        return self.rng.random() < probability

    def fill_frame(self, name: str, *parts: str, **named: str) -> str:
        return self.pick(FRAMES[name]).format(*parts, **named)

    def pick_popular[T](self, ranked: Sequence[T]) -> T:
        """Sample from `ranked`, which is in descending popularity, with a bias towards its start."""
        require(ranked)
        return ranked[int(min(len(ranked), _POOL_SIZE) * self.rng.random() ** 2.5)]

    def sort_by_popularity(self, entities: Iterable[str]) -> list[str]:
        return sorted(entities, key=lambda entity: (-self.popularity[entity], entity))

    def pick_source(self, relation: Hop | NumericAttribute, min_count: int = 1) -> str:
        """Pick a popular entity that has at least `min_count` values of `relation`."""
        return self.pick_popular(self.get_pool(relation.source, relation.route, min_count))

    def _build_pool(self, entity_type: EntityType, route: Route | None = None, min_count: int = 1) -> list[str]:
        if route is None:
            return self.sort_by_popularity(self.get_members(entity_type))
        in_range = (entity for entity, degree in self.get_degrees(route).items() if min_count <= degree <= _MAX_DEGREE)
        return self.sort_by_popularity(
            entity for entity in in_range if "://" in entity and self.matches_type(entity, entity_type)
        )

    def matches_type(self, entity: str, entity_type: EntityType) -> bool:
        if entity_type.class_name:
            return entity in self.get_members(entity_type)
        # Infobox values often also link to a location, which is not the intended value.
        return entity_type.name == "place" or not any(
            entity in self.get_members(self.grammar.entity_types[name]) for name in _PLACE_TYPES
        )

    def is_hub(self, entities: Iterable[str], route: Route) -> bool:
        return sum(self.get_degrees(route).get(entity, 0) for entity in entities) > _MAX_DEGREE

    def make_class_pattern(self, variable: str, entity_type: EntityType) -> str:
        if self.grammar.is_wikidata:
            return f"?class wdt:P279* {entity_type.class_name} . {variable} wdt:P31 ?class ."
        return f"{variable} {entity_type.test} ."

    def _select_members(self, entity_type: EntityType) -> frozenset[str]:
        return frozenset(
            self.select_values("?x", self.make_class_pattern("?x", entity_type), None) if entity_type.class_name else ()
        )

    def _count_degrees(self, route: Route) -> dict[str, int]:
        rows = self.select_rows(f"SELECT ?x (COUNT(*) AS ?n) WHERE {{ {route.make_pattern('?x', '?y')} }} GROUP BY ?x")
        return {entity: int(degree) for entity, degree in rows}

    def _compute_popularity(self) -> dict[str, float]:
        """Score entities by sitelinks, redirects, abstracts and in-degree over the grammar's relations."""
        mentions: Counter[str] = Counter()
        for route in dict.fromkeys(hop.route for hop in self.grammar.hops if hop.route.inverse and not hop.is_composed):
            mentions.update(self.get_degrees(route))
        popularity = defaultdict(float, {entity: mention_count**0.5 for entity, mention_count in mentions.items()})
        for entity, links in self.select_rows("SELECT ?x ?n WHERE { ?x wikibase:sitelinks ?n }"):
            popularity[entity] += int(links)
        for entity, redirects in self.get_degrees(Route("dbo:wikiPageRedirects", inverse=True)).items():
            popularity[entity] += redirects
        for entity in self.get_degrees(Route("rdfs:comment")):
            popularity[entity] += 8
        return popularity

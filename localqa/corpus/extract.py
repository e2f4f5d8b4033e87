"""Extract a domain's facts from text, following DAKSE: label seed sentences, then apply their patterns."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from urllib.parse import quote

from localqa.analyze.rules import PREPOSITIONS
from localqa.corpus.annotate import (
    SupportingSentence,
    find_graded_routes,
    find_support,
    iter_linked_pairs,
    make_passage,
)
from localqa.corpus.answer_links import ExpectedAnswers
from localqa.corpus.results import ExtractedFact, Extraction
from localqa.corpus.statements import Statement, extract_statements
from localqa.engine import QuestionLinker
from localqa.expand.state import SearchState
from localqa.explain.facts import TripleFormatter
from localqa.result import Step, Term
from localqa.store import schema
from localqa.store.graph import make_singleton_array
from localqa.store.relation_ids import to_forward
from localqa.text.index import Excerpt, TextIndex
from localqa.text.passages import FUNCTION_WORDS

MIN_CONFIDENCE = 0.6
SEED_WEIGHT = 3  # a user's pair counts as this many known facts
PRIOR_FAILURE_COUNT = 1.5  # smooths each pattern's precision
MIN_TRIAL_COUNT = 3
NEW_RELATION = "urn:localqa:relation:"
_DATATYPES = {"day": schema.XSD + "date", "year": schema.XSD + "gYear"}

Pattern = tuple[tuple[str, ...], tuple[int, str]]
Relation = int | str  # a relation id, or the phrase of a relation missing from the graph


@dataclass
class Extractor:
    linker: QuestionLinker
    index: TextIndex
    facts: TripleFormatter
    _relation_ids: set[int] = field(default_factory=set)  # the domain's relations
    _seeds: set[str] = field(default_factory=set)
    _hits: dict[Pattern, Counter[Relation]] = field(default_factory=lambda: defaultdict(Counter))
    _trials: dict[Pattern, Counter[Relation]] = field(default_factory=lambda: defaultdict(Counter))

    def extract(self, domain: str | PathLike[str]) -> Extraction:
        skipped: list[str] = []
        for state, row in iter_linked_pairs(self.linker, domain, skipped):
            self._add_pair_seeds(state, ExpectedAnswers(state.graph, row))
        for excerpt in self.index.iter_excerpts() if self._relation_ids else ():
            self._add_fact_seeds(excerpt)
        facts_by_step: dict[Step, ExtractedFact] = {}
        for fact in (fact for excerpt in self.index.iter_excerpts() for fact in self._extract_facts(excerpt)):
            facts_by_step.setdefault(fact.step, fact)
        patterns = sum(self._get_best_relation(pattern)[1] >= MIN_CONFIDENCE for pattern in self._hits)
        facts = sorted(facts_by_step.values(), key=lambda fact: -fact.confidence)
        return Extraction(tuple(facts), len(self._seeds), patterns, tuple(skipped))

    def _add_pair_seeds(self, state: SearchState, expected: ExpectedAnswers) -> None:
        """Add the pair's relations to the domain, and its supporting sentence as a seed."""
        routes = [graded.route for graded in find_graded_routes(state, expected)[:1] if graded.grade == "correct"]
        relation_ids = [to_forward(relation_id) for route in routes for _, relation_id, _ in route]
        self._relation_ids.update(relation_ids)
        if not (support := find_support(state, self.index, expected)):
            return
        self._seeds.add(support.sentence)
        question_terms = set(self.index.analyze_terms(state.question.text))
        for statement in extract_statements(state.graph, support.excerpt):
            if statement.sentence == support.sentence and _has_overlap(statement.highlight, support.highlight):
                for pattern in statement.iter_patterns():
                    self._add_seed(pattern, relation_ids[-1] if relation_ids else None, statement, question_terms)

    def _add_seed(
        self, pattern: Pattern, relation_id: int | None, statement: Statement, question_terms: set[str]
    ) -> None:
        """Count `pattern` as a seed only if its content words are all in `question_terms`."""
        words = [word for word in pattern[0] if word not in FUNCTION_WORDS]
        if (
            all(word.isalpha() and question_terms.issuperset(self.index.analyze_terms(word)) for word in words)
            and pattern[0][0] in words
        ):
            relation = " ".join(pattern[0]) if relation_id is None else relation_id
            if pattern[0][-1] in PREPOSITIONS if relation_id is None else self._is_known(statement, relation_id):
                self._hits[pattern][relation] += SEED_WEIGHT
                self._trials[pattern][relation] += SEED_WEIGHT

    def _add_fact_seeds(self, excerpt: Excerpt) -> None:
        """Count a statement of a known domain fact as a pattern hit, and one with another value as a miss."""
        edges, recorded = self.linker.graph.edges, dict[int, set[int]]()
        for statement in extract_statements(self.linker.graph, excerpt):
            if (subject := statement.subject) not in recorded:
                recorded[subject] = self._relation_ids.intersection(
                    edges.get_relation_ids(edges.get_lists(make_singleton_array(subject))[0]).tolist()
                )
            patterns = list(statement.iter_patterns())
            stated = (
                [relation_id for relation_id in recorded[subject] if self._is_known(statement, relation_id)]
                if patterns
                else []
            )
            for pattern in patterns if recorded[subject] else ():
                self._trials[pattern].update(recorded[subject])
                if stated:
                    self._hits[pattern].update(stated)
                    self._seeds.add(statement.sentence)

    def _is_known(self, statement: Statement, relation_id: int) -> bool:
        graph = self.linker.graph
        values = graph.edges.get_targets(statement.subject, relation_id)[:1000].tolist()
        if isinstance(statement.value, int):
            return statement.value in values
        return statement.signature[1] in _DATATYPES and any(graph.get_value(node) == statement.value for node in values)

    def _get_best_relation(self, pattern: Pattern) -> tuple[Relation, float]:
        """Return the relation with the highest smoothed precision for `pattern`, and that precision."""
        trials = self._trials[pattern]
        precisions = [
            (relation, hits / (trials[relation] + PRIOR_FAILURE_COUNT))
            for relation, hits in self._hits[pattern].items()
        ]
        return max(precisions, key=lambda precision: precision[1])

    def _extract_facts(self, excerpt: Excerpt) -> Iterator[ExtractedFact]:
        for statement in extract_statements(self.linker.graph, excerpt):
            predictions = [
                (pattern, *self._get_best_relation(pattern))
                for pattern in statement.iter_patterns()
                if pattern in self._hits
            ]
            supported = [
                (relation, precision)
                for pattern, relation, precision in predictions
                if self._trials[pattern][relation] >= MIN_TRIAL_COUNT
            ]
            if (
                supported
                and (best := supported[0])[1] >= MIN_CONFIDENCE
                and (step := self._make_new_step(statement, best[0]))
            ):
                passage = make_passage(self.facts, SupportingSentence(excerpt, statement.sentence, statement.highlight))
                yield ExtractedFact(step, passage, round(best[1], 3))

    def _make_new_step(self, statement: Statement, relation: Relation) -> Step | None:
        # "Ada Reyes (cyclist)" is only the most popular of several homonyms, so the link is ambiguous.
        if isinstance(statement.value, int) and "(" in self.linker.graph.labels[statement.value]:
            return None
        if isinstance(relation, str):
            predicate = Term(NEW_RELATION + quote(relation.replace(" ", "_")), relation)
        elif self._is_known(statement, relation):
            return None
        else:
            predicate = self.facts.get_predicate(relation)
        value = statement.value
        target = (
            self.facts.get_term(value)
            if isinstance(value, int)
            else Term(value, value, "literal", _DATATYPES.get(statement.signature[1]))
        )
        return Step(self.facts.get_term(statement.subject), predicate, target, extracted=True)


def _has_overlap(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return first[0] < second[1] and second[0] < first[1]

"""Align question-answer pairs with graph paths and sentences, following Grau and Ligozat's hybrid corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple

from localqa.analyze.rules import RULES
from localqa.answers.keys import make_answer_key
from localqa.browse import Browser, Route
from localqa.corpus.answer_links import ExpectedAnswers, find_routes, select_question_entities
from localqa.corpus.results import GRADES, USEFUL_GRADES, Annotation, Corpus, Grade, GradedPath
from localqa.engine import QuestionLinker
from localqa.errors import InputError
from localqa.expand.candidate import StepKind
from localqa.expand.state import SearchState
from localqa.explain.facts import TripleFormatter
from localqa.link.mentions import Mention
from localqa.question_files import Row, read_pairs
from localqa.result import Passage
from localqa.store.relation_ids import is_inverse
from localqa.store.spelling import make_name_key
from localqa.text.index import Excerpt, TextIndex

MAX_PAIR_COUNT = 100_000
MAX_PATH_COUNT = 10
NAMED_SCORE, VAGUE_SCORE, TOPICAL_SCORE = 0.6, 0.45, 0.3  # minimum relation scores of the grades
MIN_SUPPORT_COVERAGE = 0.5  # fraction of question terms in the sentence and its title


class GradedRoute(NamedTuple):
    grade: Grade
    score: float
    route: Route

    @property
    def answer(self) -> int:
        return self.route[-1][2]


class SupportingSentence(NamedTuple):
    excerpt: Excerpt
    sentence: str
    highlight: tuple[int, int]


def find_graded_routes(state: SearchState, expected: ExpectedAnswers) -> list[GradedRoute]:
    """Return routes to `expected`, best first. Two-hop routes are searched only if no single hop is correct."""
    routes: list[GradedRoute] = []
    for length in (1, 2):
        if not any(graded.grade == "correct" for graded in routes):
            for mention in select_question_entities(state, expected):
                routes += [
                    _score_route(state, mention, route)
                    for route in find_routes(state.graph, mention.node, expected, length)
                ]
    return sorted(routes, key=lambda graded: (GRADES.index(graded.grade), len(graded.route), -graded.score))


def _score_route(state: SearchState, mention: Mention, route: Route) -> GradedRoute:
    """Grade `route` by how well the question's words match its relations."""
    candidate, scores = state.start_at_mention(mention), list[float]()
    for _, relation_id, _ in route:
        step = state.make_relation_step(StepKind.HOP, candidate, relation_id)
        scores.append(
            max(
                step.match.strength,
                float(state.get_relation_scores(candidate.topic_mask)[relation_id]) * (0.8 if scores else 1),
            )
        )
        candidate = candidate.add_steps(step)
    # A "where" question may be answered by a containing location.
    if len(route) == 2 and not is_inverse(relation_id := route[1][1]) and scores[0] >= NAMED_SCORE:
        scores[1] = max(
            scores[1],
            NAMED_SCORE * (state.graph.get_property(relation_id).names[0] in RULES["containment"]["relations"]),
        )
    grade_conditions = (
        min(scores) >= NAMED_SCORE,
        max(scores) >= (VAGUE_SCORE if len(route) == 1 else NAMED_SCORE),
        max(scores) >= TOPICAL_SCORE,
        True,
    )
    return GradedRoute(GRADES[grade_conditions.index(True)], min(scores) + 0.1 * mention.score, route)


def link_answers(state: SearchState, row: Row) -> list[str]:
    """Return the graph values of `row`'s answers, which may be given as a regex, a sentence or an alias.

    An answer that matches no node is returned unchanged. The result is empty for a boolean or missing answer.
    """
    if not isinstance(row.get("answers", row.get("world_answers")), list) and "answer_regex" not in row:
        return []
    graph, expected = state.graph, ExpectedAnswers(state.graph, row)
    labels = {make_answer_key(graph.get_name(node)) for nodes in expected.homonyms for node in nodes}
    if expected.texts and all(
        make_answer_key(text) in labels or "://" in text or not isinstance(make_answer_key(text), str)
        for text in expected.texts
    ):
        return expected.texts
    parts = [ExpectedAnswers(graph, {"question": row["question"], "answers": [text]}) for text in expected.texts] or [
        expected
    ]
    part_nodes = (
        _select_answer_nodes(
            [
                graded
                for graded in find_graded_routes(state, part)
                if graded.grade in USEFUL_GRADES or len(graded.route) == 1
            ]
        )
        for part in parts
    )
    linked = (
        [graph.get_value(node) for node in nodes] or part.texts for nodes, part in zip(part_nodes, parts, strict=True)
    )
    return list(dict.fromkeys(value for values in linked for value in values))


def _select_answer_nodes(routes: list[GradedRoute]) -> list[int]:
    """Return the end nodes of the first route and of the other routes with the same relations."""
    paths = [[relation_id for _, relation_id, _ in graded.route] for graded in routes]
    return list(dict.fromkeys(graded.answer for graded, path in zip(routes, paths, strict=True) if path == paths[0]))


def iter_linked_pairs(
    linker: QuestionLinker, file: str | PathLike[str], skipped: list[str]
) -> Iterator[tuple[SearchState, Row]]:
    """Yield each valid row of `file` with its linked question. Append an error to `skipped` for each other row."""
    rows = read_pairs(file, skipped.append)
    if len(rows) > MAX_PAIR_COUNT:
        raise InputError(f"The file has {len(rows):,} pairs; the limit is {MAX_PAIR_COUNT:,}.")
    for row in rows:
        try:
            if not (state := linker.link_question(row["question"])):
                raise InputError("the question has no words.")
        except InputError as error:
            skipped.append(f"line {row['line']}: {error}")
        else:
            yield state, row


def find_support(state: SearchState, index: TextIndex, expected: ExpectedAnswers) -> SupportingSentence | None:
    """Return the sentence that contains an expected answer and the most question terms."""
    question_terms = {
        term for token in state.question.tokens if token.weight == 1 for term in index.analyze_terms(token.word)
    }
    answers = [nodes[0] for nodes in expected.homonyms[:5]]
    entities = [mention.node for mention in select_question_entities(state, expected)]
    word_query = index.build_word_query(
        dict.fromkeys([*question_terms, *index.analyze_terms(" ".join(expected.texts[:3]))[:30]], 1.0)
    )
    queries = [
        word_query,
        *(index.filter_query(word_query, field, entities + answers) for field in ("subject", "mentions")),
    ]
    best, best_coverage = None, MIN_SUPPORT_COVERAGE - 1e-6
    for excerpt in map(
        index.get_excerpt, dict.fromkeys(hit.number for query in queries for hit in index.search(query, 8))
    ):
        title = state.graph.labels[excerpt.source]
        for sentence in excerpt.sentences:
            if (highlight := expected.find_in_sentence(sentence)) and make_name_key(
                sentence[slice(*highlight)]
            ) not in make_name_key(state.question.text):
                coverage = len(question_terms.intersection(index.analyze_terms(f"{title} {sentence}"))) / max(
                    1, len(question_terms)
                )
                if (coverage := coverage + 0.2 * (excerpt.subject in entities)) > best_coverage:
                    best, best_coverage = SupportingSentence(excerpt, sentence, highlight), coverage
    return best


@dataclass
class Annotator:
    linker: QuestionLinker
    index: TextIndex | None
    facts: TripleFormatter
    browser: Browser

    def annotate_file(self, file: str | PathLike[str]) -> Corpus:
        skipped: list[str] = []
        annotations = tuple(
            self.annotate_pair(state, row) for state, row in iter_linked_pairs(self.linker, file, skipped)
        )
        return Corpus(annotations, tuple(skipped))

    def annotate_pair(self, state: SearchState, row: Row) -> Annotation:
        expected, term = ExpectedAnswers(state.graph, row), self.facts.get_term
        routes = find_graded_routes(state, expected)
        useful = _select_answer_nodes([graded for graded in routes if graded.grade in USEFUL_GRADES])
        ends = {graded.answer for graded in routes}
        named = [next((node for node in nodes if node in ends), nodes[0]) for nodes in expected.homonyms]
        starts = {graded.route[0][0] for graded in routes[:1]}
        entities = {
            mention.mask: mention.node
            for mention in sorted(
                select_question_entities(state, expected), key=lambda mention: (mention.node in starts, mention.score)
            )
        }
        support = self.index and find_support(state, self.index, expected)
        return Annotation(
            row["question"],
            tuple(term(entities[mask]) for mask in sorted(entities)),
            tuple(map(term, dict.fromkeys(useful or named or _select_answer_nodes(routes)))),
            tuple(
                GradedPath(self.browser.build_path(graded.route), graded.grade) for graded in routes[:MAX_PATH_COUNT]
            ),
            make_passage(self.facts, support) if support else None,
            routes[0].grade if routes else None,
        )


def make_passage(facts: TripleFormatter, support: SupportingSentence) -> Passage:
    source = facts.get_term(support.excerpt.source)
    return Passage(source.value, support.sentence, source.label, support.highlight)

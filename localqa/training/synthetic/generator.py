"""Sample a fixed mix of question types, and label each question by running its query."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from pyoxigraph import Store

from localqa.question_files import Row
from localqa.store.schema import BLANK, UNKNOWN_VALUE
from localqa.training.synthetic import chains, quantities, sets, statements, unanswerable
from localqa.training.synthetic.sampler import (
    MAX_ANSWER_COUNT,
    Draft,
    GraphSampler,
    RejectedSampleError,
    add_prefixes,
    require,
)
from localqa.training.synthetic.typing_noise import add_typing_noise
from localqa.training.synthetic.walker import Walker

_ATTEMPTS_PER_ROW = 60
_MAX_QUESTION_LENGTH = 26


class QuestionType(NamedTuple):
    kind: str
    weight: float
    generate: Callable[[Walker], Draft]
    wikidata_only: bool = False


QUESTION_TYPES = (
    QuestionType("one-hop", 4, chains.generate_one_hop),
    QuestionType("one-hop", 2, chains.generate_from_label),
    QuestionType("paraphrase", 6, chains.generate_paraphrase),
    QuestionType("two-hop", 11, chains.generate_two_hops),
    QuestionType("three-hop", 5, chains.generate_three_hops),
    QuestionType("shared", 2.5, chains.generate_shared),
    QuestionType("beyond-shared", 2, chains.generate_hop_after_shared),
    QuestionType("kinship", 2.5, chains.generate_kinship),
    QuestionType("containment", 2.5, chains.generate_containment),
    QuestionType("namesake", 2.5, chains.generate_homonym),
    QuestionType("two-attributes", 1.5, chains.generate_two_attributes),
    QuestionType("conjunction", 4, sets.generate_conjunction),
    QuestionType("conjunction", 1.5, sets.generate_intersection),
    QuestionType("class", 3, sets.generate_class_constraint),
    QuestionType("class", 1, sets.generate_nationality_and_kind),
    QuestionType("containment", 0.7, sets.generate_in_region, wikidata_only=True),
    QuestionType("negation", 2.5, sets.generate_negation),
    QuestionType("union", 2, sets.generate_union),
    QuestionType("count", 3.5, sets.generate_count),
    QuestionType("count", 1, sets.generate_role_count),
    QuestionType("count", 1.2, sets.generate_class_count),
    QuestionType("most", 1.6, sets.generate_top_by_count),
    QuestionType("most", 0.8, sets.generate_top_value_by_count),
    QuestionType("stored-number", 1.5, quantities.generate_stored_count),
    *(
        QuestionType("yes-no", weight, partial(check, truth=truth))
        for check, weight in (
            (sets.generate_fact_check, 2),
            (quantities.generate_value_check, 0.8),
            (quantities.generate_comparison_check, 0.8),
        )
        for truth in (True, False)
    ),
    QuestionType("superlative", 3, quantities.generate_superlative),
    QuestionType("superlative", 1.2, quantities.generate_class_superlative),
    QuestionType("superlative", 1.4, quantities.generate_trailing_superlative),
    QuestionType("comparative", 0.7, quantities.generate_class_comparative),
    QuestionType("after-superlative", 2, quantities.generate_hop_after_superlative),
    QuestionType("ordinal", 2.5, quantities.generate_ordinal),
    QuestionType("comparative", 2.5, quantities.generate_comparative),
    QuestionType("comparative", 1, quantities.generate_entity_comparative),
    QuestionType("which-of", 2.5, quantities.generate_choice),
    QuestionType("aggregate", 2, quantities.generate_aggregate),
    QuestionType("temporal", 2.5, partial(quantities.generate_comparative, dates=True)),
    QuestionType("temporal", 1, partial(quantities.generate_superlative, dates=True)),
    QuestionType("temporal", 1.5, statements.generate_during_year, wikidata_only=True),
    QuestionType("temporal", 1, statements.generate_ordinal_term, wikidata_only=True),
    QuestionType("temporal", 0.6, statements.generate_adjacent_term, wikidata_only=True),
    QuestionType("qualifier", 2.5, statements.generate_qualifier_lookup, wikidata_only=True),
    QuestionType("qualifier-constraint", 2.5, statements.generate_qualifier_constraint, wikidata_only=True),
    QuestionType("unanswerable-year", 0.8, statements.generate_missing_year, wikidata_only=True),
    QuestionType("unanswerable-fact", 6, unanswerable.generate_missing_fact),
    QuestionType("unanswerable-hop", 3, unanswerable.generate_missing_second_hop),
    QuestionType("unanswerable-name", 4, unanswerable.generate_unknown_name),
    QuestionType("unanswerable-constraint", 1.5, unanswerable.generate_impossible_threshold),
    QuestionType("unanswerable-constraint", 2, unanswerable.generate_empty_conjunction),
)


def generate_rows(graph: Store, size: int, seed: int) -> list[Row]:
    """Return about `size` shuffled rows; fewer if the graph has too little data for a question type."""
    sampler = GraphSampler(graph, seed)
    walker = Walker(sampler)
    question_types = [
        question_type
        for question_type in QUESTION_TYPES
        if sampler.grammar.is_wikidata or not question_type.wikidata_only
    ]
    rows_per_weight = size / sum(question_type.weight for question_type in question_types)
    rows = [
        row
        for question_type in question_types
        for row in _generate_type_rows(walker, question_type, max(1, round(question_type.weight * rows_per_weight)))
    ]
    sampler.rng.shuffle(rows)
    prefix = f"synthetic-{sampler.grammar.vocabulary}"
    return [{"id": f"{prefix}-{number}", "set": "synthetic", **row} for number, row in enumerate(rows)]


def _generate_type_rows(walker: Walker, question_type: QuestionType, row_count: int) -> Iterator[Row]:
    return islice(_iter_valid_rows(walker, question_type, row_count * _ATTEMPTS_PER_ROW), row_count)


def _iter_valid_rows(walker: Walker, question_type: QuestionType, attempt_count: int) -> Iterator[Row]:
    seen: set[str] = set()
    for _ in range(attempt_count):
        walker.sampler.start_question()
        try:
            draft = question_type.generate(walker)
            require(draft.sparql not in seen and len(draft.question.split()) <= _MAX_QUESTION_LENGTH)
            require(draft.answerable != question_type.kind.startswith("unanswerable"))
            answers = _compute_answers(walker.sampler, draft)
        except RejectedSampleError:
            continue
        seen.add(draft.sparql)
        question = add_typing_noise(walker.sampler, draft.question)
        yield {
            "kind": question_type.kind,
            "question": question,
            "sparql": add_prefixes(draft.sparql),
            "answers": answers,
        }


def _compute_answers(sampler: GraphSampler, draft: Draft) -> list[str] | bool | None:
    if draft.sparql.startswith("ASK"):
        return sampler.run_ask_query(draft.sparql)
    answers = sorted({value for row in sampler.select_rows(draft.sparql, MAX_ANSWER_COUNT + 1) for value in row})
    require(bool(answers) == draft.answerable and len(answers) <= MAX_ANSWER_COUNT)
    require(not any(answer.startswith((BLANK, UNKNOWN_VALUE)) for answer in answers))
    return answers or None

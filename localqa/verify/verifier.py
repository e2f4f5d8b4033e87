"""The checks that every candidate must pass, from whichever generator it comes."""

from collections.abc import Callable, Sequence

from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.state import SearchState
from localqa.verify import (
    answer_types,
    languages,
    names,
    operators,
    parsed,
    quantities,
    relations,
    tables,
    time,
    words,
    yes_no,
)
from localqa.verify.failure import Failure

type Check = Callable[[SearchState, Candidate], Failure | None]

CHECKS = (
    names.check_names,
    names.check_partial_names,
    operators.check_operators,
    tables.check_table_directives,
    quantities.check_quantities,
    words.check_other_names,
    words.check_claim_words,
    words.check_modifiers,
    words.check_predicate,
    words.check_chain,
    words.check_conjunction,
    words.check_coordinated_classes,
    words.check_coordinated_predicates,
    relations.check_partial_relation,
    relations.check_skipped_relation,
    relations.check_measures,
    relations.check_dimension,
    languages.check_language,
    relations.check_hops,
    relations.check_subject_relation,
    operators.check_count,
    answer_types.check_answer_type,
    time.check_event,
    time.check_ordinal,
    yes_no.check_question_kind,
    yes_no.check_claim_relations,
    yes_no.check_claim_displacement,
    yes_no.check_claim_classes,
    yes_no.check_claimed_value,
    yes_no.check_counter_evidence,
)
# Each part of a table has passed `CHECKS` as a question of its own.
TABLE_CHECKS = (names.check_names, operators.check_operators, tables.check_table_quantities)
# These rely on the steps that the search takes. `check_count`, for one, reads their order.
_SEARCH_CHECKS = (tables.check_table_directives, operators.check_count)
PARSE_CHECKS = (
    *(check for check in CHECKS if check not in _SEARCH_CHECKS),
    parsed.check_grouping,
    parsed.check_sorting,
    parsed.check_sex,
    parsed.check_echo,
    parsed.check_agent,
)


def verify_candidate(state: SearchState, candidate: Candidate) -> Failure | None:
    """The first failure, or None if `candidate` is faithful to the question."""
    checks: Sequence[Check] = TABLE_CHECKS if candidate.has_step(StepKind.TABLE) else CHECKS
    checks = PARSE_CHECKS if candidate.has_step(StepKind.PARSE) else checks
    return next(filter(None, (check(state, candidate) for check in checks)), None)

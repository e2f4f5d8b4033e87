"""Choose the meaning of a linked question: the generators propose, and each proposal is verified and scored."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from localqa.configuration import CONFIG
from localqa.engine import QuestionLinker
from localqa.expand.arithmetic.generator import ArithmeticGenerator
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.generator import CandidateGenerator, Proposal
from localqa.expand.question_forms import QuestionForms
from localqa.expand.state import SearchState
from localqa.expand.tables.generator import TableGenerator
from localqa.expand.tense import apply_tense
from localqa.logical_form.plans import Ask
from localqa.rank.calibration import calibrate_proposal, is_parser_guess
from localqa.rank.ranked_search import LiteralSearch, RankedSearch
from localqa.rank.result_keys import make_result_key
from localqa.store.arrays import Array
from localqa.verify.failure import Failure, FailureKind
from localqa.verify.literal import is_literal_reading
from localqa.verify.time import check_incumbent, check_tense
from localqa.verify.verifier import verify_candidate
lazy from localqa.parse.generator import ParserGenerator

MIN_OVERRIDING_CONFIDENCE = 0.65  # below this, the parser does not contest an accepted proposal of the rules


@dataclass(frozen=True, slots=True)
class Interpretation:
    """`candidate` is that of `proposal` with the tense applied."""

    proposal: Proposal
    candidate: Candidate
    confidence: float
    failure: Failure | None = None

    @property
    def is_accepted(self) -> bool:
        config, is_no = CONFIG.decision, isinstance(self.candidate.plan, Ask) and self.candidate.value == "false"
        threshold = max(config.abstention_threshold, is_no * config.min_denial_confidence)
        return not self.failure and self.confidence >= threshold


class Interpreter:
    def __init__(self, linker: QuestionLinker, search: RankedSearch) -> None:
        self._linker, self._search = linker, search
        self._simple_generators: tuple[CandidateGenerator, ...] = (search, LiteralSearch(search), QuestionForms())
        # These build on the answers of sub-questions, and are tried first.
        self._composing_generators: tuple[CandidateGenerator, ...] = (ArithmeticGenerator(self), TableGenerator(self))

    @cached_property
    def _parser(self) -> CandidateGenerator | None:
        """None for a graph with a large schema or with statements, which is unlike those that it was trained on."""
        linker = self._linker
        if not linker.names.is_small or linker.graph.has_statements:
            return None
        return ParserGenerator(linker.graph, linker.classes, linker.names.model, linker.analyzer)

    def interpret(self, state: SearchState) -> Iterator[Interpretation]:
        """Every proposal, in the order in which they are tried."""
        rule_entries = self._verify_proposals(state, self._composing_generators + self._simple_generators)
        if not self._parser:
            return rule_entries
        parser_entries = _verify_generator(state, self._parser)
        if self._search.model.lexical_weights:  # the ranker was trained on this graph, and the parser was not
            return chain(rule_entries, parser_entries)
        return _rank_proposals(state, rule_entries, parser_entries)

    def resolve_question(
        self, parent: SearchState, text: str, bindings: Mapping[str, Array]
    ) -> tuple[SearchState, Proposal] | None:
        iris = {phrase: [parent.graph.get_value(node) for node in nodes.tolist()] for phrase, nodes in bindings.items()}
        if not (state := self._linker.link_question(text, iris)):
            return None
        state = replace(state, evaluator=parent.evaluator)
        accepted = (entry for entry in self._verify_proposals(state, self._simple_generators) if entry.is_accepted)
        return next(
            (
                (state, entry.proposal._replace(candidate=entry.candidate, probability=entry.confidence))
                for entry in accepted
            ),
            None,
        )

    def _verify_proposals(
        self, state: SearchState, generators: Sequence[CandidateGenerator]
    ) -> Iterator[Interpretation]:
        for generator in generators:
            yield from _verify_generator(state, generator)


def _rank_proposals(
    state: SearchState, rule_entries: Iterator[Interpretation], parser_entries: Iterator[Interpretation]
) -> Iterator[Interpretation]:
    """The best proposal of the rules and that of the parser come first, each calibrated against the other."""
    rule_entry, rejected_entries = _find_first(rule_entries, lambda entry: entry.is_accepted)
    parser_entry, failed_entries = _find_first(parser_entries, lambda entry: not entry.failure)
    if rule_entry and parser_entry:
        yield from _compare_proposals(state, rule_entry, parser_entry)
    else:
        yield from filter(None, (rule_entry, parser_entry if parser_entry and parser_entry.is_accepted else None))
        failed_entries += [parser_entry] if parser_entry and not parser_entry.is_accepted else []
    yield from rejected_entries + failed_entries


def _find_first(
    entries: Iterator[Interpretation], predicate: Callable[[Interpretation], bool]
) -> tuple[Interpretation | None, list[Interpretation]]:
    """The first of `entries` that satisfies `predicate`, and those before it."""
    skipped_entries: list[Interpretation] = []
    for entry in entries:
        if predicate(entry):
            return entry, skipped_entries
        skipped_entries.append(entry)
    return None, skipped_entries


def _compare_proposals(
    state: SearchState, rule_entry: Interpretation, parser_entry: Interpretation
) -> list[Interpretation]:
    is_same = make_result_key(state, rule_entry.candidate) == make_result_key(state, parser_entry.candidate)
    # Both generators match words with the same vectors, so agreement on a guess is no evidence.
    if is_parser_guess(parser_entry.proposal) if is_same else not _can_override(state, rule_entry, parser_entry):
        return [rule_entry, parser_entry]

    def calibrate_entry(entry: Interpretation, opponent: Interpretation) -> Interpretation:
        proposal = entry.proposal._replace(
            agreement=opponent.confidence * is_same,
            disagreement=opponent.confidence * (not is_same),
        )
        return replace(entry, proposal=proposal, confidence=calibrate_proposal(state, proposal))

    entries = [calibrate_entry(rule_entry, parser_entry), calibrate_entry(parser_entry, rule_entry)]
    # The rules explain the same answers in more detail.
    return entries if is_same else sorted(entries, key=lambda entry: -entry.confidence)


def _can_override(state: SearchState, rule_entry: Interpretation, parser_entry: Interpretation) -> bool:
    """The parser has no arithmetic. A table covers words wholesale, so its being literal says little."""
    source, candidate = rule_entry.proposal.source, rule_entry.candidate
    is_literal = source != "table" and (is_literal_reading(state, candidate) or _is_bare_superlative(state, candidate))
    return source != "arithmetic" and not is_literal and parser_entry.proposal.probability >= MIN_OVERRIDING_CONFIDENCE


def _is_bare_superlative(state: SearchState, candidate: Candidate) -> bool:
    """In "the biggest company" no word names the measure. The rules choose it from the facts, the parser by name."""
    kinds = [step.kind for step in candidate.steps]
    if kinds != [StepKind.CLASS_SCAN, StepKind.MEASURE, StepKind.TOP_K]:
        return False
    return not state.content_token_mask & ~candidate.steps[0].mask & ~state.operator_mask


def _verify_generator(state: SearchState, generator: CandidateGenerator) -> Iterator[Interpretation]:
    verified_count, failed_preference = 0, 0.0
    for proposal in generator.generate_proposals(state):
        candidate = proposal.candidate
        if not (failure := verify_candidate(state, candidate)):
            candidate = apply_tense(state, candidate)
            failure = check_tense(state, candidate) or check_incumbent(state, candidate)
        if failure:
            yield Interpretation(proposal, candidate, 0.0, failure)
            if failure.kind == FailureKind.ENDED and proposal.probability >= CONFIG.decision.abstention_threshold:
                return  # the question was understood, so a weaker reading is no substitute
            failed_preference += proposal.preference
            continue
        preference = min(1.0, proposal.preference / max(1 - failed_preference, proposal.preference, 1e-9))
        proposal = proposal._replace(verified_preference=preference, is_outranked=verified_count > 0)
        yield Interpretation(proposal, candidate, calibrate_proposal(state, proposal))
        if (verified_count := verified_count + 1) == CONFIG.decision.max_verified_count:
            return

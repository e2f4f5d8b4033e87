"""A question's way through the stages: analyze, link, generate, verify, rank, execute, explain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from localqa.browse import Browser
from localqa.corrections import decode_correction
from localqa.engine import QuestionLinker
from localqa.errors import InputError
from localqa.execute.rows import ResultTooLargeError
from localqa.expand import question_forms
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.state import SearchState
from localqa.expand.tense import apply_tense
from localqa.explain import reasons
from localqa.explain.links import build_links
from localqa.explain.reply import ResultBuilder
from localqa.interpreter import Interpreter
from localqa.logical_form.serialization import compute_fingerprint
from localqa.rank.ranked_search import RankedSearch
from localqa.result import Result
from localqa.store.spelling import make_name_key
from localqa.store.taught import UserOverride
from localqa.text_stage import TextStage

MAX_ROUTE_COUNT = 5
STALE_CORRECTION_NOTE = "The correction that was taught for this question no longer applies to this dump."

type Bindings = Mapping[str, Sequence[str]]


@dataclass
class Pipeline:
    linker: QuestionLinker
    search: RankedSearch
    result_builder: ResultBuilder
    browser: Browser
    text: TextStage | None = None  # None if the store has no text
    corrections: dict[str, UserOverride] = field(default_factory=dict)  # by the name key of the question

    def __post_init__(self) -> None:
        self.interpreter = Interpreter(self.linker, self.search)

    def ask(self, text: str, limit: int, reading: str | None = None, bindings: Bindings | None = None) -> Result:
        if (state := self.linker.link_question(text, bindings)) is None:
            return Result(text, "no_answer", reasons.NOT_UNDERSTOOD)
        if reason := reasons.explain_unreadable_question(state.question):
            return Result(text, "no_answer", reason)
        try:
            return self._answer_connection(state, limit) or self._answer_question(state, limit, reading)
        except ResultTooLargeError as error:
            return Result(text, "no_answer", reasons.explain_size_limit(error))

    def find_candidate(self, state: SearchState, reading: str) -> Candidate:
        """The candidate whose plan has the fingerprint `reading`."""
        ranking = self.search.rank_candidates(state)
        for candidate in (
            *(ranking.candidates if ranking else ()),
            *(entry.candidate for entry in self.interpreter.interpret(state)),
        ):
            if compute_fingerprint(candidate.plan) == reading:
                return candidate
        raise InputError(f"The question has no reading “{reading}”. Take one from its alternatives.")

    def _answer_question(self, state: SearchState, limit: int, reading: str | None) -> Result:
        ranking, correction = (
            self.search.rank_candidates(state),
            self.corrections.get(make_name_key(state.question.text)),
        )
        candidates = ranking.candidates if ranking else []
        corrected = correction and decode_correction(state, correction)
        if corrected:
            corrected = next((entry for entry in candidates if entry.plan == corrected.plan), corrected)
        taught = next((entry for entry in candidates if entry.has_step(StepKind.TAUGHT)), None)
        if chosen := self.find_candidate(state, reading) if reading else corrected or taught:
            result = self._build_result(state, apply_tense(state, chosen), 1.0, limit)
            result = replace(result, reading=reading) if reading and result.answers else result
        else:
            result, chosen = self._select_result(state, limit)
            result = self.text.update_result(state, ranking, result, limit) if self.text else result
        if correction and not corrected:
            result = replace(result, notes=(*result.notes, STALE_CORRECTION_NOTE))
        if ranking is None:
            return result
        return replace(
            result,
            alternatives=self.result_builder.build_alternatives(state, ranking, chosen if result.reading else None),
        )

    def _select_result(self, state: SearchState, limit: int) -> tuple[Result, Candidate | None]:
        rejected = []
        for interpretation in self.interpreter.interpret(state):
            candidate = interpretation.candidate
            if (
                interpretation.is_accepted
                and (result := self._build_result(state, candidate, interpretation.confidence, limit)).answers
            ):
                return result, interpretation.proposal.candidate
            rejected.append(interpretation)
        best = rejected[0] if rejected else None
        reason = reasons.explain_decline(state, *((best.candidate, best.failure) if best else (None, None)))
        return Result(
            state.question.text, "no_answer", reason, links=build_links(state, best.candidate) if best else ()
        ), None

    def _build_result(self, state: SearchState, candidate: Candidate, confidence: float, limit: int) -> Result:
        result = self.result_builder.build_result(state, candidate, limit)
        if not result.answers:
            return Result(result.question, "no_answer", reasons.explain_decline(state, None, None))
        return replace(result, confidence=round(confidence, 3))

    def _answer_connection(self, state: SearchState, limit: int) -> Result | None:
        if not (pair := question_forms.find_connected_pair(state)):
            return None
        if not (routes := self.browser.find_routes(pair[0].node, pair[1].node, MAX_ROUTE_COUNT)):
            names = " and ".join(state.graph.get_name(mention.node) for mention in pair)
            return Result(state.question.text, "no_answer", f"No path of up to three facts was found between {names}.")
        candidate = question_forms.build_connection(state, pair, routes[0])
        result = self._build_result(state, candidate, question_forms.estimate_link_probability(candidate), limit)
        paths = tuple(map(self.browser.build_path, routes))
        return replace(result, answers=tuple(replace(answer, paths=paths) for answer in result.answers))

"""The last stages of the pipeline: execute a candidate, and explain its answers."""

from localqa.execute.answers import Executor
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.class_meaning import strip_class_exclusions
from localqa.expand.state import SearchState
from localqa.explain.cells import CellBuilder
from localqa.explain.decomposition import decompose_query
from localqa.explain.facts import TripleFormatter
from localqa.explain.links import build_links
from localqa.explain.notes import generate_notes
from localqa.explain.verbalizer import Verbalizer
from localqa.link.templates import make_gist_key, make_pattern_key
from localqa.logical_form.plans import Ask
from localqa.logical_form.serialization import compute_fingerprint
from localqa.logical_form.traversal import find_ordering
from localqa.rank.model import Ranking
from localqa.rank.pattern_keys import get_path_key, get_typed_pattern_key
from localqa.result import Alternative, Answer, Result
from localqa.store.relation_ids import is_inverse
from localqa.store.schema import POINT_IN_TIME

MAX_ALTERNATIVE_COUNT = 4
MIN_ALTERNATIVE_PROBABILITY = 0.002  # of each alternative after the second


def make_verbalizer(state: SearchState, candidate: Candidate) -> Verbalizer:
    """A class that all the nodes belong to is not in the plan, but it names them."""
    pairs = zip(candidate.steps, candidate.step_plans, strict=True)
    nouns = {
        plan: state.graph.get_name(step.class_mention.rdf_class.node)
        for step, plan in pairs
        if step.class_mention and step.kind == StepKind.CLASS_CHECK
    }
    return Verbalizer(state.graph, nouns)


def verbalize_candidate(state: SearchState, candidate: Candidate) -> str:
    return make_verbalizer(state, candidate).verbalize_query(
        strip_class_exclusions(candidate), [column.name for column in candidate.columns]
    )


class ResultBuilder:
    def __init__(self, executor: Executor, facts: TripleFormatter) -> None:
        self._executor, self._facts = executor, facts

    def build_result(self, state: SearchState, candidate: Candidate, limit: int) -> Result:
        """The result has no answers if the plan has no rows."""
        plan, cells = candidate.plan, CellBuilder(state.evaluator, self._facts)
        execution = self._executor.execute(state.evaluator, plan, limit)
        rows: list[tuple[Answer | None, ...]]
        rows = (
            [(cells.build_truth_value(candidate, bool(execution.rows)),)]
            if isinstance(plan, Ask)
            else cells.build_rows(plan, execution)
        )
        answers = _select_answers(candidate, rows)
        return Result(
            state.question.text,
            "answered",
            answers=tuple(
                answers if find_ordering(plan) or candidate.columns else sorted(answers, key=_get_time, reverse=True)
            ),
            sparql=execution.sparql,
            truncated=execution.is_truncated,
            interpretation=verbalize_candidate(state, candidate),
            reading=compute_fingerprint(plan),
            notes=generate_notes(state, candidate),
            links=build_links(state, candidate),
            template=_find_template(state, candidate),
            decomposition=decompose_query(state.evaluator, make_verbalizer(state, candidate), cells, plan),
            compared=cells.trace_ranking(plan),
            table=cells.build_table(candidate, rows) if candidate.columns else None,
            engine="index" if execution.used_index else "oxigraph",
        )

    def build_alternatives(
        self, state: SearchState, ranking: Ranking, chosen: Candidate | None
    ) -> tuple[Alternative, ...]:
        """The likeliest candidates that give other answers than `chosen`."""
        cells, alternatives = CellBuilder(state.evaluator, self._facts), list[Alternative]()
        groups = ranking.answer_groups.tolist()
        seen_groups = {groups[ranking.candidates.index(chosen)]} if chosen in ranking.candidates else set()
        for candidate, group, probability in zip(
            ranking.candidates, groups, ranking.probabilities.tolist(), strict=True
        ):
            if len(alternatives) == MAX_ALTERNATIVE_COUNT or (
                len(alternatives) > 1 and probability < MIN_ALTERNATIVE_PROBABILITY
            ):
                break
            if group not in seen_groups:
                seen_groups.add(group)
                text = verbalize_candidate(state, candidate) + _describe_homonym(state, candidate)
                labels = tuple(term.label for term in cells.preview_plan(candidate.plan, 3)[0])
                alternatives.append(
                    Alternative(compute_fingerprint(candidate.plan), text, labels, round(probability, 3))
                )
        return tuple(alternatives)


def _select_answers(candidate: Candidate, rows: list[tuple[Answer | None, ...]]) -> list[Answer]:
    """The distinct cells of the requested columns."""
    if not candidate.columns:
        return [cell for (cell,) in rows if cell]
    answers: dict[str, Answer] = {}
    for index, column in enumerate(candidate.columns):
        for cell in filter(None, (row[index] for row in rows if column.is_requested)):
            answers.setdefault(cell.value, cell)
    return list(answers.values())


def _describe_homonym(state: SearchState, candidate: Candidate) -> str:
    """Which of several entities of one name a candidate is about."""
    origin = candidate.origin
    description = state.graph.descriptions[origin.node] if origin and origin.rank and len(origin.nodes) == 1 else ""
    return f" ({description[:50]})" if description else ""


def _get_time(answer: Answer) -> str:
    """Of amounts recorded at several times, the latest is shown first."""
    qualifiers = answer.paths[0][-1].qualifiers if answer.paths and answer.kind == "literal" else ()
    return max((entry.object.value for entry in qualifiers if entry.predicate.value == POINT_IN_TIME), default="")


def _find_template(state: SearchState, candidate: Candidate) -> str | None:
    """The most specific learned pattern that points to the candidate's path."""
    pattern, path_key = state.relations.get_question_pattern(candidate.topic_mask), get_path_key(state, candidate)
    label = " / ".join("^" * is_inverse(entry) + state.graph.get_property(entry).names[0] for entry in candidate.path)
    if candidate.has_step(StepKind.TAUGHT):
        return f"{make_pattern_key(pattern)[1:]} → {label} (taught)"
    keys = (get_typed_pattern_key(state, candidate), make_pattern_key(pattern), make_gist_key(pattern))
    return next((f"{key[1:]} → {label}" for key in keys if path_key in state.templates.table.get(key, ())), None)

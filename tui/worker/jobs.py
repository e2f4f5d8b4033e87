"""The jobs that a worker runs. Each is a few calls of the public API."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import localqa
from localqa.conversation import Conversation, Turn
from localqa.dumps import demo_files, get_demo_store_path
from localqa.result import Facts, Item, Result, Term
from localqa.tui.worker.annotation import annotate_query
from localqa.tui.worker.completion import Completion, find_completions
lazy from localqa.execute.query_result import QueryResult
lazy from localqa.export import write_export

MAX_ROWS = 10_000
QUERY_TIMEOUT_SECONDS = 600
MAX_ITEM_COUNT = 20


@dataclass
class WorkerState:
    """The state between jobs. It can be rebuilt, so killing a worker loses nothing."""

    store: Path
    report_progress: Callable[[object], None]

    @cached_property
    def kb(self) -> localqa.KnowledgeBase:
        return localqa.open(self.store)


@dataclass(frozen=True, slots=True)
class Reply:
    result: Result
    turns: list[Turn]
    query: str


def count_triples(state: WorkerState) -> int:
    return int(state.kb.info()["triples"])


def start_engine(state: WorkerState) -> None:
    state.kb.warm()


def get_examples(state: WorkerState, count: int) -> tuple[str, ...]:
    return state.kb.examples(count)


def complete(state: WorkerState, prefix: str) -> list[Completion]:
    return find_completions(state.kb, prefix)


def find(state: WorkerState, name: str) -> tuple[Item, ...]:
    return state.kb.complete(name, MAX_ITEM_COUNT)


def get_facts(state: WorkerState, iri: str, offset: int, limit: int) -> Facts:
    return state.kb.facts(iri, offset=offset, limit=limit)


def ask(
    state: WorkerState, turns: list[Turn], question: str, bindings: Mapping[str, Sequence[str]], selected: str | None
) -> Reply:
    conversation = Conversation(state.kb, turns)
    result = conversation.ask(question, limit=MAX_ROWS, bindings=bindings, selected=selected)
    return _build_reply(state, result, conversation)


def choose(state: WorkerState, turns: list[Turn], reading: str, remember: bool) -> Reply:
    conversation = Conversation(state.kb, turns)
    result = conversation.choose(reading, limit=MAX_ROWS)
    if remember:
        state.kb.teach_correction(result.question, reading)
    return _build_reply(state, result, conversation)


def run_query(state: WorkerState, query: str) -> QueryResult:
    result = state.kb.sparql(query, timeout=QUERY_TIMEOUT_SECONDS, limit=MAX_ROWS)
    get_term = cache(state.kb.term)

    def add_label(term: Term | None) -> Term | None:
        return get_term(term.value) if term and term.kind == "iri" and not term.value.startswith("_:") else term

    return replace(result, rows=tuple(tuple(map(add_label, row)) for row in result.rows))


def export(_: WorkerState, result: Result | QueryResult, file: Path) -> Path:
    return write_export(result, file)


def load(state: WorkerState, dump: Path) -> Path:
    localqa.load([dump], store=state.store, progress=state.report_progress)
    return state.store


def load_demo(state: WorkerState) -> Path:
    localqa.load(demo_files(), store=get_demo_store_path(), replace=True, progress=state.report_progress)
    return get_demo_store_path()


def _build_reply(state: WorkerState, result: Result, conversation: Conversation) -> Reply:
    query = annotate_query(result.sparql, lambda iri: state.kb.term(iri).label) if result.sparql else ""
    return Reply(result, list(map(strip_evidence, conversation.turns)), query)


def strip_evidence(turn: Turn) -> Turn:
    """Turns are sent with every question, and a follow-up needs only the evidence of a single answer."""
    answers = turn.result.answers
    if len(answers) > 1:
        answers = tuple(replace(answer, paths=(), passages=()) for answer in answers)
    return replace(turn, result=replace(turn.result, answers=answers, compared=(), table=None))

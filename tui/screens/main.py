"""The screen on which questions are asked and answered."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer
from textual.worker import Worker, WorkerState

from localqa.conversation.turn import Bindings, Turn
from localqa.errors import InputError, LocalQAError
from localqa.execute.query_result import QueryResult
from localqa.formatting import format_count
from localqa.result import Alternative, Result
from localqa.tui.drawing.summary import draw_failure, draw_query_summary, draw_status, draw_summary, draw_welcome
from localqa.tui.notifications import notify, notify_error, report_errors
from localqa.tui.screens.browser import BrowserScreen
from localqa.tui.screens.export import ExportDialog
from localqa.tui.screens.history import HistoryDialog
from localqa.tui.screens.readings import Choice, ReadingsDialog
from localqa.tui.session import Session
from localqa.tui.state.history import History
from localqa.tui.widgets.canvas import BrowseRequested, to_content
from localqa.tui.widgets.drawing import Drawing
from localqa.tui.widgets.facts import PAGE_SIZE
from localqa.tui.widgets.panes import Panes
from localqa.tui.widgets.question_box import CompletionList, QuestionBox
from localqa.tui.widgets.suggestions import Question, Suggestions, generate_questions
from localqa.tui.widgets.table import Table
from localqa.tui.worker import jobs

EXAMPLE_COUNT = 6
STATUS_DELAY_SECONDS = 0.15
MAX_OUTCOME_ANSWER_COUNT = 3


class MainScreen(Screen[None]):
    AUTO_FOCUS = "#question"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop", show=False),
        Binding("escape", "focus_question", "Question box", show=False),
        Binding("f2", "focus_pane('evidence')", "Evidence", show=False),
        Binding("f3", "focus_pane('reading')", "Reading", show=False),
        Binding("f4", "focus_pane('sparql')", "SPARQL", show=False),
        Binding("ctrl+e", "export", "Export", priority=True),
        Binding("f5", "readings", "Readings", priority=True),
        Binding("f6", "app.find", "Find", show=False, priority=True),
        Binding("f8", "history", "History"),
        Binding("ctrl+j", "run_query", "Run", show=False),
        Binding("ctrl+o", "copy_query", "Copy", show=False),
        Binding("ctrl+n", "new_topic", "New topic", show=False),
    ]

    def __init__(self, session: Session, history: History) -> None:
        super().__init__()
        self.session, self.history = session, history
        self.box = QuestionBox(CompletionList(), lambda: [entry.question for entry in history.search()])
        self.summary = Drawing("summary")
        self.summary.can_focus = False
        self.panes = Panes()
        self._examples: list[Question] = []
        self._size_text = ""
        self._footer_result_type: type = type(None)
        self._typed, self._topic_changed = asyncio.Event(), asyncio.Event()
        self._running_job: Worker[None] | None = None

    def compose(self) -> ComposeResult:
        yield from (self.box, self.box.completion_list, self.summary, self.panes, Footer(compact=True))

    def on_mount(self) -> None:
        self.box.border_title = to_content(f"localqa · {self.session.store.name}")
        self.summary.show(draw_welcome)
        self.session.engine.on_idle_crash = self.session.lookup.on_idle_crash = partial(notify_error, self)

    def start(self, triple_count: int) -> None:
        """Start the engine and the look-up loops, once the store is open."""
        self._size_text = format_count(triple_count, "triple")
        self._start_engine()
        self._run_on_change(self._typed, self._complete)
        self._run_on_change(self._topic_changed, self._look_up_topic)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "readings":
            return isinstance(self.panes.result, Result) and bool(self.session.turns)
        return {"stop": self._running_job is not None, "export": self.panes.result is not None}.get(action, True)

    def on_key(self, event: events.Key) -> None:
        """Typing in a pane starts a question."""
        if event.is_printable and event.character and self.focused is not self.box:
            self.set_focus(self.box)
            self.box.insert_text_at_cursor(event.character)

    @on(QuestionBox.ExitedBottom)
    def _focus_first_pane(self) -> None:
        self.set_focus(self.panes.first_pane)

    @on(Table.ExitedTop)
    def action_focus_question(self) -> None:
        self.set_focus(self.box)

    def action_focus_pane(self, pane: str) -> None:
        self.panes.focus_pane(pane)

    def on_browse_requested(self, event: BrowseRequested) -> None:
        self.app.push_screen(BrowserScreen(self.session.lookup, event.iri))

    def on_question_box_typed(self) -> None:
        self._typed.set()

    def on_panes_topic_changed(self) -> None:
        self._topic_changed.set()
        if (
            type(self.panes.result) is not self._footer_result_type
        ):  # Rebuilding the footer takes longer than an answer.
            self._footer_result_type = type(self.panes.result)
            self.refresh_bindings()

    def on_question_box_asked(self, event: QuestionBox.Asked) -> None:
        self.ask(event.question, event.bindings)

    def on_suggestions_chosen(self, event: Suggestions.Chosen) -> None:
        if isinstance(event.suggestion, Alternative):
            self._choose(Choice(event.suggestion.reading, remember=False))
        else:
            self.ask(event.suggestion.text, event.suggestion.bindings)

    def ask(self, question: str | None, bindings: Bindings | None = None) -> None:
        if question:
            self.action_focus_question()
            self._start_job(question, partial(self._ask, question, bindings or {}, self.panes.selected_value))

    def action_readings(self) -> None:
        self.app.push_screen(ReadingsDialog(self.session.turns[-1]), self._choose)

    def action_history(self) -> None:
        self.app.push_screen(HistoryDialog(self.history), self.ask)

    def action_export(self) -> None:
        if self.panes.result:
            self.app.push_screen(ExportDialog(self.panes.result), self._export_to)

    def action_run_query(self) -> None:
        if query := self.panes.editor.text.strip():
            self._start_job("Your query", partial(self._run_query, query))

    def action_copy_query(self) -> None:
        if query := self.panes.editor.text:
            self.app.copy_to_clipboard(query)
            notify(self, "The query was sent to the terminal's clipboard.")

    def action_new_topic(self) -> None:
        self.action_stop()
        self.session.turns = []
        self.summary.show(draw_welcome)
        self.panes.reset()
        self.panes.show_suggestions({"Examples from this store": self._examples})
        self.action_focus_question()

    def action_stop(self) -> None:
        if self._running_job:
            self._running_job.cancel()
            self.summary.show(partial(draw_status, self._running_job.description, "Stopped."))

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.worker is self._running_job and event.state not in (WorkerState.PENDING, WorkerState.RUNNING):
            self._running_job = None
            if self.session.engine.pid is None:
                self._start_engine()

    def _start_job(self, title: str, job: Callable[[], Awaitable[None]]) -> None:
        """Run a job that Escape stops. It replaces a job that is still running."""
        self._running_job = self.run_worker(
            partial(self._run_job, title, job), group="job", description=title, exclusive=True
        )

    async def _run_job(self, title: str, job: Callable[[], Awaitable[None]]) -> None:
        draw_waiting = partial(draw_status, title, "Working… Escape stops it.")
        # Textual's own timer queues its call, which could then overwrite the result of a job that has just ended.
        timer = asyncio.get_running_loop().call_later(STATUS_DELAY_SECONDS, self.summary.show, draw_waiting)
        try:
            await job()
        except LocalQAError as error:
            self.summary.show(partial(draw_failure, title, error))
        finally:
            timer.cancel()

    async def _ask(self, question: str, bindings: Bindings, selected_value: str | None) -> None:
        outcome = "not finished"
        try:
            reply = await self.session.engine.call(
                jobs.ask, self._get_displayed_turns(), question, bindings, selected_value
            )
            result = self.show(reply)
            outcome = ", ".join(answer.label for answer in result.answers[:MAX_OUTCOME_ANSWER_COUNT]) or "no answer"
        finally:
            with report_errors(self):
                self.history.add(question, outcome)

    def _get_displayed_turns(self) -> list[Turn]:
        """Return the turns with the last one's answers as sorted on screen, which "the second one" refers to."""
        turns, result = self.session.turns, self.panes.get_sorted_result()
        if turns and isinstance(result, Result) and result is not self.panes.result:
            return [*turns[:-1], jobs.strip_evidence(replace(turns[-1], result=result))]
        return turns

    def _choose(self, choice: Choice | None) -> None:
        if choice:
            self.action_focus_question()
            self._start_job(self.session.turns[-1].said, partial(self._answer_again, choice))

    async def _answer_again(self, choice: Choice) -> None:
        self.show(await self.session.engine.call(jobs.choose, self.session.turns, choice.reading, choice.remember))
        if choice.remember:
            notify(self, "This store will read the question that way from now on.")

    async def _run_query(self, query: str) -> None:
        result = await self.session.engine.call(jobs.run_query, query)
        self.summary.show(partial(draw_query_summary, result))
        self.panes.show_rows(result)

    def show(self, reply: jobs.Reply) -> Result:
        self.session.turns = reply.turns
        result = reply.result
        self.summary.show(partial(draw_summary, result))
        self.panes.show_result(result, reply.query)
        self._show_suggestions(self._examples)
        return result

    def _show_suggestions(self, questions: list[Question]) -> None:
        if isinstance(self.panes.result, Result) and not self.panes.result.answers:
            self.panes.show_suggestions(
                {"Nearest readings": self.panes.result.alternatives, "Other questions": questions}
            )

    def _export_to(self, file: Path | None) -> None:
        if file and (result := self.panes.get_sorted_result()):
            self._export(result, file)

    @work(group="export")
    async def _export(self, result: Result | QueryResult, file: Path) -> None:
        with report_errors(self):
            notify(self, f"Wrote {await self.session.lookup.call(jobs.export, result, file)}")

    @work(group="start")
    async def _start_engine(self) -> None:
        self.box.border_subtitle = "starting the engine…"
        try:
            await self.session.engine.call(jobs.start_engine)
            self.box.border_subtitle = self._size_text
            if not self._examples:
                self._examples = list(map(Question, await self.session.engine.call(jobs.get_examples, EXAMPLE_COUNT)))
            if self.panes.result is None:
                self.panes.show_suggestions({"Examples from this store": self._examples})
        except LocalQAError as error:
            self.box.border_subtitle = "the engine did not start"
            notify_error(self, error)

    async def _complete(self) -> None:
        prefix = self.box.text_before_cursor
        self.box.show_completions(prefix, await self.session.lookup.call(jobs.complete, prefix))

    async def _look_up_topic(self) -> None:
        topic, page = self.panes.topic, None
        if topic:
            with suppress(InputError):  # An answer may be an IRI that has no facts in the store.
                page = await self.session.lookup.call(jobs.get_facts, topic, 0, PAGE_SIZE)
        if topic == self.panes.topic:
            self.panes.show_topic(page)
            self._show_suggestions((page and generate_questions(page)) or self._examples)

    @work(group="look-ups")
    async def _run_on_change(self, change: asyncio.Event, look_up: Callable[[], Awaitable[None]]) -> None:
        """Run one `look_up` at a time, for the latest state, so that fast typing queues no calls."""
        while await change.wait():
            change.clear()
            with report_errors(self):
                await look_up()

"""Time the terminal interface: its start, completion, answers and a large table. Prints Markdown.

Start-up is timed on a new process in a pseudo-terminal. The rest is timed without a terminal, from the key event to
the end of the redraw that shows its effect.
"""

import argparse
import asyncio
import os
import pty
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from textual import events
from workbench import LOCALQA, ROOT, Workbench, print_table

import localqa
from localqa.evaluation import compute_percentile
from localqa.tui.app import LocalQAApp
from localqa.tui.screens.main import MainScreen

START_COUNT = 3
EXAMPLE_COUNT = 12
PREFIX_LENGTHS = range(4, 9)
TIMEOUT_SECONDS = 120
LARGE_QUERY = "SELECT ?s ?o { ?s <http://www.w3.org/2000/01/rdf-schema#label> ?o } LIMIT 10000"
Times = dict[str, list[float]]


def time_start(store: Path, state_directory: Path, times: Times) -> None:
    terminal, child_terminal = pty.openpty()
    environment = os.environ | {"XDG_STATE_HOME": str(state_directory), "TERM": "xterm-256color"}
    start, output = time.perf_counter(), b""
    with subprocess.Popen(
        [*LOCALQA, "--store", store],
        stdin=child_terminal,
        stdout=child_terminal,
        stderr=child_terminal,
        env=environment,
    ):
        os.close(child_terminal)
        for measure, expected_output, keys in (
            ("New process to first screen", b"question in English", b"zq"),
            ("New process to typed text shown", b"zq", b""),
            ("New process to engine ready", b"triples", b"\x11"),
        ):
            while expected_output not in output:
                output += os.read(terminal, 65536)
            times.setdefault(measure, []).append((time.perf_counter() - start) * 1000)
            os.write(terminal, keys)
        read_until_closed(terminal)


def read_until_closed(terminal: int) -> None:
    try:
        while os.read(terminal, 65536):
            pass
    except OSError:  # Linux raises EIO for a closed terminal.
        os.close(terminal)


async def wait_until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(TIMEOUT_SECONDS):
        while not condition():
            await asyncio.sleep(0.001)


async def time_key_to_redraw(screen: MainScreen, key: str, is_done: Callable[[], object]) -> float:
    start, drawn = time.perf_counter(), asyncio.Event()
    screen.app.post_message(events.Key(key, key if len(key) == 1 else None))
    await wait_until(is_done)
    screen.call_after_refresh(drawn.set)
    await drawn.wait()
    elapsed = (time.perf_counter() - start) * 1000
    await asyncio.sleep(0.1)
    return elapsed


async def time_completion(screen: MainScreen, name: str) -> list[float]:
    times = []
    for length in PREFIX_LENGTHS:
        if length < len(name) and name[length - 1].isalpha():
            screen.box.set_text(f"Tell me about {name[: length - 1]}")
            await asyncio.sleep(0.05)
            times.append(
                await time_key_to_redraw(screen, name[length - 1], lambda: screen.box.completion_list.completions)
            )
    return times


async def time_key_to_result(screen: MainScreen, key: str) -> float:
    previous_result = screen.panes.result
    return await time_key_to_redraw(screen, key, lambda: screen.panes.result is not previous_result)


async def time_use(store: Path, state_directory: Path, times: Times) -> None:
    with localqa.open(store) as kb:
        questions = kb.examples(EXAMPLE_COUNT)
        names = {link.label for text in questions for link in kb.ask(text).links if link.kind == "entity"}
    app = LocalQAApp(store, state_directory)
    async with app.run_test(size=(200, 50)):
        await wait_until(lambda: isinstance(app.screen, MainScreen) and app.screen.panes.suggestions.option_count)
        screen = app.screen
        for name in sorted(name for name in names if name[0].isupper()):
            times.setdefault("Key to completion list", []).extend(await time_completion(screen, name))
        for question in questions:
            screen.box.set_text(question)
            times.setdefault("Enter to answer and evidence", []).append(await time_key_to_result(screen, "enter"))
        screen.panes.editor.load_text(LARGE_QUERY)
        times["Query of 10,000 rows, run and shown"] = [await time_key_to_result(screen, "ctrl+j")]
        table = screen.panes.answers.focus()
        times["Page down in those rows"] = [
            await time_key_to_redraw(screen, "pagedown", lambda row=table.row: table.row != row) for _ in range(20)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--store", type=Path, help="default: the Wikidata slice, loaded into build/bench")
    store, shared = parser.parse_args().store, ROOT.parent / "shared"
    if not store and not (shared / "data").is_dir():
        sys.exit(f"Skipped: the real dumps are not in {shared / 'data'}.")
    store = store or Workbench(shared, ROOT / "build" / "bench").store("wikidata")
    times: Times = {}
    with tempfile.TemporaryDirectory() as state_directory:
        for _ in range(START_COUNT):
            time_start(store, Path(state_directory), times)
        asyncio.run(time_use(store, Path(state_directory), times))
    rows = [(name, len(ms), f"{median(ms):.0f}", f"{compute_percentile(ms, 0.95):.0f}") for name, ms in times.items()]
    print_table(f"Terminal interface on {store.name}", ("Measure", "Runs", "Median ms", "p95 ms"), rows)


if __name__ == "__main__":
    main()

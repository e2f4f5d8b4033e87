"""Any text, several threads and processes, Ctrl-C and closed pipes."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import localqa
from localqa.cli.report import ReportOptions, format_report
from localqa.execute.guard import tokenize_and_validate
from localqa.execute.tokens import strip_ignorable

QUESTIONS = [
    "Who directed Titanic?",
    "Where was the director of Titanic born?",
    "How many films did James Cameron direct?",
    "Is Ottawa the capital of Canada?",
    "Who directed Zzyzx Qwop?",
]
SYNTAX = ['"', "'''", "{", "} }", "<", ">", "\\", "#", "\n", "\x00", "\x1b[31m", "*", "name:(", "%", "$x", ";--"]
WORDS = [
    "who",
    "which",
    "how",
    "many",
    "of",
    "the",
    "not",
    "and",
    "or",
    "first",
    "largest",
    "more",
    "than",
    "before",
    "1997",
    "1e999",
    "-0",
    "film",
    "director",
    "born",
]
NAMES = ["Titanic", "James Cameron", "Canada", "service", "😀", "東京", "İ", "ß", "\u202e", "\ud83d", "٣", "²"]
TEXT = st.text(st.characters(exclude_categories=()), max_size=30)
NOISE = st.lists(st.one_of(st.sampled_from(SYNTAX + WORDS + NAMES), TEXT), max_size=12).map(" ".join)
INJECTION = "UNION SERVICE <urn:injected> { ?injected ?p ?o }"
LONG_RUNNING_QUERY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


def summarize_result(result):
    return result.status, sorted(answer.label for answer in result.answers)


@contextmanager
def start_command(*arguments):
    """Start `localqa ARGUMENTS` in a new process group, as a shell does."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "localqa", *map(str, arguments)]
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    return False


@settings(max_examples=80)
@given(st.one_of(NOISE, st.tuples(NOISE, st.sampled_from(QUESTIONS), NOISE).map("".join)))
@example("?")
@example("Titanic " * 59)
@example("the director of " * 18 + "Titanic")
@example("Which films are longer than " + "9" * 400)
def test_any_text_gets_a_reply(demo_kb, question):
    try:
        result = demo_kb.ask(question)
    except localqa.InputError as error:
        assert "empty" in str(error) or "the limit is" in str(error)
        return
    assert result.status == ("answered" if result.answers else "no_answer")
    assert result.answers or result.reason
    assert 0 <= result.confidence <= 1
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["status"] == result.status
    assert format_report(result, ReportOptions(explain=True)).encode()


@settings(max_examples=30)
@given(st.sampled_from(QUESTIONS), st.lists(st.sampled_from(SYNTAX), max_size=4).map("".join), st.booleans())
def test_no_text_changes_the_structure_of_the_query(demo_kb, question, opening, quoted):
    attack = f"{opening} {INJECTION} #"
    result = demo_kb.ask(f'{question[:-1]} called "{attack}"?' if quoted else question + attack)
    tokens = strip_ignorable(tokenize_and_validate(result.sparql or "ASK {}"))
    assert [token for token in tokens if token.kind != "string" and "injected" in token.text] == []


def test_label_with_the_word_service_is_not_a_service_clause(make_store):
    graph = '@prefix : <urn:x:> . :s <http://www.w3.org/2000/01/rdf-schema#label> "Night Service" ; :founder :Ada .'
    with localqa.open(make_store(graph)) as kb:
        result = kb.ask("Who is the founder of Night Service?")
        assert [answer.value for answer in result.answers] == ["urn:x:Ada"]
        assert "urn:x:Ada" in [term.value for row in kb.sparql(result.sparql).rows for term in row]


def test_threads_share_one_open_store(demo_store, demo_kb):
    def call_methods(kb, question):
        return (
            summarize_result(kb.ask(question)),
            kb.facts("Titanic"),
            kb.paths("Titanic", "Canada"),
            kb.complete("Jam"),
        )

    expected = [call_methods(demo_kb, question) for question in QUESTIONS]
    with localqa.open(demo_store) as new_kb, ThreadPoolExecutor(8) as threads:
        assert list(threads.map(call_methods, [new_kb] * 40, QUESTIONS * 8)) == expected * 8


def test_many_processes_read_one_store(run_cli, demo_store, demo_kb):
    def run_batch(_):
        completed = run_cli("ask", "--batch", "-", "--json", "--store", demo_store, stdin="\n".join(QUESTIONS))
        return [[answer["value"] for answer in json.loads(line)["answers"]] for line in completed.stdout.splitlines()]

    expected = [[answer.value for answer in demo_kb.ask(question).answers] for question in QUESTIONS]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(run_batch, range(4))) == [expected] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("signal_number", "exit_code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_query_process_exits_with_its_parent(demo_store, signal_number, exit_code):
    with start_command("sparql", LONG_RUNNING_QUERY, "--timeout", 3600, "--store", demo_store) as process:
        child = wait_until(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text).strip()
        wait_until(lambda: "pyoxigraph" in Path(f"/proc/{child}/maps").read_text())
        process.send_signal(signal_number)
        assert (process.communicate(timeout=60), process.returncode) == (("", ""), exit_code)
        assert wait_until(lambda: not is_running(child))


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_a_batch_quietly(demo_store, tmp_path, jobs):
    (tmp_path / "many.txt").write_text(f"{QUESTIONS[1]}\n" * 100_000)
    with start_command("ask", "--batch", tmp_path / "many.txt", "--jobs", jobs, "--store", demo_store) as process:
        assert process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 130)


def ask_with_import_hook(store, module, hook_expression):
    """Run `localqa ask`, and evaluate `hook_expression` when it imports `module`."""
    program = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, arguments: event == "import" and arguments[0] == {module!r} and {hook_expression})
from localqa.cli import main
main()
"""
    command = [sys.executable, "-c", program, "ask", QUESTIONS[0], "--store", store]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("module", ["click", "localqa.result", "numpy"])
def test_ctrl_c_during_an_import_is_quiet(demo_store, module):
    completed = ask_with_import_hook(demo_store, module, "signal.raise_signal(signal.SIGINT)")
    assert (completed.returncode, completed.stdout, completed.stderr) == (130, "", "")


def test_crash_has_a_different_exit_code_from_no_answer(demo_store):
    completed = ask_with_import_hook(demo_store, "numpy", "1 / 0")
    assert (completed.returncode, "ZeroDivisionError" in completed.stderr) == (2, True)


@pytest.mark.parametrize(("arguments", "exit_code"), [("export >&-", 0), ("sparql - <&-", 2)])
def test_a_closed_stream_acts_as_an_empty_one(demo_store, arguments, exit_code):
    command = ["sh", "-c", f'"$0" -m localqa --store "$1" {arguments}', sys.executable, demo_store]
    completed = subprocess.run(command, capture_output=True, text=True)
    assert (completed.returncode, "Traceback" in completed.stderr) == (exit_code, False)


def test_a_closed_pipe_is_quiet(demo_store):
    with start_command("sparql", "SELECT * { ?s ?p ?o }", "--store", demo_store) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == ("", 141)

"""The store, overrides, training and history that release 1 wrote still open, and give the replies that it gave.

`release_1/` holds the demo store with an alias, a template, a correction and training, a history, and those replies.
"""

import json
import tarfile
from pathlib import Path

import pytest

import localqa
from localqa.dumps import demo_files
from localqa.tui.state.history import History
from localqa.tui.state.settings import Settings

SAMPLE_DIRECTORY = Path(__file__).with_name("release_1")
REPLIES = map(json.loads, (SAMPLE_DIRECTORY / "replies.jsonl").read_text(encoding="utf-8").splitlines())
EXPECTED_ANSWERS = {reply["question"]: reply["answers"] for reply in REPLIES}


@pytest.fixture
def directory(tmp_path):
    with tarfile.open(SAMPLE_DIRECTORY / "stored_data.tar.xz") as archive:
        archive.extractall(tmp_path)
    return tmp_path


def ask_all(kb):
    return {question: sorted(answer.value for answer in kb.ask(question).answers) for question in EXPECTED_ANSWERS}


def test_store_gives_the_recorded_answers_and_keeps_what_was_taught(directory):
    original_files = {file: file.read_bytes() for file in (directory / "kb" / "taught").iterdir()}
    with localqa.open(directory / "kb") as kb:
        assert ask_all(kb) == EXPECTED_ANSWERS
        assert kb.list_stale_lessons() == ()
        assert [template.origin for template in kb.templates("who helmed $x", limit=1)] == ["taught"]
        assert [template.origin for template in kb.templates("who did the tunes for $x")] == ["trained"]
    assert [file.name for file, content in original_files.items() if not file.read_bytes().startswith(content)] == []


def test_correction_is_migrated_once(directory):
    for _ in range(2):
        with localqa.open(directory / "kb") as kb:
            assert kb.ask("Who made Titanic?").confidence == 1
    overrides = map(json.loads, (directory / "kb" / "taught" / "lessons.jsonl").read_text().splitlines())
    assert [override["version"] for override in overrides if override["kind"] == "correction"] == [1, 2]


def test_overrides_and_training_give_the_recorded_answers_after_a_reload(directory):
    localqa.load(demo_files(), store=directory / "kb", replace=True)
    with localqa.open(directory / "kb") as kb:
        assert ask_all(kb) == EXPECTED_ANSWERS


def test_training_continues_from_the_stored_pairs(directory):
    (directory / "pairs.csv").write_text("question,answers\nWho did the tunes for Alien?,Jerry Goldsmith\n")
    with localqa.open(directory / "kb") as kb:
        assert kb.train(directory / "pairs.csv").pairs == 7


def test_history_is_read(directory):
    (entry,) = History(directory / "history.jsonl", Settings(directory / "settings.json")).search()
    assert (entry.question, entry.outcome) == ("Who directed Alien?", "Ridley Scott")

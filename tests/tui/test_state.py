import json

import pytest

from localqa import InputError
from localqa.tui.state import history as history_module
from localqa.tui.state.history import Entry, History
from localqa.tui.state.settings import Settings


def open_history(directory):
    return History(directory / "history.jsonl", Settings(directory / "settings.json"))


def list_questions(history, words=""):
    return [entry.question for entry in history.search(words)]


def test_history_persists_is_private_and_lists_each_question_once(tmp_path):
    for question, outcome in (("one?", "Oslo"), ("twö\u2028?", "Lima"), ("one?", "Oslo")):
        open_history(tmp_path).add(question, outcome)
    history = open_history(tmp_path)
    assert list_questions(history) == ["one?", "twö\u2028?"]
    assert list_questions(history, "LIMA twö") == ["twö\u2028?"]
    assert history.file.stat().st_mode & 0o077 == 0


def test_history_of_the_previous_release_opens_and_is_extended(tmp_path):
    line = (
        '{"format": 1, "question": "Who directed Alien?", "outcome": "Ridley Scott", '
        '"time": "2027-01-08T11:18:37+00:00"}'
    )
    (tmp_path / "history.jsonl").write_text(line + "\n")
    open_history(tmp_path).add("next?", "")
    entries = open_history(tmp_path).search()
    assert entries[1:] == [Entry("Who directed Alien?", "Ridley Scott", "2027-01-08T11:18:37+00:00")]


def test_two_instances_share_the_file(tmp_path):
    first, second = open_history(tmp_path), open_history(tmp_path)
    first.add("one?", "")
    second.add("two?", "")
    assert list_questions(open_history(tmp_path)) == ["two?", "one?"]


def test_corrupt_and_newer_lines_are_skipped_and_preserved(tmp_path):
    good = json.dumps({"format": 1, "question": "old?", "outcome": "", "time": ""})
    original_content = f'\ufeff{good}\r\n\r\n[1]\n{{"format": 2, "question": "new?"}}\n{{"format": 1, "ques'.encode()
    (tmp_path / "history.jsonl").write_bytes(original_content)
    open_history(tmp_path).add("next?", "")
    assert list_questions(open_history(tmp_path)) == ["next?", "old?"]
    assert (tmp_path / "history.jsonl").read_bytes().startswith(original_content)


def test_disabled_history_writes_nothing_and_stays_disabled(tmp_path):
    open_history(tmp_path).toggle()
    history = open_history(tmp_path)
    history.add("secret?", "")
    assert list_questions(history) == ["secret?"]
    assert not history.file.exists()


def test_a_long_history_is_trimmed_to_the_latest(tmp_path, monkeypatch):
    monkeypatch.setattr(history_module, "MAX_ENTRY_COUNT", 3)
    for number in range(8):
        open_history(tmp_path).add(f"{number}?", "")
    assert list_questions(open_history(tmp_path)) == ["7?", "6?", "5?"]
    assert len((tmp_path / "history.jsonl").read_bytes().splitlines()) == 4


def test_unwritable_directory_raises_input_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Can't save history"):
        open_history(tmp_path / "file").add("one?", "")


def test_settings_of_a_newer_version_are_never_overwritten(tmp_path):
    file = tmp_path / "settings.json"
    file.write_text('{"format": 9, "theme": "future"}')
    with pytest.raises(InputError, match="newer"):
        Settings(file).save()
    assert Settings(file).theme == ""
    assert "future" in file.read_text()

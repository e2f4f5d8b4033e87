"""The question history, as JSON Lines. Lines are appended, so that several processes can share the file."""

import json
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from pathlib import Path

from localqa.errors import InputError
from localqa.tui.state.files import open_private, parse_versioned_json, read_or_empty, replace_file
from localqa.tui.state.settings import Settings

HISTORY_FORMAT = 1
MAX_ENTRY_COUNT = 5000


@dataclass(frozen=True, slots=True)
class Entry:
    question: str
    outcome: str
    time: str


class History:
    """Corrupt lines and lines of another format version are skipped, and left in the file."""

    def __init__(self, file: Path, settings: Settings) -> None:
        self.file = file
        self._settings = settings
        self._lines = read_or_empty(file).splitlines()
        self._entries = [entry for line in self._lines[-MAX_ENTRY_COUNT:] if (entry := _parse_entry(line))]

    @property
    def is_enabled(self) -> bool:
        """While disabled, new entries are kept in memory only."""
        return self._settings.keep_history

    def toggle(self) -> None:
        self._settings.keep_history = not self.is_enabled
        self._settings.save()

    def search(self, words: str = "") -> list[Entry]:
        """Return the latest entry of each question whose text or outcome contains all `words`, newest first."""
        latest: dict[str, Entry] = {}
        for entry in reversed(self._entries):
            latest.setdefault(entry.question, entry)
        search_words = words.casefold().split()
        texts = ((entry, f"{entry.question} {entry.outcome}".casefold()) for entry in latest.values())
        return [entry for entry, text in texts if all(word in text for word in search_words)]

    def add(self, question: str, outcome: str) -> None:
        entry = Entry(question, outcome, datetime.now().astimezone().isoformat(timespec="seconds"))
        self._entries.append(entry)
        if self.is_enabled:
            try:
                self._append(json.dumps({"format": HISTORY_FORMAT, **asdict(entry)}).encode())
            except OSError as error:
                raise InputError(f"Can't save history to {self.file}: {error.strerror}.") from error

    def clear(self) -> None:
        try:
            self.file.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"Can't delete {self.file}: {error.strerror}.") from error
        self._entries, self._lines = [], []

    def _append(self, line: bytes) -> None:
        if len(self._lines) > 2 * MAX_ENTRY_COUNT:
            self._lines = read_or_empty(self.file).splitlines()[-MAX_ENTRY_COUNT:]
            replace_file(self.file, b"\n".join(self._lines) + b"\n")
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with open(self.file, "a+b", opener=open_private) as stream:
            stream.seek(max(stream.tell() - 1, 0))
            lacks_newline = stream.read(1) not in (b"", b"\n")
            stream.write(b"\n" * lacks_newline + line + b"\n")


def _parse_entry(line: bytes) -> Entry | None:
    content = parse_versioned_json(line)
    texts = [text for field in fields(Entry) if isinstance(text := content.get(field.name), str)]
    return Entry(*texts) if content.get("format") == HISTORY_FORMAT and len(texts) == len(fields(Entry)) else None

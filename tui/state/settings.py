"""The theme and history settings."""

import json
from pathlib import Path

from localqa.errors import InputError
from localqa.tui.state.files import parse_versioned_json, read_or_empty, replace_file

SETTINGS_FORMAT = 1


class Settings:
    """A missing or corrupt file gives the defaults. So does a newer version's, which is never overwritten."""

    def __init__(self, file: Path) -> None:
        self.file = file
        content = parse_versioned_json(read_or_empty(file))
        self._is_newer = content.get("format", 0) > SETTINGS_FORMAT
        self.theme = "" if self._is_newer else str(content.get("theme", ""))
        self.keep_history = content.get("history") is not False

    def save(self) -> None:
        if self._is_newer:
            raise InputError(f"A newer localqa wrote {self.file}, so this choice lasts only until you quit.")
        content = {"format": SETTINGS_FORMAT, "theme": self.theme, "history": self.keep_history}
        try:
            replace_file(self.file, json.dumps(content, indent=1).encode())
        except OSError as error:
            raise InputError(f"Can't save settings to {self.file}: {error.strerror}.") from error

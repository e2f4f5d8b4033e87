"""The dialog that asks for the format and file name of an export."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from localqa.errors import InputError
from localqa.execute.query_result import QueryResult
from localqa.export import get_export_format, get_export_formats
from localqa.result import Result
from localqa.tui.screens.dialog import Dialog
from localqa.tui.widgets.canvas import to_content

MAX_FILE_NAME_WORD_COUNT = 8


class ExportDialog(Dialog[Path]):
    TITLE = "Export"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "write", "Write", priority=True),
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", "Format", key_display="↑↓", priority=True),
    ]

    def __init__(self, result: Result | QueryResult) -> None:
        super().__init__()
        self._result = result
        formats = get_export_formats(result)
        self._suffixes = list(formats)
        self._formats = OptionList(
            *(f"{export_format.description:<28}{suffix}" for suffix, export_format in formats.items())
        )
        self._formats.can_focus = False
        self._name_input = Input(_make_file_stem(result) + self._suffixes[0], select_on_focus=False)
        self._name_input.border_title = "File"
        self._status = Static(to_content(f"In {Path.cwd()}", "dim"))
        self._confirmed_file: Path | None = None

    def compose_content(self) -> Iterable[Widget]:
        return self._formats, self._name_input, self._status

    def action_move(self, direction: int) -> None:
        self._formats.highlighted = index = ((self._formats.highlighted or 0) + direction) % len(self._suffixes)
        self._use_format(index)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._use_format(event.option_index)

    def on_input_changed(self) -> None:
        suffix = Path(self._name_input.value).suffix.lower()
        if suffix in self._suffixes:
            self._formats.highlighted = self._suffixes.index(suffix)

    def action_write(self) -> None:
        name = os.path.expanduser(self._name_input.value.strip())
        file = Path(name if Path(name).suffix else name + self._suffixes[self._formats.highlighted or 0])
        try:
            get_export_format(file, self._result)
        except InputError as error:
            self._status.update(to_content(str(error), "$text-error"))
            return
        if os.path.exists(file) and file != self._confirmed_file:
            self._confirmed_file = file
            self._status.update(to_content(f"{file} exists. Press Enter again to replace it.", "bold $text-warning"))
        else:
            self.dismiss(file.absolute())

    def _use_format(self, index: int) -> None:
        self._name_input.value = os.path.splitext(self._name_input.value)[0] + self._suffixes[index]
        self._name_input.action_end()


def _make_file_stem(result: Result | QueryResult) -> str:
    words = re.findall(r"\w{1,20}", result.question.lower()) if isinstance(result, Result) else []
    return "-".join(words[:MAX_FILE_NAME_WORD_COUNT]) or "query"

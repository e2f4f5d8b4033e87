"""Aligned plain-text tables."""

from collections.abc import Container, Iterable, Sequence
from itertools import starmap

import click
lazy from rich.cells import cell_len

from localqa.answers.text import clean

MAX_COLUMN_WIDTH = 72  # a longer cell is printed in full, but does not widen its column


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # With unbuffered output, one large write to a closed pipe is cut short without an error.
    for line in format_table(header, rows):
        click.echo(line)


def format_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], right_aligned: Container[int] = ()
) -> list[str]:
    """Return the lines of a table. `right_aligned` holds column indices."""
    text_rows = [list(map(_format_cell, row)) for row in (header, *rows)]
    widths = [min(MAX_COLUMN_WIDTH, max(map(cell_len, column))) for column in zip(*text_rows, strict=True)]

    def pad_cell(index: int, text: str) -> str:
        padding = " " * (widths[index] - cell_len(text))
        return padding + text if index in right_aligned else text + padding

    header_line, *lines = ("  ".join(starmap(pad_cell, enumerate(row))).rstrip() for row in text_rows)
    return [click.style(header_line, bold=True), *lines]


def _format_cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else clean(str(value))

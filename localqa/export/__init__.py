"""Export a result: its table as data, or its evidence as a graph, a report or a diagram."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from localqa.errors import InputError
from localqa.execute.query_result import QueryResult
from localqa.export.markdown import to_markdown
from localqa.export.rdf import to_turtle
from localqa.export.svg import to_svg
from localqa.export.tables import format_delimited_result, get_table, serialize_parquet
from localqa.result import Result


@dataclass(frozen=True, slots=True)
class Format:
    description: str
    render: Callable[[Any], str | bytes]


def _format_json(result: Result | QueryResult) -> str:
    return json.dumps(result.to_dict(), indent=2) + "\n"


FORMATS = {
    ".csv": Format("Answers as CSV", format_delimited_result),
    ".tsv": Format("Answers as TSV", partial(format_delimited_result, delimiter="\t")),
    ".parquet": Format("Answers as Parquet", lambda result: serialize_parquet(get_table(result))),
    ".json": Format("Answers as JSON", _format_json),
    ".ttl": Format("Evidence as Turtle", to_turtle),
    ".md": Format("Evidence as Markdown", to_markdown),
    ".svg": Format("Evidence as an SVG picture", to_svg),
}
QUERY_FORMATS = {".csv": Format("Rows as CSV", QueryResult.to_csv), ".json": Format("Rows as JSON", _format_json)}


def get_export_formats(result: Result | QueryResult | None) -> dict[str, Format]:
    """Return the formats for `result`, by file suffix. A `QueryResult` has no evidence."""
    return QUERY_FORMATS if isinstance(result, QueryResult) else FORMATS


def get_export_format(path: str | os.PathLike[str], result: Result | QueryResult | None = None) -> Format:
    """Return the format for the suffix of `path`. Raise InputError for an unknown suffix."""
    formats, suffix = get_export_formats(result), Path(path).suffix.lower()
    if suffix not in formats:
        raise InputError(f"Unknown export format for {os.fspath(path)!r}. End it in {', '.join(formats)}.")
    return formats[suffix]


def write_export(result: Result | QueryResult, path: str | os.PathLike[str]) -> Path:
    """Write `result` atomically to `path`, in the format of its suffix."""
    content = get_export_format(path, result).render(result)
    file = Path(os.path.expanduser(path))
    temporary_file = file.with_name(f".{file.name}.{os.getpid()}.new")
    try:
        temporary_file.write_bytes(content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content)
        temporary_file.replace(file)
    except OSError as error:
        if os.path.exists(temporary_file):
            temporary_file.unlink()
        raise InputError(f"Can't write {file}: {error.strerror}.") from error
    return file

"""A reply as text for a terminal. Click strips the styles when the output is not a terminal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from click import style

from localqa.answers.text import PartRole, clean, format_term, iter_path_parts, split_passage
from localqa.cli.table import format_table
from localqa.formatting import format_first_items
from localqa.result import Answer, Item, Link, Passage, Path, Result, SubQuestion, Table
lazy from localqa.answers.cells import is_numeric_column

Lines = Iterator[str]

MAX_SOURCE_COUNT = 3
_PATH_STYLES: dict[PartRole, dict[str, Any]] = {
    "relation": {"fg": "cyan"},
    "qualifier": {"dim": True},
    "mark": {"fg": "yellow"},
}


@dataclass(frozen=True, slots=True)
class ReportOptions:
    """`row_numbers` are the table rows, counted from 1, whose evidence is printed."""

    max_row_count: int = 25
    max_path_count: int = 5
    explain: bool = False
    row_numbers: tuple[int, ...] = ()


def format_report(result: Result, options: ReportOptions) -> str:
    table = result.table
    if table and table.rows and (len(table.columns) > 1 or options.row_numbers):
        sections = [_format_table(result, table, options), *_format_table_evidence(table, options)]
    else:
        sections = [_format_answers(result, options)]
    sections += [_format_compared(result, options), format_context(result), _format_alternatives(result)]
    if options.explain:
        sections += [_format_links(result.links), _format_derivation(result)]
    return "\n\n".join(filter(None, map("\n".join, sections)))


def format_styled_path(path: Path) -> str:
    parts = iter_path_parts(path)
    return "".join(style(text, **_PATH_STYLES[role]) if role in _PATH_STYLES else text for role, text in parts)


def format_heading(item: Answer | Item) -> str:
    description = style(f"  {clean(item.description)}", dim=True) if item.description else ""
    return style(clean(item.label or item.value), bold=True) + description


def format_context(result: Result) -> Lines:
    """Yield the interpretation, the notes and the sources."""
    if result.interpretation and result.answers:
        yield f"Read as: {clean(result.interpretation)} (confidence {result.confidence:.0%})"
    yield from (f"Note: {clean(note)}" for note in result.notes)
    if result.sources:
        names = format_first_items([source.text for source in result.sources], MAX_SOURCE_COUNT)
        hint = " (see `localqa info`)" if len(result.sources) > MAX_SOURCE_COUNT else ""
        yield style(f"Source: {clean(names)}{hint}", dim=True)


def format_truncation(result: Result) -> Lines:
    if result.truncated and result.table:
        noun = "rows" if len(result.table.columns) > 1 else "answers"
        yield style(f"There are more {noun} than these {len(result.table.rows):,}; raise --limit for them.", dim=True)


def _add_indent(lines: Lines) -> Lines:
    return (f"  {line}" for line in lines)


def _format_first[Value](items: Sequence[Value], max_count: int, format_item: Callable[[Value], Lines]) -> Lines:
    for item in items[:max_count]:
        yield from format_item(item)
    yield from _format_omitted_count(len(items), max_count)


def _format_omitted_count(total_count: int, max_count: int) -> Lines:
    if total_count > max_count:
        yield style(f"… and {total_count - max_count:,} more (--limit {total_count} shows them)", dim=True)


def _format_paths(paths: Sequence[Path], options: ReportOptions) -> Lines:
    return _add_indent(_format_first(paths, options.max_path_count, lambda path: iter([format_styled_path(path)])))


def _format_answers(result: Result, options: ReportOptions) -> Lines:
    if result.status != "answered":
        title = "Error:" if result.status == "error" else "No answer."
        yield f"{style(title, bold=True)} {clean(result.reason or '')}"
    cells = [row[0] for row in result.table.rows if row[0]] if result.table else []
    yield from _format_first(cells, options.max_row_count, lambda cell: _format_answer(cell, options))
    yield from format_truncation(result)


def _format_table(result: Result, table: Table, options: ReportOptions) -> Lines:
    rows = table.rows[: options.max_row_count]
    numeric_indices = [index for index, cells in enumerate(zip(*rows, strict=True), 1) if is_numeric_column(cells)]
    labels = ([number, *(cell and (cell.label or cell.value) for cell in row)] for number, row in enumerate(rows, 1))
    yield from format_table(["#", *(column.name for column in table.columns)], labels, [0, *numeric_indices])
    yield from _format_omitted_count(len(table.rows), options.max_row_count)
    yield from format_truncation(result)


def _format_table_evidence(table: Table, options: ReportOptions) -> list[Lines]:
    """Format the evidence of `options.row_numbers`, by default of the first row, or with `explain` of all shown."""
    default_numbers = range(1, min(len(table.rows), options.max_row_count if options.explain else 1) + 1)
    show_hint = len(table.rows) > 1 and not (options.explain or options.row_numbers)
    hint = " (--row N shows another row's, --explain all)" if show_hint else ""
    return [_format_row_evidence(table, number, hint, options) for number in options.row_numbers or default_numbers]


def _format_row_evidence(table: Table, row_number: int, hint: str, options: ReportOptions) -> Lines:
    yield f"Evidence for row {row_number}{hint}:"
    for column, cell in zip(table.columns, table.rows[row_number - 1], strict=True):
        if cell:
            yield from _add_indent(_format_answer(cell, options, f"{clean(column.name)}: "))
        else:
            yield f"  {clean(column.name)}: {style('not in the graph', dim=True)}"


def _format_answer(answer: Answer, options: ReportOptions, prefix: str = "") -> Lines:
    yield prefix + format_heading(answer)
    yield from _format_paths(answer.paths, options)
    for passage in answer.passages:
        yield from _add_indent(_format_quotation(passage))


def _format_quotation(passage: Passage) -> Lines:
    before, answer, after = split_passage(passage)
    source = clean(passage.source_label or passage.source)
    yield style(f"Quoted from the text about {source}, not a fact of the graph:", fg="yellow")
    yield f"│ {before}{style(answer, bold=True, underline=True)}{after}"


def _format_compared(result: Result, options: ReportOptions) -> Lines:
    if result.compared:
        yield "Compared:"
        yield from _format_paths(result.compared, options)


def _format_alternatives(result: Result) -> Lines:
    if result.alternatives:
        yield f"{'Other' if result.answers else 'Nearest'} readings (choose one with --reading N):"
    for number, alternative in enumerate(result.alternatives, 1):
        preview = f": {', '.join(alternative.preview)}" if alternative.preview else ""
        yield f"  {number}. {clean(alternative.text + preview)} ({alternative.probability:.0%})"


def _format_links(links: Sequence[Link]) -> Lines:
    if links:
        yield "Links:"
    for link in links:
        iri = f" <{link.value}>" if "://" in link.value else ""
        description = f", {link.description}" if link.description else ""
        yield clean(f'  "{link.text}" = {link.kind} {link.label}{description}{iri} (score {link.score:.2f})')


def _format_derivation(result: Result) -> Lines:
    if result.template:
        yield f"Template: {clean(result.template)}"
    if result.decomposition:
        yield "Sub-questions:"
        yield from _add_indent(_format_sub_question(result.decomposition))
    if result.sparql:
        yield "SPARQL:"
        yield from _add_indent(map(clean, result.sparql.strip().split("\n")))
    if result.engine:
        yield f"Evaluated by: {'Oxigraph' if result.engine == 'oxigraph' else 'the index, in place of Oxigraph'}"
    yield f"Time: {result.elapsed_ms:.1f} ms"


def _format_sub_question(node: SubQuestion) -> Lines:
    omitted = f" and {node.count - len(node.answers):,} more" if node.count > len(node.answers) else ""
    answers = ", ".join(map(format_term, node.answers)) or "nothing"
    yield f"{clean(node.text)} [{node.operation}] = {answers}{omitted}"
    for part in node.parts:
        yield from _add_indent(_format_sub_question(part))

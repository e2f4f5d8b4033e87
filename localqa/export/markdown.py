"""A result as a Markdown report or table."""

import re
from collections.abc import Iterable, Iterator

from localqa.answers.cells import is_numeric_column
from localqa.answers.text import clean, format_path, split_passage
from localqa.result import Answer, Passage, Path, Result, Table

# Inline markup anywhere, and list or rule markers at the start.
_INLINE_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$]")
_MARKUP = re.compile(rf"{_INLINE_MARKUP.pattern}|^[-+=]|(?<=\d)[.)](?= )")


def to_markdown(result: Result) -> str:
    return "\n\n".join(_iter_blocks(result)) + "\n"


def format_markdown_table(table: Table) -> str:
    """Format the cells' labels as a GitHub Flavored Markdown table, with numbers aligned right."""
    is_numeric = (is_numeric_column([row[index] for row in table.rows]) for index in range(len(table.columns)))
    header = _format_table_row(column.name for column in table.columns)
    alignments = _format_table_row("--:" if flag else "---" for flag in is_numeric)
    rows = (_format_table_row(cell.label or cell.value if cell else "" for cell in row) for row in table.rows)
    return "\n".join([header, alignments, *rows])


def _format_table_row(texts: Iterable[str]) -> str:
    return f"| {' | '.join(_INLINE_MARKUP.sub(r'\\\g<0>', clean(text).strip()) for text in texts)} |"


def _iter_blocks(result: Result) -> Iterator[str]:
    yield f"# {_format_text(result.question)}"
    yield from _iter_summary_blocks(result)
    if result.table and len(result.table.columns) > 1:
        yield from _iter_table_blocks(result.table)
    else:
        for answer in result.answers:
            yield f"## {_format_text(answer.label)}"
            yield from _iter_answer_blocks(answer)
    if result.compared:
        yield "## Values compared"
        yield _format_paths(result.compared)
    if result.sparql:
        yield "## SPARQL"
        yield _format_code_block(result.sparql)
    if result.sources:
        yield "## Sources"
        yield _format_list(source.text for source in result.sources)


def _iter_summary_blocks(result: Result) -> Iterator[str]:
    if result.status != "answered":
        yield f"No answer. {_format_text(result.reason or '')}"
    elif result.interpretation:
        yield f"Read as: {_format_text(result.interpretation)} (confidence {result.confidence:.0%})"
    if result.truncated and result.table:
        noun = "rows" if len(result.table.columns) > 1 else "answers"
        yield f"These are the first {len(result.table.rows):,} {noun}; there are more."
    yield from map(_format_text, result.notes)


def _iter_table_blocks(table: Table) -> Iterator[str]:
    yield format_markdown_table(table)
    for row_number, row in enumerate(table.rows, 1):
        yield f"## Row {row_number}"
        for column, cell in zip(table.columns, row, strict=True):
            if cell:
                yield f"### {_format_text(f'{column.name}: {cell.label}')}"
                yield from _iter_answer_blocks(cell)


def _iter_answer_blocks(answer: Answer) -> Iterator[str]:
    if answer.description:
        yield _format_text(answer.description)
    if answer.kind == "iri":
        yield f"`{clean(answer.value).replace('`', '%60')}`"
    if answer.paths:
        yield _format_paths(answer.paths)
    yield from map(_format_quotation, answer.passages)


def _format_quotation(passage: Passage) -> str:
    before, answer, after = map(_escape_markup, split_passage(passage))
    highlight = f"**{answer}**" if answer else ""
    return f"> “{before}{highlight}{after}”\n>\n> — {_format_text(passage.source_label or passage.source)}"


def _format_paths(paths: Iterable[Path]) -> str:
    return _format_list(map(format_path, paths))


def _format_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {_format_text(item)}" for item in items)


def _format_code_block(query: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", query))])
    return "\n".join([f"{fence}sparql", *map(clean, query.splitlines()), fence])


def _format_text(text: str) -> str:
    return _escape_markup(clean(text).strip())


def _escape_markup(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)

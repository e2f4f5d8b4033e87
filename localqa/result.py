"""The frozen, picklable values that the API returns."""

from dataclasses import dataclass, fields
from typing import Any, Literal

lazy import polars
lazy import rdflib

from localqa.answers.columns import Column
from localqa.answers.serialization import serialize_rows, to_json_data
from localqa.answers.terms import Answer, Passage, Path, Qualifier, Step, Term
lazy from localqa.answers.frames import build_answer_frame, build_table_frame
lazy from localqa.answers.rdf import build_rdflib_graph

__all__ = [
    "ANSWER_COLUMNS", "DEFAULT_LIMIT", "Alternative", "Answer", "Column", "Facts", "Item", "Link", "Passage", "Path",
    "Qualifier", "Result", "Source", "Status", "Step", "SubQuestion", "Table", "Template", "Term",
    "TrainingReport",
]  # fmt: skip

Status = Literal["answered", "no_answer", "error"]

DEFAULT_LIMIT = 1000  # answers in a reply


@dataclass(frozen=True, slots=True)
class Table:
    """Rows in the requested order. A cell is an `Answer` with its own evidence, or None where it is missing."""

    columns: tuple[Column, ...]
    rows: tuple[tuple[Answer | None, ...], ...]

    def to_polars(self, *, labels: bool = True) -> polars.DataFrame:
        """A frame with typed columns. Entities are given by label, or without `labels` by IRI."""
        return build_table_frame(self.columns, self.rows, labels)


# The columns of the default table, which mirrors `Result.answers`.
ANSWER_COLUMNS = (Column("answer"),)


@dataclass(frozen=True, slots=True)
class Item:
    """An entity of the graph."""

    value: str
    label: str
    description: str = ""


@dataclass(frozen=True, slots=True)
class Link:
    """The characters `start:end` of a question, and the graph item or operator that they are linked to."""

    start: int
    end: int
    text: str
    kind: Literal["entity", "class", "relation", "value", "operator"]
    value: str
    label: str
    description: str = ""
    score: float = 1.0


@dataclass(frozen=True, slots=True)
class SubQuestion:
    """A node of the computation tree, with the first of its `count` intermediate answers."""

    operation: str
    text: str
    answers: tuple[Term, ...]
    count: int
    parts: tuple[SubQuestion, ...] = ()


@dataclass(frozen=True, slots=True)
class Alternative:
    """Another reading. Pass `reading` to `ask` to answer with it, or to `teach_correction` to keep it."""

    reading: str
    text: str
    preview: tuple[str, ...]
    probability: float


@dataclass(frozen=True, slots=True)
class Source:
    """A file that the store was built from, and its modification date."""

    name: str
    date: str

    @property
    def text(self) -> str:
        return f"{self.name} ({self.date})"


@dataclass(frozen=True, slots=True)
class Facts:
    """One page of an item's facts, in both directions."""

    item: Item
    facts: tuple[Step, ...]
    total: int
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Template:
    """A question pattern and its relation path. `origin` is taught, trained or shipped."""

    wording: str
    path: str
    probability: float
    count: int
    origin: str


@dataclass(frozen=True, slots=True)
class TrainingReport:
    """F1 on the held-out pairs before and after training, and the rows that were skipped."""

    pairs: int
    held_out: int
    before: float
    after: float
    skipped: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Result:
    """The reply to one question. When it is declined, `alternatives` are the nearest readings."""

    question: str
    status: Status
    reason: str | None = None
    answers: tuple[Answer, ...] = ()
    sparql: str | None = None
    confidence: float = 0.0
    alternatives: tuple[Alternative, ...] = ()
    truncated: bool = False
    elapsed_ms: float = 0.0
    interpretation: str | None = None
    reading: str | None = None
    notes: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    template: str | None = None
    decomposition: SubQuestion | None = None
    compared: tuple[Path, ...] = ()
    sources: tuple[Source, ...] = ()
    table: Table | None = None
    engine: Literal["oxigraph", "index"] | None = None  # what evaluated `sparql`

    def __post_init__(self) -> None:
        """Derive the default table from `answers`, again after each `dataclasses.replace`."""
        if self.table is None or self.table.columns == ANSWER_COLUMNS:
            table = Table(ANSWER_COLUMNS, tuple(zip(self.answers))) if self.status == "answered" else None
            object.__setattr__(self, "table", table)

    def to_dict(self) -> dict[str, Any]:
        """The reply as JSON-ready data."""
        reply = {field.name: to_json_data(getattr(self, field.name)) for field in fields(self) if field.name != "table"}
        return reply | {"table": self.table and self._serialize_table(self.table)}

    def to_polars(self) -> polars.DataFrame:
        """One row for each answer."""
        return build_answer_frame(self.answers)

    def to_rdflib(self) -> rdflib.Graph:
        """The triples on all evidence paths."""
        return build_rdflib_graph(self.get_steps())

    def get_cells(self) -> list[Answer]:
        """Return `answers`, followed by the table's other cells."""
        cells = [*self.answers, *(cell for row in (self.table.rows if self.table else ()) for cell in row if cell)]
        return list({id(cell): cell for cell in cells}.values())

    def get_paths(self) -> list[Path]:
        """Return the distinct evidence paths of all cells, followed by `compared`."""
        return list(dict.fromkeys([*(path for cell in self.get_cells() for path in cell.paths), *self.compared]))

    def get_steps(self) -> list[Step]:
        return list(dict.fromkeys(step for path in self.get_paths() for step in path))

    def get_passages(self) -> list[Passage]:
        return list(dict.fromkeys(passage for cell in self.get_cells() for passage in cell.passages))

    def _serialize_table(self, table: Table) -> dict[str, Any]:
        return {"columns": to_json_data(table.columns), "rows": serialize_rows(table.rows, self.answers)}

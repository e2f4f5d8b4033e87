"""The result of a user's SPARQL query."""

import csv
import io
from dataclasses import dataclass
from typing import Any

lazy import polars

from localqa.answers.spreadsheet import escape_formula
from localqa.result import Term

TRIPLE_COLUMNS = ("subject", "predicate", "object")


@dataclass(frozen=True, slots=True)
class Rdf12Term(Term):
    """A literal with a base `direction`, or a triple term, whose `value` is its N-Triples form."""

    direction: str | None = None
    triple: tuple[Term, ...] = ()


@dataclass(frozen=True, slots=True)
class QueryResult:
    """SELECT gives `rows`, None where unbound. ASK gives `boolean`. CONSTRUCT and DESCRIBE give one row per triple."""

    variables: tuple[str, ...]
    rows: tuple[tuple[Term | None, ...], ...]
    boolean: bool | None = None
    truncated: bool = False
    notes: tuple[str, ...] = ()
    elapsed_ms: float = 0.0

    def to_dict(self) -> dict[str, Any]:
        """The W3C SPARQL Query Results JSON format, with version 1.2's triple terms and base directions."""
        if self.boolean is not None:
            return {"head": {}, "boolean": self.boolean}
        bindings = [
            {name: _serialize_term(term) for name, term in zip(self.variables, row, strict=True) if term}
            for row in self.rows
        ]
        return {"head": {"vars": list(self.variables)}, "results": {"bindings": bindings}}

    def to_csv(self) -> str:
        """The W3C CSV results format, but with a quote before any cell that a spreadsheet would evaluate."""
        header, rows = self.get_table()
        text = io.StringIO()
        cells = ([escape_formula(term.value) if term else "" for term in row] for row in rows)
        csv.writer(text).writerows([header, *cells])
        return text.getvalue()

    def to_polars(self) -> polars.DataFrame:
        """A column of strings for each variable."""
        header, rows = self.get_table()
        values = [[term and term.value for term in row] for row in rows]
        return polars.DataFrame(values, schema=dict.fromkeys(header, polars.String), orient="row")

    def get_table(self) -> tuple[tuple[str, ...], tuple[tuple[Term | None, ...], ...]]:
        """Return the header and the rows. The result of ASK is one cell."""
        if self.boolean is None:
            return self.variables, self.rows
        boolean_text = str(self.boolean).lower()
        return ("boolean",), ((Term(boolean_text, boolean_text, "literal"),),)


def _serialize_term(term: Term) -> dict[str, Any]:
    if isinstance(term, Rdf12Term) and term.triple:
        return {"type": "triple", "value": dict(zip(TRIPLE_COLUMNS, map(_serialize_term, term.triple), strict=True))}
    if term.kind == "iri":
        is_blank = term.value.startswith("_:")
        return {"type": "bnode" if is_blank else "uri", "value": term.value.removeprefix("_:")}
    details = {"datatype": term.datatype, "xml:lang": term.language, "its:dir": getattr(term, "direction", None)}
    return {"type": "literal", "value": term.value} | {name: value for name, value in details.items() if value}

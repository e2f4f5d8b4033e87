"""SPARQL that reads a number in a given unit, or a date as an `xsd:dateTime`."""

from collections.abc import Mapping

from localqa.execute.sparql_statements import StatementWriter
from localqa.execute.sparql_terms import TermWriter, format_block, format_number, format_string
from localqa.logical_form.plans import Amount
from localqa.store import schema
from localqa.store.arrays import unique_sorted
from localqa.store.graph import Graph
from localqa.store.instants import DateForm
from localqa.store.numeric_columns import NumericColumn
from localqa.store.schema import Role
from localqa.store.units import IDENTITY, Conversion

_DATE_SUFFIXES = {
    DateForm.LOCAL_TIME: "Z",
    DateForm.ZONED_TIME: "",
    DateForm.DAY: "T00:00:00Z",
    DateForm.MONTH: "-01T00:00:00Z",
    DateForm.YEAR: "-01-01T00:00:00Z",
}


class AmountWriter:
    def __init__(self, graph: Graph, terms: TermWriter) -> None:
        self._graph, self._terms = graph, terms
        self._statements = StatementWriter(graph, terms)

    def format_amount(self, amount: Amount, scope: Mapping[str, str], column: NumericColumn) -> list[str]:
        """`column` holds the facts that the query reads, and so tells which spellings and units to allow for."""
        subject, literal, value = scope[amount.subject], scope[amount.literal], scope[amount.value]
        derivation, unit_text = self._graph.profile.derivations.get(amount.predicate), ""
        if derivation and derivation.units:
            pattern, unit_text = self._terms.derivations.format_quantity(subject, derivation, literal)
        else:
            pattern = self._terms.format_triple(subject, (amount.predicate,), literal)
        lines = [pattern]
        if column.invalid_count or not len(column.literals):
            lines.append(self._format_validity_filter(amount, literal, column))
        if amount.is_current:
            lines += self._statements.format_current_filter(subject, amount.predicate, literal)
        if amount.is_date:
            expression = self._format_instant(literal, column.date_forms)
        else:
            unit_lines, expression = self._format_quantity(amount, subject, literal, column, unit_text)
            lines += unit_lines
        return [*lines, f"BIND({expression} AS {value})", f"FILTER(BOUND({value}))"]

    def _format_validity_filter(self, amount: Amount, literal: str, column: NumericColumn) -> str:
        iris = {self._graph.get_datatype(node) or "" for node in unique_sorted(column.literals).tolist()}
        datatypes = sorted(iris - {""})
        test = f"DATATYPE({literal}) IN ({', '.join(map(self._terms.format_iri, datatypes))})"
        if any(iri.startswith(schema.XSD) for iri in datatypes) and not amount.is_date:
            test = f"(isNumeric({literal}) || {test})"
        if not amount.is_date:
            test += f' && !REGEX(STR({literal}), "NaN|INF", "i")'
        if "" in iris:
            pattern = "^[0-9]{4}-[0-9]{2}-[0-9]{2}$" if amount.is_date else "^-?(0|[1-9][0-9]*)([.][0-9]+)?$"
            is_string = f"DATATYPE({literal}) = {self._terms.format_datatype('string')}"
            test += f' || {is_string} && REGEX({literal}, "{pattern}")'
        return f"FILTER({test})"

    def _format_instant(self, literal: str, forms: DateForm) -> str:
        text, cast = f"STR({literal})", self._terms.format_datatype("dateTime")
        if DateForm.ZONED_DATE in forms:
            text = f'REPLACE({text}, "^([^T]*)(Z|[+-][0-9]{{2}}:[0-9]{{2}})$", "$1")'
        for _ in range(2 if DateForm.UNPADDED in forms else 0):
            text = f'REPLACE({text}, "-([0-9])(-|$)", "-0$1$2")'
        options = [
            f'{cast}(CONCAT({text}, "{suffix}"))' if suffix else f"{cast}({text})"
            for form, suffix in _DATE_SUFFIXES.items()
            if form in forms
        ]
        return options[0] if len(options) == 1 else f"COALESCE({', '.join(options)})"

    def _format_quantity(
        self, amount: Amount, subject: str, literal: str, column: NumericColumn, unit_text: str
    ) -> tuple[list[str], str]:
        """`unit_text` is the expression for the unit of a value node, or empty if the relation has none."""
        terms, conversions = self._terms, column.get_conversions(self._graph, amount.unit)
        number = f"{terms.format_datatype('double')}(STR({literal}))"
        default = conversions.get("", next(iter(conversions.values())))
        expression = _format_conversion(number, default)
        if all(conversion == default for conversion in conversions.values()):
            return [], expression
        relation_id, lines, unit = self._graph.parse_relations((amount.predicate,))[0], [], f"DATATYPE({literal})"
        if self._graph.get_property(relation_id).claims:
            statement, node, variable = (terms.create_variable(name) for name in ("statement", "quantity", "unit"))
            patterns = [
                *self._statements.format_statement(subject, relation_id, literal, statement),
                self._statements.format_role(statement, relation_id, Role.VALUE_NODE, node),
                # As a further pattern, the planner would read the unit of every quantity.
                f"OPTIONAL {{ {node} {terms.format_iri(schema.UNIT)} {variable} }}",
            ]
            lines, unit = format_block("OPTIONAL {", patterns), f"COALESCE({variable}, 0)"
        for iri, conversion in conversions.items():
            if conversion != default:
                test = (
                    f"{unit_text} = {format_string(iri)}" if unit_text else f"sameTerm({unit}, {terms.format_iri(iri)})"
                )
                expression = f"IF({test}, {_format_conversion(number, conversion)}, {expression})"
        return lines, expression


def _format_conversion(number: str, conversion: Conversion | None) -> str:
    if conversion is None:
        return "1/0"  # leaves the value unbound
    scaled = number if conversion.factor == IDENTITY.factor else f"{number} * {format_number(conversion.factor)}"
    return f"{scaled} + {format_number(conversion.offset)}" if conversion.offset else scaled

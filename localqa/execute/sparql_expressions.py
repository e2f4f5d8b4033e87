"""SPARQL for expressions, and for the names that text tests and sorting read."""

from collections.abc import Mapping
from typing import assert_never

from localqa.execute.sparql_derivations import format_union
from localqa.execute.sparql_statements import StatementWriter
from localqa.execute.sparql_terms import TermWriter, format_number, format_string
from localqa.logical_form import expressions as e
from localqa.logical_form.expressions import Function
from localqa.store import schema
from localqa.store.graph import Graph
from localqa.store.instants import format_day
from localqa.store.profile import DERIVED

_TEMPLATES = {
    **{function: f"({{}} {function} {{}})" for function in (*e.COMPARISONS, *map(Function, "+-*"))},
    Function.AND: "({} && {})",
    Function.OR: "({} || {})",
    Function.NOT: "!{}",
    Function.IF: "IF({}, {}, {})",
    Function.DIVIDE: "IF({1} = 0, 1/0, {0} / {1})",  # a double divided by zero would be infinite
    Function.ABS: "ABS({})",
    Function.FLOOR: "FLOOR({})",
    Function.YEAR: "YEAR({})",
    Function.MONTH: "MONTH({})",
    Function.DAY: "DAY({})",
    Function.SAME: "sameTerm({}, {})",
}
_TEXT_FUNCTIONS = {Function.STARTS_WITH: "STRSTARTS", Function.ENDS_WITH: "STRENDS", Function.CONTAINS: "CONTAINS"}


class ExpressionWriter:
    def __init__(self, graph: Graph, terms: TermWriter) -> None:
        self._graph, self._terms = graph, terms
        self._statements = StatementWriter(graph, terms)

    def format_expression(self, expression: e.Expression, scope: Mapping[str, str]) -> str:
        match expression:
            case e.Variable():
                return scope[expression.name]
            case e.Number():
                return format_number(expression.value)
            case e.Instant(year, month, day):
                return f'"{format_day(year, month, day)}T00:00:00Z"^^{self._terms.format_datatype("dateTime")}'
            case e.String():
                return format_string(expression.value.lower())
            case e.Constant():
                return self._terms.format_term(expression.term)
            case e.Call(Function.AGE | Function.DAYS):
                return self.format_expression(e.expand_date_function(expression), scope)
            case e.Call(function):
                arguments = [self.format_expression(argument, scope) for argument in expression.arguments]
                if function == Function.DURING:
                    return self._statements.format_during(*arguments)
                if function in _TEXT_FUNCTIONS:
                    return self._format_text_test(_TEXT_FUNCTIONS[function], *arguments)
                return _TEMPLATES[function].format(*arguments)
            case _:
                assert_never(expression)

    def _format_label(self, node: str, label: str) -> str:
        """Patterns that bind `label` to the English label of `node`."""
        iris = (entry.iri for entry in self._graph.properties if not entry.iri.startswith(DERIVED))
        pattern = self._terms.format_triple(node, (*schema.LABELS[:2], *filter(schema.is_label_predicate, iris)), label)
        pattern = format_union([pattern, *self._terms.derivations.format_labels(node, label)])
        return f'{pattern} FILTER(LANG({label}) IN ("", "mul") || LANGMATCHES(LANG({label}), "en"))'

    def _format_text_test(self, function: str, node: str, text: str) -> str:
        label = self._terms.create_variable("label")
        pattern = self._format_label(node, label)
        # As a join, the planner would read every label.
        test = f"EXISTS {{ {pattern} FILTER({function}(LCASE(STR({label})), {text})) }}"
        if local_name := self._format_local_name(node):
            test += f" || {function}(LCASE({local_name}), {text}) && NOT EXISTS {{ {pattern} }}"
        return f"IF(isLiteral({node}), {function}(LCASE(STR({node})), {text}), {test})"

    def format_sort_text(self, node: str) -> tuple[list[str], str]:
        """The patterns that find the label of `node`, and the expression that it sorts by."""
        subject, label = self._terms.create_variable("node"), self._terms.create_variable("label")
        # An unbound subject would match every label.
        lines = [f"BIND(COALESCE({node}, 0) AS {subject})", f"OPTIONAL {{ {self._format_label(subject, label)} }}"]
        local_name = self._format_local_name(node)
        fallback = f"IF(isIRI({node}), {local_name}, {node})" if local_name else node
        return lines, f"LCASE(STR(COALESCE({label}, {fallback})))"

    def _format_local_name(self, node: str) -> str | None:
        """The name that the index gives an IRI without a label. None for Wikidata, whose IRIs are numbers."""
        if any(entry.iri.startswith(schema.WDT) for entry in self._graph.properties):
            return None
        name = f'REPLACE(STR({node}), "^.*[/#:]", "")'
        return f'IF(CONTAINS({name}, "_"), REPLACE({name}, "_", " "), REPLACE({name}, "([a-z])([A-Z])", "$1 $2"))'

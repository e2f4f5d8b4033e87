"""Literal nodes as labelled terms. A label depends on the literal's relation and on its Wikibase value node."""

import re
from functools import lru_cache

from localqa.explain.dates import format_date, get_precision_name, infer_precision
from localqa.explain.values import format_coordinates, format_stored_number
from localqa.result import Term
from localqa.store import schema
from localqa.store.graph import Graph
from localqa.store.schema import Kind
from localqa.store.vocabulary import Unit, load_units

# Digit grouping would alter an identifier, so an integer is grouped only where its relation is known to be a quantity.
_QUANTITY_NAME = re.compile(
    r"\b(number of|num|count|total|amount|quantity|population|inhabitant|resident|employee|staff|member|student|visitor"
    r"|attendance|capacity|seat|vote|area|elevation|altitude|height|length|width|depth|distance|diameter|radius|size"
    r"|volume|weight|mass|density|speed|duration|runtime|mileage|salary|salarie|wage|pay|income|revenue|profit|sale"
    r"|price|cost|fee|budget|balance|gross|worth|asset|gdp|box office)s?\b"
)
_IDENTIFIER_NAME = re.compile(r"\b(years?|ids?|identifier|code|key)\b|\b(number|no|num)$")
_DBPEDIA_PREFIXES = schema.VOCABULARIES["dbpedia"]


class LiteralFormatter:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._has_wikibase = any(entry.iri.startswith(schema.WDT) for entry in graph.properties)
        self._has_dbpedia = any(entry.iri.startswith(_DBPEDIA_PREFIXES) for entry in graph.properties)
        self._is_quantity = lru_cache(4096)(self._is_quantity_relation)

    def build_term(
        self, node: int, relation_id: int | None = None, value_node: int | None = None, unit: Unit | None = None
    ) -> Term:
        """Build the term of `node` as an object of `relation_id`. `unit` applies if the literal has none itself."""
        graph = self._graph
        value, kind, datatype = graph.get_value(node), graph.get_kind(node), graph.get_datatype(node)
        suffix = graph.terms[node].rpartition('"')[2]
        language, precision, unit_symbol = suffix[1:] if suffix.startswith("@") else None, None, None
        if kind == Kind.DATE:
            label, precision = self._format_date(value, datatype, relation_id, value_node)
        elif kind == Kind.NUMBER and (datatype or unit):
            label, unit_symbol = self._format_number(value, datatype or "", relation_id, value_node, unit)
        else:
            label = format_coordinates(value) or value
        return Term(value, label, "literal", datatype, language, precision, unit_symbol)

    def _format_date(
        self, value: str, datatype: str | None, relation_id: int | None, value_node: int | None
    ) -> tuple[str, str | None]:
        """Return the label and the name of the precision."""
        if relation_id is None:
            is_wikibase = self._has_wikibase and datatype == schema.XSD + "dateTime"
            is_dbpedia = self._has_dbpedia and not is_wikibase
        else:
            predicate = self._graph.get_property(relation_id).iri
            is_wikibase, is_dbpedia = predicate.startswith(schema.WDT), predicate.startswith(_DBPEDIA_PREFIXES)
        stated_precision = self._get_metadata(value_node, schema.PRECISION)
        precision = int(stated_precision) if stated_precision.isdecimal() else infer_precision(value, is_wikibase)
        is_julian = self._get_metadata(value_node, schema.CALENDAR) == schema.JULIAN
        label = format_date(value, precision, is_julian, year_zero=not is_dbpedia)
        return label, None if precision is None else get_precision_name(precision)

    def _format_number(
        self, value: str, datatype: str, relation_id: int | None, value_node: int | None, unit: Unit | None
    ) -> tuple[str, str | None]:
        """Return the label and the symbol of the unit."""
        unit_iri = self._get_metadata(value_node, schema.UNIT) or datatype
        unit = load_units().get(unit_iri, unit)
        group_digits = "." in value if relation_id is None else self._is_quantity(relation_id)
        if not unit and unit_iri.startswith(schema.WD) and (unit_node := self._graph.find_node(unit_iri)) is not None:
            unit_name = self._graph.labels[unit_node]
            if unit_name not in ("", "1"):
                return f"{format_stored_number(value)} {unit_name}", unit_name
        return format_stored_number(value, unit, group_digits), unit.symbol if unit else None

    def _is_quantity_relation(self, relation_id: int) -> bool:
        """Wikibase stores identifiers as strings, so its numbers are quantities unless they are years or codes."""
        entry = self._graph.get_property(relation_id)
        name = entry.names[0].lower().replace("_", " ")
        is_quantity = entry.iri.startswith(schema.WDT) or _QUANTITY_NAME.search(name) is not None
        return is_quantity and not _IDENTIFIER_NAME.search(name)

    def _get_metadata(self, value_node: int | None, predicate: str) -> str:
        nodes = [] if value_node is None else self._graph.get_metadata(value_node, predicate)[:1].tolist()
        return "".join(map(self._graph.get_value, nodes))

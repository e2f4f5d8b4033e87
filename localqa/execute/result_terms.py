"""Terms of a result, in the same form whether Oxigraph or the index produced them."""

import numpy as np
import pyoxigraph as ox

from localqa.logical_form.units import ValueType
from localqa.result import Term
from localqa.store import schema
from localqa.store.instants import format_instant


def make_computed_term(value: float, value_type: ValueType) -> Term:
    if value_type.is_date:
        return Term(format_instant(value), "", "literal", schema.XSD + "dateTime")
    datatype = "integer" if value_type.function in ("count", "year", "age") else "double"
    return Term(np.format_float_positional(value, trim="-"), "", "literal", schema.XSD + datatype)


def convert_term(term: ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple) -> Term:
    if isinstance(term, ox.Literal):
        is_plain = term.language or term.datatype.value == schema.XSD + "string"
        return Term(term.value, "", "literal", None if is_plain else term.datatype.value, term.language)
    return Term(str(term) if isinstance(term, ox.Triple) else term.value, "")


def normalize_value(value: str, datatype: str | None) -> str:
    """A comparison key, since Oxigraph canonicalizes the lexical forms of numbers, booleans and dates."""
    if not datatype or not datatype.startswith(schema.XSD):
        return value
    if datatype.endswith("boolean"):
        return {"1": "true", "0": "false"}.get(value, value)
    if value.lstrip("+-").isdecimal() and len(value) > 15:
        return value.lstrip("+")  # too long for a float to tell apart
    try:
        return f"{float(value):.6e}" if datatype.endswith("float") else repr(float(value))
    except ValueError:
        return value.replace("+00:00", "Z").replace(".000Z", "Z")

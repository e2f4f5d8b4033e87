"""Version 1 stored a correction as a hash of the reading's English wording. This recomputes that hash from a plan."""

import json
import re
import zlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from localqa.logical_form import builders as b
from localqa.logical_form import expressions as e
from localqa.logical_form import plans as p
from localqa.store.arrays import Array
from localqa.store.graph import Graph
from localqa.store.relation_ids import get_property_index, get_role, is_direct, is_inverse, is_statement_entry
from localqa.store.schema import DBO, Role
from localqa.store.vocabulary import Unit

_SIGNS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least", "=": "equal to"}
_DATE_SIGNS = {"<": "before", "<=": "up to", ">": "after", ">=": "from", "=": "in the year of"}
_UNIT_SUFFIX = re.compile(r" \(.{1,2}\)$")
_PREPOSITIONS = (" of", " by", " in", " at", " to", " with", " after", " through")


class _HashInput(NamedTuple):
    """`keys` are the terms and predicates that were hashed after the text, in pre-order."""

    text: str
    keys: tuple[str, ...] = ()


def _is_named_filter(plan: p.Query) -> bool:
    """Version 1 left the exclusion of the topic out of its wording, but no other filter."""
    return (
        isinstance(plan, p.Filter) and isinstance(plan.condition, e.Call) and plan.condition.function != e.Function.NOT
    )


class Version1Hasher:
    def __init__(
        self, graph: Graph, get_nodes: Callable[[p.Plan], Array], format_quantity: Callable[[float, Unit | None], str]
    ) -> None:
        self._graph, self._get_nodes, self._format_quantity = graph, get_nodes, format_quantity

    def compute_id(self, query: p.Query) -> str | None:
        """None for a plan that version 1 could not express."""
        try:
            hash_input = self._format_plan(query)
        except LookupError:
            return None
        return f"{zlib.crc32(' '.join((hash_input.text, *hash_input.keys)).encode()):08x}"

    def _fill_template(self, template: str, *parts: p.Plan | str, key_order: tuple[p.Plan, ...] = ()) -> _HashInput:
        inputs = [_HashInput(part) if isinstance(part, str) else self._format_plan(part) for part in parts]
        keyed = map(self._format_plan, key_order) if key_order else inputs
        return _HashInput(
            template.format(*(entry.text for entry in inputs)), tuple(key for entry in keyed for key in entry.keys)
        )

    def _get_label(self, predicate: str) -> str:
        relation_id = self._graph.parse_relations((predicate,))[0]
        return self._stored_labels[get_property_index(relation_id)].removeprefix("has ")

    @cached_property
    def _stored_labels(self) -> list[str]:
        """Version 1 removed fewer unit suffixes than `Graph` does: that of "height (μ)", but not "density (/sqkm)"."""
        index = json.loads((self._graph.directory / "index.json").read_bytes())
        labels = ((entry["iri"], entry["names"][0]) for entry in index["properties"])
        return [_UNIT_SUFFIX.sub("", label) if iri.startswith(DBO) else label for iri, label in labels]

    def _get_class_name(self, scan: p.ClassScan) -> str:
        return self._graph.get_name(self._graph.find_node(scan.class_iri) or 0)

    def _format_plan(self, plan: p.Query) -> _HashInput:
        if (hop := b.match_hop(plan)) and not _is_named_filter(plan):
            return self._format_hop(hop)
        if scan := b.match_subject_scan(plan):
            return _HashInput(f"everything with a {self._get_label(scan.predicates[0])}")
        match plan:
            case p.Values(_, terms, word):
                names = " or ".join(map(self._graph.get_name, self._get_nodes(plan)[:4].tolist()))
                text = (
                    f"things with “{word}” in their name"
                    if word
                    else f"the {len(terms):,} given things"
                    if len(terms) > 4
                    else names
                )
                return _HashInput(text, terms[:20])
            case p.ClassScan():
                return _HashInput(f"every {self._get_class_name(plan)}")
            case p.Join(left, p.ClassScan() as scan_right):
                return self._fill_template("{}, of the class {}", left, self._get_class_name(scan_right))
            case p.Join(left, right) | p.AntiJoin(left, right) if scan := b.match_subject_scan(right):
                label = self._get_label(scan.predicates[0])
                if isinstance(plan, p.Join):
                    return self._fill_template("{}, with any {}", left, label)
                is_end = scan.predicates[0].endswith("qualifier/P582")
                return self._fill_template("{}, with no {} recorded", left, "end" if is_end else label)
            case p.Join(left, right):
                return self._fill_template("{}, and also {}", left, right)
            case p.AntiJoin(left, right):
                return self._fill_template("{}, but not recorded as {}", left, right)
            case p.Union(left, right):
                return self._fill_template("{}, or {}", left, right)
            case p.Ask(p.Join(left, p.Values() as right)):
                return self._fill_template("whether {} is {}", right, left, key_order=(left, right))
            case p.Ask(p.Join(p.Values() as left, right)) if not isinstance(right, p.ClassScan):
                return self._fill_template("whether {} is {}", left, right)
            case p.Ask(source):
                return self._fill_template("whether there is: {}", source)
            case p.Filter(source, e.Call(function, (_, e.String(text)))):
                return self._fill_template("{}, whose name {} “{}”", source, function, text)
            case p.Filter(source, e.Call(e.Function.DURING, (_, e.Instant() as start, e.Instant() as end))):
                years = (("from", start.year), ("before", end.year + ((end.month, end.day) != (1, 1))))
                return self._fill_template(
                    "{}, {}", source, " and ".join(f"{word} {year}" for word, year in years if 0 < abs(year) < 1e9)
                )
            case p.Project(source):
                return self._format_operator(source)
        raise LookupError(plan)

    def _format_hop(self, hop: b.Hop) -> _HashInput:
        relation_ids, source = self._graph.parse_relations(hop.triple.predicates), self._format_plan(hop.source)
        first, text = relation_ids[0], source.text
        predicates = (name for name in hop.triple.predicates if name.startswith("^") == is_inverse(first))
        label = " or ".join(dict.fromkeys(map(self._get_label, predicates)))
        inner = f"({text})" if "," in text and not isinstance(hop.source, p.Values) else text
        if hop.triple.repeat:
            text = f"what lies in {text}" if is_inverse(first) else f"the places that hold {text}"
        elif not is_direct(first) and get_role(first) != Role.QUALIFIER and not is_statement_entry(first):
            pass
        elif label.endswith(_PREPOSITIONS):
            is_verb = (label.split()[0].endswith("s") and not label.endswith(" of")) or label.startswith("is ")
            verb = label if is_verb else f"is {label}"
            text = f"what {verb} {inner}" if is_inverse(first) else f"what {inner} {verb}"
        else:
            text = f"what has the {label} {inner}" if is_inverse(first) else f"the {label} of {inner}"
        keys = (f"{self._graph.get_predicate(entry)}{is_inverse(entry):d}" for entry in relation_ids)
        return _HashInput(text, (*keys, *source.keys))

    def _format_operator(self, plan: p.Plan) -> _HashInput:
        match plan:
            case p.Join(source, p.Description()):
                return self._fill_template("the description of {}", source)
            case p.Group(p.Join(source, p.Amount() as amount), (), (aggregate,)):
                function = "average" if aggregate.function == "average" else "total"
                return self._fill_template("the {} {} of {}", function, self._get_label(amount.predicate), source)
            case p.Group(source, ()):
                return self._fill_template("the count of {}", source)
            case p.Slice(
                p.OrderBy(p.Group(p.Join(source, measure) | p.LeftJoin(source, measure)), (key,)), offset, limit
            ):
                is_date = isinstance(measure, p.Amount) and measure.is_date
                ends = (
                    ("earliest", "latest")
                    if is_date
                    else ("lowest", "highest")
                    if isinstance(measure, p.Amount)
                    else ("fewest", "most")
                )
                suffix = (
                    "th" if 10 < (offset + 1) % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get((offset + 1) % 10, "th")
                )
                rank = f"{offset + 1}{suffix} " * bool(offset) + f"{limit} " * (limit > 1)
                return self._fill_template(
                    "{}, with the {}{} {}", source, rank, ends[key.descending], self._get_measure_label(measure)
                )
            case p.Filter(p.Join(source, p.Amount() as amount), condition):
                return self._fill_template(
                    "{}, with {} {}", source, self._get_label(amount.predicate), self._format_bounds(amount, condition)
                )
            case p.Filter(
                p.Join(p.Join(source, p.Amount() as amount), p.Join(p.Project(other), _)), e.Call(_, (e.Call(sign), _))
            ):
                signs = _DATE_SIGNS if amount.is_date else _SIGNS
                return self._fill_template(
                    "{}, with {} {} that of {}", source, self._get_label(amount.predicate), signs[sign], other
                )
            case p.Filter(
                p.Group(p.Join(source, measure) | p.LeftJoin(source, measure)), e.Call(sign, (_, e.Number(count)))
            ):
                return self._fill_template(
                    "{}, with a number of {} {} {}",
                    source,
                    self._get_measure_label(measure),
                    _SIGNS[sign],
                    self._format_quantity(count, None),
                )
            case p.Filter(
                p.Join(
                    p.Group(p.Join(source, measure) | p.LeftJoin(source, measure)), p.Project(p.Group(p.Join(other, _)))
                ),
                e.Call(sign),
            ):
                return self._fill_template(
                    "{}, with a number of {} {} that of {}",
                    source,
                    self._get_measure_label(measure),
                    _SIGNS[sign],
                    other,
                )
        raise LookupError(plan)

    def _get_measure_label(self, measure: p.Plan) -> str:
        measure = measure.left if isinstance(measure, p.Join) else measure
        if not isinstance(measure, p.Amount | p.Triple):
            raise LookupError(measure)
        return self._get_label(measure.predicate if isinstance(measure, p.Amount) else measure.predicates[0])

    def _format_bounds(self, amount: p.Amount, condition: e.Expression) -> str:
        match condition:
            case e.Call(e.Function.AND, operands):
                return " and ".join(self._format_bounds(amount, operand) for operand in operands)
            case e.Call(sign, (_, e.Instant(year, month, day))):
                return f"{_DATE_SIGNS[sign]} " + re.sub("-01-01$", "", f"{year:04d}-{month:02d}-{day:02d}")
            case e.Call(sign, (_, e.Number(value))):
                # Only a unit that the dump states was shown.
                unit = self._graph.find_unit(amount.unit) if "://" in amount.unit else None
                return f"{_SIGNS[sign]} {self._format_quantity(value, unit)}"
        raise LookupError(condition)

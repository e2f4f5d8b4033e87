"""SPARQL for Wikibase statements: their rank, and the times at which they hold."""

from localqa.execute.sparql_terms import TermWriter, format_block
from localqa.store import schema
from localqa.store.graph import Graph
from localqa.store.relation_ids import is_direct, is_inverse, replace_role, to_forward
from localqa.store.schema import Role
from localqa.store.statements import TIME_QUALIFIERS, has_dated_values

_QUALIFIERS = [iri.replace(schema.WDT, schema.ROLE_PREFIXES[Role.QUALIFIER]) for iri in TIME_QUALIFIERS]


class StatementWriter:
    def __init__(self, graph: Graph, terms: TermWriter) -> None:
        self._graph, self._terms = graph, terms

    def format_during(self, statement: str, since: str, until: str) -> str:
        start, end, point = variables = [self._terms.create_variable(name) for name in ("start", "end", "time")]
        patterns = [
            f"OPTIONAL {{ {self._terms.format_triple(statement, (iri,), variable)} FILTER(isLiteral({variable})) }}"
            for iri, variable in zip(_QUALIFIERS, variables, strict=True)
        ]
        anchor = self._terms.format_triple(statement, tuple(_QUALIFIERS), self._terms.create_variable("any"))
        test = f"COALESCE({start}, {point}, {end}) < {until} && COALESCE({end}, {point}, {since}) >= {since}"
        # `isLiteral` has no value for an unbound statement, which would match every statement in EXISTS.
        return f"IF(isLiteral({statement}), false, EXISTS {{ {anchor} {' '.join(patterns)} FILTER({test}) }})"

    def format_rank_filter(self, statement: str) -> str:
        rank, deprecated = self._terms.format_iri(schema.RANK), self._terms.format_iri(schema.DEPRECATED)
        return f"FILTER NOT EXISTS {{ {statement} {rank} {deprecated} }}"

    def format_role(self, subject: str, relation_id: int, role: Role, target: str) -> str:
        predicates = self._graph.format_relations((replace_role(relation_id, role),))
        return self._terms.format_triple(subject, predicates, target)

    def format_statement(self, subject: str, relation_id: int, value: str, statement: str) -> list[str]:
        return [
            self.format_role(subject, relation_id, Role.CLAIM, statement),
            self.format_role(statement, relation_id, Role.VALUE, value),
            self.format_rank_filter(statement),
        ]

    def format_current_fact(self, source: str, predicate: str, target: str) -> list[str]:
        pattern = self._terms.format_triple(source, (predicate,), target)
        return [pattern, *self.format_current_filter(source, predicate, target)]

    def format_current_filter(self, source: str, predicate: str, target: str) -> list[str]:
        """Keep the fact from `source` to `target` only if it holds at present."""
        relation_ids = self._graph.parse_relations((predicate,))
        if not relation_ids or not is_direct(relation_ids[0]) or not self._graph.get_property(relation_ids[0]).claims:
            return []
        terms, relation_id = self._terms, to_forward(relation_ids[0])
        subject, value = (target, source) if is_inverse(relation_ids[0]) else (source, target)
        statement, end = terms.create_variable("statement"), terms.create_variable("end")
        stated = self.format_statement(subject, relation_id, value, statement)
        has_ended = f"{terms.format_triple(statement, (_QUALIFIERS[1],), end)} FILTER(COALESCE({end} <= NOW(), true))"
        lines = [
            *format_block("FILTER(NOT EXISTS {", stated),
            *format_block("|| EXISTS {", [*stated, f"FILTER NOT EXISTS {{ {has_ended} }}"], "})"),
        ]
        if not has_dated_values(self._graph, relation_id):
            return lines
        other, other_value, time, other_time = map(terms.create_variable, ("other", "value", "time", "time"))
        is_as_late = [
            *stated,
            terms.format_triple(statement, (_QUALIFIERS[2],), time),
            f"FILTER({time} >= {other_time})",
        ]
        later = [
            *self.format_statement(subject, relation_id, other_value, other),
            f"{terms.format_triple(other, (_QUALIFIERS[2],), other_time)} FILTER(isLiteral({other_time}))",
            f"FILTER EXISTS {{ {self.format_role(subject, relation_id, Role.DIRECT, other_value)} }}",
            *format_block("FILTER NOT EXISTS {", is_as_late),
        ]
        return lines + format_block("FILTER NOT EXISTS {", later)

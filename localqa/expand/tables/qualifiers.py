"""Columns that are qualifiers of the statements by which a subject was found: "the CEOs with their start dates"."""

from dataclasses import dataclass, replace

from localqa.expand.state import SearchState
from localqa.expand.statements import get_entry_relation, get_exit_relation
from localqa.expand.tables.assembly import Table
from localqa.expand.tables.attributes import NAMED_PROBABILITY, AttributeResolver
from localqa.expand.tables.fields import STATEMENT, Field
from localqa.expand.tables.phrases import IT, WORDS, Phrase
from localqa.expand.tables.relation_lookup import Supports, find_named_relation
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, follow, match_hop, project, rename_answer, select_variable
from localqa.logical_form.traversal import get_variables
from localqa.store import schema
from localqa.store.arrays import unique_sorted
from localqa.store.relation_ids import get_role, is_direct, is_inverse
from localqa.store.schema import Role
from localqa.store.statements import TIME_QUALIFIERS, find_qualifier

MAX_SAMPLE_SIZE = 2000


@dataclass(frozen=True)
class Statements:
    """`rows` binds `STATEMENT`, and `ANSWER` to the subject. `supports` are those of the qualifiers."""

    rows: p.Plan
    supports: Supports

    def find_field(self, resolver: AttributeResolver, phrase: Phrase) -> Field | None:
        graph = resolver.state.graph
        relation_id = (
            None
            if resolver.find_named(phrase) and not phrase.has_word("start", "end") and len(phrase.content) > 1
            else find_named_relation(graph, self.supports, phrase)
        )
        if relation_id is None and phrase.has_word("time"):
            other_symbols = set(phrase.content.symbols) - WORDS["time"] - {IT.symbol}
            if other_symbols & WORDS["start"] or other_symbols & WORDS["end"]:
                relation_id = find_qualifier(
                    graph, schema.START_TIME if other_symbols & WORDS["start"] else schema.END_TIME
                )
            elif other_symbols <= WORDS["event_verb"]:
                return self.find_time(resolver, phrase.mask)
        if relation_id is None or relation_id not in self.supports:
            return None
        return resolver.make_field(relation_id, phrase.mask, NAMED_PROBABILITY, STATEMENT)

    def attach(self, state: SearchState, table: Table) -> Table:
        """`table` with a row for each statement. If that would lose a subject, each qualifier is optional instead."""
        if not state.count_nodes(p.AntiJoin(table.rows, select_variable(self.rows))):
            return replace(table, rows=self.rows)

        def attach_field(field: Field) -> Field:
            if not field.pattern or STATEMENT not in get_variables(field.pattern):
                return field
            rows = p.Join(self.rows, field.pattern)
            return replace(field, pattern=project(rows, *(name for name in get_variables(rows) if name != STATEMENT)))

        sorts = tuple(sort._replace(field=attach_field(sort.field)) for sort in table.sorts)
        return replace(table, fields=tuple(map(attach_field, table.fields)), sorts=sorts)

    def find_time(self, resolver: AttributeResolver, mask: int = 0) -> Field | None:
        """The time qualifier that most of the statements have."""
        qualifiers = (find_qualifier(resolver.state.graph, iri) for iri in TIME_QUALIFIERS)
        present = [entry for entry in qualifiers if entry is not None and self.supports.get(entry, 0) >= 0.5]
        best = max(present, key=lambda entry: self.supports[entry], default=None)
        return None if best is None else resolver.make_field(best, mask, NAMED_PROBABILITY, STATEMENT)


def find_statements(state: SearchState, plan: p.Plan) -> Statements | None:
    """The statements behind the last hop of the set plan `plan`, if they have qualifiers."""
    if not state.graph.has_statements:
        return None
    if isinstance(plan, p.Join):
        inner = find_statements(state, plan.left)
        return inner and Statements(p.Join(inner.rows, plan.right), inner.supports)
    if isinstance(plan, p.ClassScan):
        # A position or an occupation is a class too.
        source = state.evaluator.make_values(state.evaluator.get_nodes(p.Values(ANSWER, (f"<{plan.class_iri}>",))))
        hop = match_hop(follow(source, tuple(p.INVERSE_PREFIX + predicate for predicate in plan.predicates)))
    else:
        hop = match_hop(plan)
    if not hop or hop.triple.repeat:
        return None
    for relation_id in filter(is_direct, state.graph.parse_relations(hop.triple.predicates)):
        statements = state.follow(hop.source, (get_entry_relation(relation_id),))
        if statements and (supports := _read_qualifier_supports(state, statements)):
            exit_triple = p.Triple(STATEMENT, (state.get_predicate(get_exit_relation(relation_id)),), ANSWER)
            return Statements(p.Join(rename_answer(statements, STATEMENT), exit_triple), supports)
    return None


def _read_qualifier_supports(state: SearchState, statements: p.Plan) -> Supports:
    nodes, edges = state.evaluator.get_nodes(statements)[:MAX_SAMPLE_SIZE], state.graph.edges
    relation_ids = edges.get_relation_ids(edges.get_lists(nodes, Role.QUALIFIER)[0])
    return {
        entry: float((relation_ids == entry).sum()) / len(nodes)
        for entry in unique_sorted(relation_ids).tolist()
        if get_role(entry) == Role.QUALIFIER and not is_inverse(entry)
    }

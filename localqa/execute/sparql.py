"""A plan as standard SPARQL 1.1, in the dump's own vocabulary and with no precomputed answers."""

from collections.abc import Mapping
from typing import assert_never

from localqa.execute.evaluator import Evaluator
from localqa.execute.optimizer import UNCHECKABLE, JoinMethod, Optimizer, is_intersection
from localqa.execute.sparql_amounts import AmountWriter
from localqa.execute.sparql_expressions import ExpressionWriter
from localqa.execute.sparql_statements import StatementWriter
from localqa.execute.sparql_terms import TermWriter, format_block
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, TARGET, match_hop
from localqa.logical_form.traversal import (
    find_computation,
    find_ordering,
    get_children,
    get_shared_variables,
    get_variables,
)
from localqa.store.relation_ids import invert_relation, is_statement_entry

type Scope = Mapping[str, str]  # the SPARQL term for each variable of a plan
_NO_VARIABLES = frozenset[str]()
_AGGREGATES = {
    "count": "COUNT(DISTINCT {})",
    "sum": "SUM({})",
    "average": "AVG({})",
    "min": "MIN({})",
    "max": "MAX({})",
}


class SparqlWriter:
    """Writes one query."""

    def __init__(self, evaluator: Evaluator, optimizer: Optimizer | None = None) -> None:
        self.terms = TermWriter(evaluator.graph.profile)
        self._evaluator, self._optimizer = evaluator, optimizer or Optimizer(evaluator)
        self._amounts = AmountWriter(evaluator.graph, self.terms)
        self._expressions = ExpressionWriter(evaluator.graph, self.terms)
        self._statements = StatementWriter(evaluator.graph, self.terms)

    def write_query(self, query: p.Query) -> str:
        """The result's columns are the variables of `query`, in order."""
        plan = query.source if isinstance(query, p.Ask) else query
        scope = self._create_scope(plan, {})
        if isinstance(query, p.Ask):
            return self.terms.format_query(format_block("ASK {", self.write_patterns(plan, scope)))
        selection, order = " ".join(scope.values()), ""
        while isinstance(plan, p.Project) and len(plan.columns) == len({variable for _, variable in plan.columns}):
            scope, plan = self._create_inner_scope(plan, scope), plan.source
        if isinstance(plan, p.Group) and selection == " ".join(scope.values()):
            return self.terms.format_query(self._write_group(plan, scope))
        lines = self.write_patterns(plan, scope)
        if not isinstance(plan, p.Project) and (ordering := find_ordering(plan)):
            label_lines, keys = self._write_sort_keys(ordering, scope)
            lines, order = lines + label_lines, " " + _format_order(ordering, keys)
        return self.terms.format_query(format_block(f"SELECT DISTINCT {selection} WHERE {{", lines, "}" + order))

    def _create_scope(self, plan: p.Plan, visible: Scope) -> dict[str, str]:
        """Terms for the variables of `plan`: those of `visible`, and new variables for the rest."""
        return {name: visible.get(name) or self.terms.create_variable(name) for name in get_variables(plan)}

    def _create_inner_scope(self, plan: p.Project, scope: Scope) -> dict[str, str]:
        visible = {variable: scope[name] for name, variable in reversed(plan.columns)}
        hop = match_hop(plan)
        if hop and isinstance(hop.source, p.Values) and len(hop.source.terms) == 1:
            visible[ANSWER] = self.terms.format_term(hop.source.terms[0])
        elif hop and TARGET in visible:
            visible[ANSWER] = self.terms.create_variable("node")
        return self._create_scope(plan.source, visible)

    def write_patterns(
        self, plan: p.Plan, scope: Scope, bound: frozenset[str] = _NO_VARIABLES, subjects: p.Plan | None = None
    ) -> list[str]:
        """Earlier patterns have bound the variables in `bound`.

        `subjects` is the plan whose rows `Evaluator.extend_rows` extends with `plan`. An `Amount` must read the same
        facts here as there, since they decide the unit of a number that has none.
        """
        match plan:
            case p.Values():
                return self._write_values(plan, scope[plan.variable], plan.variable in bound)
            case p.ClassScan():
                return self._write_class_scan(plan, scope[plan.variable], plan.variable in bound)
            case p.Triple():
                return self._write_triple(plan, scope[plan.subject], scope[plan.object])
            case p.Amount():
                return self._amounts.format_amount(plan, scope, self._optimizer.read_column(plan, subjects))
            case p.Description():
                text = scope[plan.text]
                language_filter = f'FILTER(LANG({text}) = "" || LANGMATCHES(LANG({text}), "en"))'
                return [self.terms.format_triple(scope[plan.subject], (plan.predicate,), text), language_filter]
            case p.Join():
                return self._write_join(plan, scope, bound, subjects)
            case p.LeftJoin():
                optional = self.write_patterns(plan.right, scope, frozenset(get_variables(plan.left)), plan.left)
                return self.write_patterns(plan.left, scope, bound) + format_block("OPTIONAL {", optional)
            case p.AntiJoin():
                return self.write_patterns(plan.left, scope, bound) + self._write_negation(plan, scope)
            case p.Union():
                left, right = (self.write_patterns(side, scope) for side in (plan.left, plan.right))
                return format_block("{", left) + format_block("UNION {", right)
            case p.Filter():
                condition = self._expressions.format_expression(plan.condition, scope)
                condition = condition if condition.startswith("(") else f"({condition})"
                return [*self.write_patterns(plan.source, scope, bound, subjects), f"FILTER{condition}"]
            case p.Extend():
                binding = (
                    f"BIND({self._expressions.format_expression(plan.expression, scope)} AS {scope[plan.variable]})"
                )
                return [*self.write_patterns(plan.source, scope, bound, subjects), binding]
            case p.Group():
                return _format_subquery(self._write_group(plan, scope))
            case p.OrderBy():
                return self.write_patterns(plan.source, scope, bound)
            case p.Slice():
                return self._write_slice(plan, scope)
            case p.Project():
                inner = self._create_inner_scope(plan, scope)
                inner_bound = frozenset(variable for name, variable in plan.columns if name in bound)
                copies = [f"BIND({inner[v]} AS {scope[name]})" for name, v in plan.columns if inner[v] != scope[name]]
                return self.write_patterns(plan.source, inner, inner_bound) + copies
            case _:
                assert_never(plan)

    def _write_values(self, plan: p.Values, variable: str, is_bound: bool) -> list[str]:
        terms = list(map(self.terms.format_term, plan.terms))
        if not variable.startswith("?"):
            return []  # its one term stands in the patterns
        if not is_bound:
            return [f"VALUES {variable} {{ {' '.join(terms)} }}"]
        if any(term.startswith('"') for term in terms):
            return [f"FILTER({' || '.join(f'sameTerm({variable}, {term})' for term in terms)})"]
        return [f"FILTER({variable} IN ({', '.join(terms)}))"]

    def _write_class_scan(self, plan: p.ClassScan, member: str, is_bound: bool) -> list[str]:
        terms, rdf_class = self.terms, self._evaluator.resolve_class(plan)
        root = terms.format_iri(plan.class_iri)
        if not rdf_class or len(rdf_class.closure) == 1:
            return [terms.format_triple(member, plan.predicates, root)]
        subclass = terms.create_variable("class")
        subclass_predicates = self._evaluator.graph.format_relations(self._evaluator.classes.subclass_relations)
        membership = terms.format_triple(member, plan.predicates, subclass)
        hierarchy = terms.format_triple(subclass, subclass_predicates, root, "*")
        if is_bound:
            return [membership, f"FILTER EXISTS {{ {hierarchy} }}"]
        # Among other patterns, the planner would climb the classes again for each of their facts.
        return _format_distinct([hierarchy, membership], member)

    def _write_triple(self, plan: p.Triple, subject: str, target: str) -> list[str]:
        terms, relation_ids = self.terms, self._evaluator.graph.parse_relations(plan.predicates)
        if plan.is_current and not plan.repeat:
            first, *others = (self._statements.format_current_fact(subject, name, target) for name in plan.predicates)
            unions = [line for branch in others for line in format_block("UNION {", branch)]
            return format_block("{", first) + unions if others else first
        lines = [terms.format_triple(subject, plan.predicates, target, plan.repeat)]
        if relation_ids and is_statement_entry(relation_ids[0]):
            lines.append(self._statements.format_rank_filter(target))
        elif relation_ids and plan.subject != ANSWER and is_statement_entry(invert_relation(relation_ids[0])):
            lines.append(self._statements.format_rank_filter(subject))
        return lines

    def _write_join(self, plan: p.Join, scope: Scope, bound: frozenset[str], subjects: p.Plan | None) -> list[str]:
        left, right = plan.left, plan.right
        if is_intersection(plan) and not bound:
            method = self._optimizer.choose_join_method(plan)
            if method == JoinMethod.LIST_BOTH:
                return self._write_distinct(left, scope) + self._write_distinct(right, scope)
            left, right = (right, left) if method == JoinMethod.CHECK_LEFT else (left, right)
        elif bound.isdisjoint(get_variables(left)) and not bound.isdisjoint(get_variables(right)):
            left, right = right, left
        if subjects is None or not get_shared_variables(subjects, plan):
            subjects, right_subjects = None, left
        else:
            right_subjects = p.Join(subjects, left)
        lines, now_bound = self.write_patterns(left, scope, bound, subjects), bound.union(get_variables(left))
        if self._optimizer.estimate_check_cost(right) == UNCHECKABLE:
            return lines + self._write_distinct(right, scope, right_subjects)
        patterns = self.write_patterns(right, scope, now_bound, right_subjects)
        if not bound and now_bound.issuperset(get_variables(right)) and not isinstance(right, p.Values):
            # As a join, the planner might start from the larger side.
            return lines + format_block("FILTER EXISTS {", patterns)
        hop, added = match_hop(left), [name for name in get_variables(right) if name not in now_bound]
        if not bound and added and hop and hop.triple.repeat and len(hop.triple.predicates) > 1:
            # The planner overrates a choice of paths, and would walk it for every fact of the next step.
            optional = [*format_block("OPTIONAL {", patterns), f"FILTER(BOUND({scope[added[0]]}))"]
            return format_block("{", lines + optional)
        return lines + patterns

    def _write_distinct(self, plan: p.Plan, scope: Scope, subjects: p.Plan | None = None) -> list[str]:
        """A subquery, which is evaluated once."""
        lines = self.write_patterns(plan, scope, subjects=subjects)
        is_subquery = lines[0].startswith("{ SELECT") and isinstance(plan, p.ClassScan | p.Group)
        return lines if is_subquery else _format_distinct(lines, " ".join(scope[name] for name in get_variables(plan)))

    def _write_negation(self, plan: p.AntiJoin, scope: Scope) -> list[str]:
        shared = {name: scope[name] for name in get_variables(plan.left)}
        inner = self._create_scope(plan.right, shared)
        if self._optimizer.estimate_check_cost(plan.right) == UNCHECKABLE:
            return format_block("MINUS {", self.write_patterns(plan.right, inner, subjects=plan.left))
        return format_block("FILTER NOT EXISTS {", self.write_patterns(plan.right, inner, frozenset(shared), plan.left))

    def _write_group(self, plan: p.Group, scope: Scope, modifiers: str = "") -> list[str]:
        keys = {name: scope[name] for name in plan.keys}
        inner = self._create_scope(plan.source, keys)
        operands = [entry for entry in plan.aggregates if entry.function != p.AggregateFunction.COUNT]
        # A row that is matched twice must not be added twice.
        needs_distinct = any(entry.function in ("sum", "average") for entry in operands)
        lines = self._write_distinct(plan.source, inner) if needs_distinct else self.write_patterns(plan.source, inner)
        arguments = (entry.argument for entry in operands if _is_optional(plan.source, entry.argument))
        lines += [f"FILTER(BOUND({inner[name]}))" for name in arguments]
        selection = [
            f"({_AGGREGATES[entry.function].format(inner[entry.argument])} AS {scope[entry.variable]})"
            for entry in plan.aggregates
        ]
        closing = f"}} GROUP BY {' '.join(keys.values())}" if keys else "}" + " HAVING(COUNT(*) > 0)" * bool(operands)
        return format_block(f"SELECT {' '.join([*keys.values(), *selection])} WHERE {{", lines, closing + modifiers)

    def _write_sort_keys(self, ordering: p.OrderBy, scope: Scope) -> tuple[list[str], list[str]]:
        """Patterns for the labels that nodes sort by, and an expression for each key."""
        lines, keys = [], []
        for key in ordering.keys:
            term = scope[key.variable]
            if find_computation(ordering.source, key.variable) is None:
                label_lines, term = self._expressions.format_sort_text(term)
                lines += label_lines
            keys.append(term)
        return lines, keys

    def _write_slice(self, plan: p.Slice, scope: Scope) -> list[str]:
        if not self._optimizer.has_ties(plan):
            return self._write_window(plan, scope)
        window_scope = self._create_scope(plan, {})
        (window_labels, window_keys), (labels, keys) = (
            self._write_sort_keys(plan.source, names) for names in (window_scope, scope)
        )
        is_tied = " && ".join(f"{key} = {window_key}" for key, window_key in zip(keys, window_keys, strict=True))
        rows = self._write_distinct(plan.source.source, scope)
        return [*self._write_window(plan, window_scope), *window_labels, *rows, *labels, f"FILTER({is_tied})"]

    def _write_window(self, plan: p.Slice, scope: Scope) -> list[str]:
        source, (label_lines, keys) = plan.source.source, self._write_sort_keys(plan.source, scope)
        offset = f" OFFSET {plan.offset}" if plan.offset else ""
        modifiers = f" {_format_order(plan.source, keys)} LIMIT {plan.limit}{offset}"
        if isinstance(source, p.Group) and not label_lines:
            return _format_subquery(self._write_group(source, scope, modifiers))
        selection = " ".join(scope[name] for name in get_variables(source))
        lines = self.write_patterns(source, scope) + label_lines
        return _format_subquery(format_block(f"SELECT DISTINCT {selection} WHERE {{", lines, "}" + modifiers))


def _is_optional(plan: p.Plan, variable: str) -> bool:
    """Whether `variable` may be unbound in a row of `plan`."""
    if isinstance(plan, p.Project):
        return _is_optional(plan.source, dict(plan.columns)[variable])
    sources = [child for child in get_children(plan) if variable in get_variables(child)]
    if isinstance(plan, p.LeftJoin) and variable not in get_variables(plan.left):
        return True
    return _is_optional(sources[0], variable) if sources else isinstance(plan, p.Extend)


def _format_order(ordering: p.OrderBy, terms: list[str]) -> str:
    keys = []
    for key, term in zip(ordering.keys, terms, strict=True):
        if _is_optional(ordering.source, key.variable):  # SPARQL sorts an unbound value first
            keys.append(f"ASC(!COALESCE(isLiteral({term}), false))")
        keys.append(f"{'DESC' if key.descending else 'ASC'}({term})")
    return "ORDER BY " + " ".join(keys)


def _format_subquery(lines: list[str]) -> list[str]:
    return [f"{{ {lines[0]} }}"] if len(lines) == 1 else [f"{{ {lines[0]}", *lines[1:-1], f"{lines[-1]} }}"]


def _format_distinct(lines: list[str], selection: str) -> list[str]:
    return _format_subquery(format_block(f"SELECT DISTINCT {selection} WHERE {{", lines))

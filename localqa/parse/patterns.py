"""Turn resolved columns and conditions into graph patterns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce

from localqa.logical_form import plans as p
from localqa.logical_form.builders import rename_answer
from localqa.logical_form.expressions import Expression, Number, String, call, combine, list_variables
from localqa.logical_form.traversal import get_variables
from localqa.parse.joins import list_prefixes
from localqa.parse.linking import LinkedTokens
from localqa.parse.operands import convert_quantity, find_value_link, get_quantity, get_text, to_instant
from localqa.parse.schema import Item, ItemKind, Schema
from localqa.parse.schema_reader import TRUE_WORDS
from localqa.parse.sketch import Column, Condition, Keyword, Operand, Path, Sketch, SketchError
from localqa.parse.values import ValueLink
from localqa.store.graph import Graph

_TEXT_TESTS = {
    Keyword.CONTAINS: "contains",
    Keyword.LACKS: "contains",
    Keyword.STARTS: "starts with",
    Keyword.ENDS: "ends with",
}
_EQUALITIES = (Keyword.EQUAL, Keyword.NOT_EQUAL)


@dataclass
class ExpansionContext:
    """What a sketch and its subqueries share. Expansion records the operands and paths that it uses."""

    graph: Graph
    schema: Schema
    linked: LinkedTokens
    operand_masks: list[int] = field(default_factory=list)
    value_links: list[ValueLink] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    compared_tokens: list[tuple[Item, int]] = field(default_factory=list)

    def get_number(self, operand: Operand) -> float:
        quantity = get_quantity(self.linked, operand)
        self.operand_masks.append(quantity.mask)
        return quantity.value


@dataclass
class Pattern:
    """The join of `atoms`, filtered by `tests`, without the rows that match any of `exclusions`."""

    atoms: list[p.Plan] = field(default_factory=list)
    tests: list[Expression] = field(default_factory=list)
    exclusions: list[p.Plan] = field(default_factory=list)

    def build_plan(self, source: p.Plan | None = None) -> p.Plan:
        """Join the atoms to `source`, or outwards from the most selective. Each test runs as early as it can."""
        atoms, tests, plan = list(dict.fromkeys(self.atoms)), list(self.tests), source
        tested_variables = {name for test in tests for name in list_variables(test)}
        while atoms or (tests and plan):
            bound = set(get_variables(plan)) if plan else set()
            if plan and (ready := [test for test in tests if bound.issuperset(list_variables(test))]):
                plan, tests = p.Filter(plan, combine("and", ready)), [test for test in tests if test not in ready]
                continue
            if not atoms:
                raise SketchError("a test has an unbound variable")
            atoms.remove(atom := min(atoms, key=lambda atom: _rank_atom(atom, bound, tested_variables)))
            plan = p.Join(plan, atom) if plan else atom
        if not plan:
            raise SketchError("the pattern is empty")
        for exclusion in self.exclusions:
            plan = p.AntiJoin(plan, exclusion)
        return plan


def _rank_atom(atom: p.Plan, bound: set[str], tested_variables: set[str]) -> tuple[bool, ...]:
    variables = set(get_variables(atom))
    is_scalar = isinstance(atom, p.Project) and variables <= tested_variables
    is_scan = isinstance(atom, p.ClassScan)
    return (
        bool(bound) and bound.isdisjoint(variables),
        not variables <= bound,
        is_scalar,
        not isinstance(atom, p.Values),
        not is_scan,
        tested_variables.isdisjoint(variables),
    )


class PatternBuilder:
    """Names the variables of one sketch. Columns with the same path and item share their variables."""

    def __init__(
        self, context: ExpansionContext, root: Item, expand_subquery: Callable[[Sketch, bool], p.Plan]
    ) -> None:
        self._context, self._root, self._expand_subquery = context, root, expand_subquery
        self._numbers: dict[object, int] = {}

    def get_variable(self, prefix: str, key: object) -> str:
        return f"{prefix}{self._numbers.setdefault(key, len(self._numbers) + 1)}"

    def get_subject(self, path: Path) -> str:
        return self.get_variable("node", path)

    def get_term(self, column: Column) -> str:
        """The variable that shows `column`: its aggregate, an entity or a literal."""
        if column.aggregate:
            return self.get_variable(column.aggregate, column)
        return self.get_subject(column.path) if column.item.is_entity else self.get_variable("literal", column)

    def get_value(self, column: Column) -> str:
        """The variable by which `column` is compared, sorted and summed."""
        return (
            self.get_variable("value", column)
            if column.item.is_amount and not column.aggregate
            else self.get_term(column)
        )

    def _list_path_atoms(self, full_path: Path) -> list[p.Plan]:
        atoms = self._scan_class((), self._root)
        for path in list_prefixes([full_path]):
            step, ends = path[-1], (self.get_subject(path[:-1]), self.get_subject(path))
            atoms.append(p.Triple(ends[step.is_inverse], (step.link.iri,), ends[not step.is_inverse]))
            namesakes = [link for link in self._context.schema.items if link.iri == step.link.iri]
            if len({link.owner if step.is_inverse else link.range for link in namesakes}) > 1:
                atoms += self._scan_class(path, step.target)
        return atoms

    def _scan_class(self, path: Path, item: Item) -> list[p.Plan]:
        return [p.ClassScan(self.get_subject(path), item.iri, self._context.schema.type_predicates)] if item.iri else []

    def build_attribute(self, column: Column, needs_value: bool) -> p.Plan | None:
        """The pattern from the column's subject to its literal. None if the column denotes entities."""
        column, item = column._replace(aggregate=None), column.item
        if item.is_entity:
            return None
        subject, term = self.get_subject(column.path), self.get_term(column)
        if item.kind == ItemKind.TYPE:
            subclasses = self._build_values(term, item.nodes.tolist())
            return p.Join(p.Triple(subject, self._context.schema.type_predicates, term), subclasses)
        if item.is_amount and needs_value:
            return p.Amount(subject, item.iri, term, self.get_value(column), item.kind == ItemKind.DATE, item.unit)
        return p.Triple(subject, (item.iri,), term)

    def add_column(self, pattern: Pattern, column: Column, needs_value: bool = False) -> None:
        pattern.atoms += self._list_path_atoms(column.path)
        if not column.aggregate and (atom := self.build_attribute(column, needs_value)):
            # An `Amount` binds all that the plain triple does.
            triple, amount = self.build_attribute(column, False), self.build_attribute(column, True)
            if amount not in pattern.atoms:
                pattern.atoms = [*(other for other in pattern.atoms if other != triple), atom]

    def add_condition(self, pattern: Pattern, condition: Condition) -> None:
        """An equality may have several operands, any of which satisfies it."""
        column, operator, operands = condition.column, condition.operator, condition.operands
        if operator == Keyword.EXISTS:
            if column.aggregate or not (column.path or not column.item.is_entity):
                raise SketchError("EXISTS restricts nothing")
            self.add_column(pattern, column)
        elif operator in _TEXT_TESTS and not column.aggregate:
            text, mask = get_text(self._context.linked, operands[0])
            self._context.operand_masks.append(mask)
            self.add_column(pattern, column)
            test = call(_TEXT_TESTS[operator], self.get_term(column), String(text))
            pattern.tests.append(call("not", test) if operator == Keyword.LACKS else test)
        elif operator in _EQUALITIES and not column.aggregate and (members := self._build_members(column, operands)):
            self._add_membership(pattern, column, members, operator == Keyword.EQUAL)
        else:
            self.add_column(pattern, column, True)
            self.add_comparison(pattern, condition)

    def _add_membership(self, pattern: Pattern, column: Column, members: p.Plan, is_member: bool) -> None:
        # The members of a subclass are found by its scan, which needs no triple.
        target = column._replace(item=column.item.owner) if column.item.kind == ItemKind.TYPE else column
        if is_member:
            pattern.atoms.append(members)
        elif column.item.is_multivalued or any(step.link.is_multivalued for step in column.path):
            # One other value does not make "not X" true.
            excluded = Pattern([members])
            self.add_column(excluded, target)
            root = self.get_subject(())
            pattern.exclusions.append(p.Project(excluded.build_plan(), ((root, root),)))
            target = Column(self._root)
        else:
            pattern.exclusions.append(members)
        self.add_column(pattern, target)

    def _build_members(self, column: Column, operands: Sequence[Operand]) -> p.Plan | None:
        """The nodes that `operands` denote, bound to the column's variable. None if they are amounts."""
        item, graph, operand = column.item, self._context.graph, operands[0]
        if isinstance(operand, Sketch):
            other = operand.columns[0]
            if other.aggregate or item.is_amount != other.item.is_amount:
                return None
            if item.is_entity != other.item.is_entity or (item.is_entity and item.owner is not other.item.owner):
                raise SketchError("a subquery returns another class than its column")
            return rename_answer(self._expand_subquery(operand, False), self.get_term(column))
        if item.is_boolean and operand in (Keyword.TRUE, Keyword.FALSE):
            is_true = operand == Keyword.TRUE
            nodes = [node for node in item.nodes.tolist() if (graph.get_value(node).lower() in TRUE_WORDS) == is_true]
            return self._build_values(self.get_term(column), nodes)
        links = [link for operand in operands if (link := find_value_link(self._context.linked, item, operand))]
        if len(links) < len(operands):
            return None
        self._context.value_links += links
        nodes = sorted({node for link in links for node in link.nodes})
        if item.kind != ItemKind.TYPE:
            return self._build_values(self.get_term(column), nodes)
        scans = [self._scan_class(column.path, Item(ItemKind.CLASS, "", graph.get_value(node)))[0] for node in nodes]
        return reduce(p.Union, scans)

    def _build_values(self, variable: str, nodes: list[int]) -> p.Values:
        if not nodes:
            raise SketchError("the attribute has no such value")
        return p.Values(variable, tuple(self._context.graph.terms[node] for node in nodes))

    def add_comparison(self, pattern: Pattern, condition: Condition) -> None:
        column, operator, operands = condition.column, condition.operator, condition.operands
        if not (column.item.is_amount or column.aggregate) or operator in (*_TEXT_TESTS, Keyword.EXISTS):
            raise SketchError(f"{column.item.name} has no value that the question names")
        if operator == Keyword.BETWEEN:
            low, high = sorted(operands, key=lambda operand: get_quantity(self._context.linked, operand).value)
            pattern.tests += [self._compare(pattern, column, ">=", low), self._compare(pattern, column, "<=", high)]
        else:
            pattern.tests.append(combine("or", [self._compare(pattern, column, operator, entry) for entry in operands]))

    def _compare(self, pattern: Pattern, column: Column, sign: str, operand: Operand) -> Expression:
        variable = self.get_value(column)
        if isinstance(operand, Sketch | Item):
            other = operand.columns[0] if isinstance(operand, Sketch) else Column(operand, column.path)
            if _get_value_kind(other) != _get_value_kind(column) or (other == column and isinstance(operand, Item)):
                raise SketchError("the operands of a comparison differ in type")
            if isinstance(operand, Sketch):
                other_variable = self.get_variable("other", operand)
                pattern.atoms.append(rename_answer(self._expand_subquery(operand, True), other_variable))
                return call(sign, variable, other_variable)
            if operand.owner is not column.item.owner or column.aggregate:
                raise SketchError("the attributes of a comparison differ in class")
            self.add_column(pattern, other, True)
            return call(sign, variable, self.get_value(other))
        unit = None if column.aggregate == Keyword.COUNT else self._context.graph.find_unit(column.item.unit)
        quantity = convert_quantity(get_quantity(self._context.linked, operand), unit)
        self._context.operand_masks.append(quantity.mask)
        if isinstance(operand, int) and column.aggregate not in (Keyword.COUNT, Keyword.SUM):
            self._context.compared_tokens.append((column.item, operand))
        is_date = _get_value_kind(column) == ItemKind.DATE
        if not is_date and quantity.until in (None, quantity.value + 1):
            return call(sign, variable, quantity.value)
        if quantity.until is None or not (is_date or quantity.until - quantity.value > 1):
            raise SketchError("a date is compared with a number")
        start, end = (
            to_instant(bound) if is_date else Number(float(bound)) for bound in (quantity.value, quantity.until)
        )
        return _compare_with_period(variable, sign, start, end)


def _get_value_kind(column: Column) -> ItemKind:
    return ItemKind.NUMBER if column.aggregate == Keyword.COUNT else column.item.kind


def _compare_with_period(variable: str, sign: str, start: Expression, end: Expression) -> Expression:
    if sign in ("=", "!="):
        is_within = call("and", call(">=", variable, start), call("<", variable, end))
        return is_within if sign == "=" else call("not", is_within)
    return call(">=" if ">" in sign else "<", variable, start if sign in ("<", ">=") else end)

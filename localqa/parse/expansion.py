"""Expand a sketch, whose joins are resolved, into a plan."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, project
from localqa.logical_form.traversal import get_variables
from localqa.parse.conditions import Block, Branch, split_blocks
from localqa.parse.joins import JoinResolver, get_root_class
from localqa.parse.operands import get_number
from localqa.parse.patterns import ExpansionContext, Pattern, PatternBuilder
from localqa.parse.schema import ItemKind
from localqa.parse.sketch import Column, Condition, Keyword, Sketch, SketchError

MAX_LIMIT = 10_000


def resolve_joins(resolver: JoinResolver, sketch: Sketch) -> list[Sketch]:
    """The sketch with full paths, once for each of the equally cheap ways to connect its columns."""
    return [sketch.replace_columns(columns) for columns in resolver.resolve_columns(sketch.list_columns())]


def expand_sketch(context: ExpansionContext, resolver: JoinResolver, sketch: Sketch) -> tuple[p.Project, list[Column]]:
    """Return the plan and the columns that it shows. Raises SketchError if `sketch` is ill-typed."""
    expander = _Expander(context, resolver, sketch)
    return expander.build_plan(False), expander.shown_columns


def _list_unique[T](values: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(values))


class _Expander:
    def __init__(self, context: ExpansionContext, resolver: JoinResolver, sketch: Sketch) -> None:
        self._context, self._resolver, self._sketch = context, resolver, sketch
        self._builder = PatternBuilder(context, get_root_class(sketch.columns[0]), self._expand_subquery)
        self._blocks = split_blocks(sketch.conditions)
        context.columns += sketch.list_columns()
        for column in sketch.list_columns():
            _check_aggregate(column)
        self.shown_columns = _list_unique(sketch.columns)
        self._order_columns = [order.column for order in sketch.orders]
        plain_columns = [column for column in sketch.columns if not column.aggregate]
        has_group_test = any(condition.column.aggregate for condition in sketch.conditions)
        sorts_groups = any(column.aggregate for column in self._order_columns)
        if not plain_columns and not sorts_groups and not has_group_test:
            self.shown_columns = _list_unique([*sketch.groups, *sketch.columns])
        outputs = _list_unique([*self.shown_columns, *self._order_columns])
        self._aggregates = [column for column in outputs if column.aggregate]
        # Without keys to show, groups and top rows only restrict the rows that one overall aggregate reads.
        self._is_total = all(column.aggregate for column in self.shown_columns) and not sorts_groups
        self._keys = _list_unique([*sketch.groups, *plain_columns])
        if not self._is_total:
            self._keys = _list_unique([*self._keys, *(column for column in outputs if not column.aggregate)])
        if (sorts_groups or has_group_test) and not self._keys:
            raise SketchError("an aggregate has no group")
        self._outputs = _list_unique([*outputs, *self._keys])

    def _expand_subquery(self, sketch: Sketch, needs_value: bool) -> p.Plan:
        alternatives = resolve_joins(self._resolver, sketch)
        if len(sketch.columns) > 1 or not alternatives:
            raise SketchError("a subquery has several columns, or no joins")
        expander = _Expander(self._context, self._resolver, alternatives[0])
        expander.shown_columns = list(alternatives[0].columns)
        return expander.build_plan(needs_value)

    def build_plan(self, needs_value: bool) -> p.Project:
        """With `needs_value`, the plan returns the comparable value of its column in place of the literal."""
        builder, blocks = self._builder, self._blocks
        self._valued_columns = {*self._order_columns, *(self.shown_columns if needs_value else ())}
        is_simple = len(blocks) == len(blocks[0].branches) == 1
        group_tests = [entry for entry in blocks[0].branches[0] if entry.column.aggregate] if is_simple else []
        if self._is_total:
            rows = self._select_top_rows(self._build_rows(self._outputs))
            plan = self._build_groups(rows, [], self._aggregates)
        elif self._aggregates or group_tests:
            plan = (
                self._build_grouped_rows(group_tests)
                if is_simple
                else self._build_groups(self._build_rows(self._outputs), self._keys, self._aggregates)
            )
            plan = self._sort_rows(plan)
        else:
            plan = self._sort_rows(self._build_table())
        variables = map(builder.get_value if needs_value else builder.get_term, self.shown_columns)
        return p.Project(
            plan, tuple((f"column{index + 1}" if index else ANSWER, name) for index, name in enumerate(variables))
        )

    def _build_table(self) -> p.Plan:
        """Rows stay in a table of several columns even if they lack an attribute."""
        required = {*(condition.column for condition in self._sketch.conditions)}
        required.update(map(self._choose_anchor, self._blocks[1:]))
        required.update(self._order_columns if self._sketch.limit is not None else ())
        required.update(self.shown_columns if len(self.shown_columns) == 1 else ())
        optional = [
            column
            for column in self._outputs
            if column.item.is_optional and not column.item.is_entity and column not in required
        ]
        rows = self._build_rows(
            [column._replace(item=column.item.owner) if column in optional else column for column in self._outputs]
        )
        for column in optional:
            if attribute := self._builder.build_attribute(column, column in self._valued_columns):
                rows = p.LeftJoin(rows, attribute)
        return self._project_columns(rows, self._outputs) if self._sketch.limit is not None else rows

    def _list_variables(self, columns: Iterable[Column], with_subjects: bool) -> list[str]:
        builder, variables = self._builder, []
        for column in columns:
            variables += [builder.get_subject(column.path)] if with_subjects else []
            if not column.aggregate:
                variables += [
                    builder.get_term(column),
                    *([builder.get_value(column)] if column in self._valued_columns else []),
                ]
        return _list_unique(variables)

    def _project_columns(self, rows: p.Plan, columns: Iterable[Column]) -> p.Plan:
        return project(rows, *self._list_variables(columns, True))

    def _build_rows(self, columns: Sequence[Column]) -> p.Plan:
        """The rows that meet the conditions, with the variables of `columns`."""
        anchors = list(map(self._choose_anchor, self._blocks[1:]))
        rows = self._build_block(self._blocks[0], [*columns, *anchors])
        for block, anchor in zip(self._blocks[1:], anchors, strict=True):
            other_rows = project(self._build_block(block, [anchor]), self._builder.get_term(anchor))
            rows = p.AntiJoin(rows, other_rows) if block.connector == Keyword.EXCEPT else p.Join(rows, other_rows)
        return rows

    def _choose_anchor(self, block: Block) -> Column:
        """What a set operation compares: the first column's value if it classifies the rows, or else its entity."""
        first = self._sketch.columns[0]
        if first.item.is_entity or first.item.is_key or first.aggregate not in (None, Keyword.COUNT):
            return Column(first.item.owner, first.path)
        is_local = all(condition.column.path == first.path for branch in block.branches for condition in branch)
        is_category = first.item.kind == ItemKind.TEXT and not first.item.is_unique and first.item.words[-1] != "name"
        is_only_column = len(self._sketch.columns) == 1
        if (is_category and is_only_column) or (is_local and (is_only_column or block.connector == Keyword.INTERSECT)):
            return first._replace(aggregate=None)
        return Column(first.item.owner, first.path)

    def _build_block(self, block: Block, columns: Sequence[Column]) -> p.Plan:
        plans = [self._build_branch(branch, columns) for branch in block.branches]
        return reduce(p.Union, (self._project_columns(plan, columns) for plan in plans)) if plans[1:] else plans[0]

    def _build_branch(self, branch: Branch, columns: Sequence[Column]) -> p.Plan:
        if not (group_tests := [condition for condition in branch if condition.column.aggregate]):
            return self._build_pattern(branch, columns)
        keys = list(self._sketch.groups) or self._keys
        rows = self._build_pattern(branch, [*columns, *keys])
        grouped_rows, aggregates = rows, [entry.column for entry in group_tests]
        if self._needs_zero_counts(aggregates, group_tests) and not any(column.path for column in (*columns, *keys)):
            rows, grouped_rows = self._keep_empty_groups(rows, branch, aggregates[0], [*columns, *keys])
        groups = self._filter_groups(self._build_groups(grouped_rows, keys, aggregates), group_tests)
        return p.Join(project(groups, *self._list_variables(keys, False)), rows)

    def _build_pattern(self, branch: Iterable[Condition], columns: Iterable[Column]) -> p.Plan:
        """The rows before grouping: a condition on an aggregate only adds its path."""
        pattern = Pattern()
        for condition in branch:
            if condition.column.aggregate:
                self._builder.add_column(pattern, condition.column)
            else:
                self._builder.add_condition(pattern, condition)
        for column in columns:
            self._builder.add_column(pattern, column, column in self._valued_columns)
        plan = pattern.build_plan()
        if self._builder.get_subject(()) not in get_variables(plan):
            raise SketchError("no pattern binds the root class")
        return plan

    def _build_grouped_rows(self, group_tests: list[Condition]) -> p.Plan:
        branch = self._blocks[0].branches[0]
        aggregates = _list_unique([*self._aggregates, *(condition.column for condition in group_tests)])
        rows = self._build_pattern(branch, self._outputs)
        if self._needs_zero_counts(aggregates, group_tests):
            _, rows = self._keep_empty_groups(rows, branch, aggregates[0], self._keys)
        return self._filter_groups(self._build_groups(rows, self._keys, aggregates), group_tests)

    def _keep_empty_groups(
        self, rows: p.Plan, branch: Branch, counted: Column, columns: Sequence[Column]
    ) -> tuple[p.Plan, p.Plan]:
        """The rows of `columns` whether or not they have a `counted`, and the same with it where they do."""
        key_rows = self._build_pattern(
            [entry for entry in branch if entry.column.path[:1] != counted.path[:1]], columns
        )
        return key_rows, p.LeftJoin(key_rows, project(rows, *map(self._builder.get_subject, ((), counted.path))))

    def _needs_zero_counts(self, aggregates: list[Column], group_tests: list[Condition]) -> bool:
        """Whether a group that has nothing to count could be the answer, as it can for "fewest" and "under 2"."""
        counted = aggregates[0]
        if aggregates[1:] or counted.aggregate != Keyword.COUNT or not counted.item.is_entity or not counted.path:
            return False
        is_fewest = self._sketch.limit is not None and any(order == (counted, False) for order in self._sketch.orders)
        has_upper_bound = any(
            test.operator in (Keyword.LESS, Keyword.LESS_OR_EQUAL)
            or get_number(self._context.linked, test.operands[0]) == 0
            for test in group_tests
            if test.operands
        )
        return (is_fewest or has_upper_bound) and not any(key.path for key in self._keys)

    def _build_groups(self, rows: p.Plan, keys: Sequence[Column], aggregates: Sequence[Column]) -> p.Plan:
        """Each argument is aggregated separately, so that no join repeats or drops the values of another."""
        builder, key_variables = self._builder, tuple(self._list_variables(keys, False))
        by_argument: dict[Column, list[Column]] = defaultdict(list)
        for column in _list_unique(aggregates):
            by_argument[column._replace(aggregate=None)].append(column)
        groups: list[p.Plan] = []
        for argument, columns in by_argument.items():
            needs_value = any(column.aggregate != Keyword.COUNT for column in columns)
            source, attribute = rows, builder.build_attribute(argument, needs_value)
            if attribute and not set(get_variables(attribute)) <= set(get_variables(rows)):
                source = p.Join(rows, attribute)
            if attribute and needs_value:
                variables = _list_unique([*key_variables, *get_variables(attribute)])
                source = source if set(variables) == set(get_variables(source)) else project(source, *variables)
            get_argument = builder.get_value if needs_value else builder.get_term
            entries = (
                p.Aggregate(
                    builder.get_term(column), p.AggregateFunction(str(column.aggregate)), get_argument(argument)
                )
                for column in columns
            )
            groups.append(p.Group(source, key_variables, tuple(entries)))
        return reduce(p.Join, groups)

    def _filter_groups(self, groups: p.Plan, group_tests: Sequence[Condition]) -> p.Plan:
        pattern = Pattern()
        for condition in group_tests:
            self._builder.add_comparison(pattern, condition)
        return pattern.build_plan(groups)

    def _select_top_rows(self, rows: p.Plan) -> p.Plan:
        if self._sketch.limit is None:
            return rows
        top_rows = self._sort_rows(self._project_columns(rows, self._order_columns))
        return p.Join(
            project(top_rows, *_list_unique(self._builder.get_subject(column.path) for column in self._order_columns)),
            rows,
        )

    def _sort_rows(self, rows: p.Plan) -> p.Plan:
        sketch = self._sketch
        keys = tuple(p.SortKey(self._builder.get_value(order.column), order.descending) for order in sketch.orders)
        if sketch.limit is None:
            return p.OrderBy(rows, keys) if keys else rows
        count = self._context.get_number(sketch.limit)
        if not keys or count % 1 or not 1 <= count <= MAX_LIMIT:
            raise SketchError("a limit needs a sort key and a positive integer")
        offset, limit = (int(count) - 1, 1) if sketch.is_nth else (0, int(count))
        return p.Slice(p.OrderBy(rows, keys), offset, limit)


def _check_aggregate(column: Column) -> None:
    kinds = (ItemKind.NUMBER, ItemKind.DATE) if column.aggregate in (Keyword.MIN, Keyword.MAX) else (ItemKind.NUMBER,)
    if column.aggregate not in (None, Keyword.COUNT) and column.item.kind not in kinds:
        raise SketchError(f"{column.item.name} has no {column.aggregate}")

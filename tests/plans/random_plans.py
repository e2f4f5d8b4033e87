"""Seeded, well-formed plans of every node type and function over the graphs of `random_graphs`."""

import random
from itertools import count
from typing import NamedTuple

from random_graphs import expand_name, list_classes, list_entities

from localqa.logical_form import builders as b
from localqa.logical_form import expressions as e
from localqa.logical_form import plans as p
from localqa.logical_form.expressions import call

SIGNS = sorted(e.COMPARISONS)
INSTANTS = [e.Instant(1990), e.Instant(1999, 12, 31), e.Instant(2000), e.Instant(2000, 3, 1), e.Instant(2010, 6, 15)]


class Column(NamedTuple):
    kind: str  # entity, statement, text, literal, number or date
    is_optional: bool = False


class TypedPlan(NamedTuple):
    plan: p.Plan
    columns: dict[str, Column]

    def list_names(self, *kinds, allow_optional=True):
        return [
            name
            for name, column in self.columns.items()
            if (not kinds or column.kind in kinds) and (allow_optional or not column.is_optional)
        ]


class PlanGenerator:
    def __init__(self, vocabulary, seed):
        self._vocabulary, self._rng, self._counter = vocabulary, random.Random(seed), count()

    def generate_query(self):
        rng = self._rng
        if rng.random() < 0.35:
            plan = self._generate_set(rng.randint(1, 3))
            return rng.choice([plan, plan, plan, p.Ask(plan), b.count_members(plan)])
        table = self._generate_table(rng.randint(1, 5))
        if rng.random() < 0.4 and (names := table.list_names("entity", "text", "number", "date")):
            table = table._replace(plan=self._sort_rows(table, names))
        table = self._project(table) if rng.random() < 0.6 else table
        return p.Ask(table.plan) if rng.random() < 0.05 else table.plan

    def _create_name(self):
        return f"v{next(self._counter)}"

    def _choose_term(self):
        return f"<{expand_name(self._rng.choice(list_entities(self._vocabulary)))}>"

    def _choose_predicates(self):
        names = self._rng.sample(self._vocabulary.relations, self._rng.choice((1, 1, 2)))
        return tuple("^" * (self._rng.random() < 0.3) + expand_name(name) for name in names)

    def _generate_triple(self, subject, target, allow_repeat=True):
        repeat = self._rng.choice(["", "", "", "+", "*"]) if allow_repeat else ""
        return p.Triple(subject, self._choose_predicates(), target, repeat, not repeat and self._rng.random() < 0.25)

    def _generate_amount(self, subject, literal, value):
        vocabulary = self._vocabulary
        name = self._rng.choice([vocabulary.count, vocabulary.length, vocabulary.date])
        unit = self._rng.choice(["", "metre", "kilometre"]) if name == vocabulary.length else ""
        is_current = self._rng.random() < 0.25
        return p.Amount(subject, expand_name(name), literal, value, name == vocabulary.date, unit, is_current)

    def _generate_leaf(self):
        rng, vocabulary = self._rng, self._vocabulary
        terms = tuple(dict.fromkeys(self._choose_term() for _ in range(rng.choice((1, 1, 3, 8)))))
        scan = p.ClassScan(b.ANSWER, expand_name(rng.choice(list_classes(vocabulary))), (expand_name(vocabulary.type),))
        return rng.choice([p.Values(b.ANSWER, terms), scan, scan, b.scan_subjects(self._choose_predicates()[0])])

    def _generate_set(self, depth):
        """A plan of entities, as the builders compose them."""
        if depth <= 0:
            return self._generate_leaf()
        rng = self._rng
        source, other = self._generate_set(depth - 1), self._generate_set(rng.randrange(depth))
        triple, amount = self._generate_triple(b.ANSWER, b.TARGET), self._generate_amount(b.ANSWER, b.LITERAL, b.VALUE)
        counts = b.count_facts(source, triple.predicates[0], rng.choice([None, other]), rng.random() < 0.5)
        hop = b.follow(source, triple.predicates, triple.repeat, triple.is_current)
        operand = rng.choice(INSTANTS) if amount.is_date else rng.choice((0, 2, 10))
        window = rng.random() < 0.5, rng.choice((0, 0, 1)), rng.randint(1, 3)
        return rng.choice(
            [
                *[hop] * 4,
                *[operator(source, other) for operator in (p.Join, p.Join, p.AntiJoin, p.Union)],
                b.exclude_term(source, self._choose_term()),
                b.filter_by_amount(source, amount, call(rng.choice(SIGNS), b.VALUE, operand)),
                b.compare_amounts(source, amount, rng.choice(SIGNS), other),
                b.compare_counts(
                    counts, rng.choice(SIGNS), rng.choice([1, b.count_facts(other, triple.predicates[0])])
                ),
                b.select_top(counts, *window),
                b.select_top_by_amount(source, amount, *window),
                p.Filter(source, self._generate_text_test(b.ANSWER)),
                *[self._follow_statements(source)] * (2 * self._vocabulary.has_statements),
            ]
        )

    def _follow_statements(self, source):
        iri = expand_name(self._rng.choice(self._vocabulary.relations))
        claim, value = iri.replace("/direct/", "/"), iri.replace("/direct/", "/statement/")
        entry, leave = self._rng.choice([(claim, value), (f"^{value}", f"^{claim}")])
        return b.follow(p.Filter(b.follow(source, (entry,)), self._generate_during(b.ANSWER)), (leave,))

    def _generate_during(self, name):
        start, end = sorted(self._rng.sample(range(len(INSTANTS) + 2), 2))
        bounds = [e.MIN_INSTANT, *INSTANTS, e.MAX_INSTANT]
        return call("during", name, bounds[start], bounds[end])

    def _generate_text_test(self, name):
        return call(
            self._rng.choice(sorted(e.TEXT_TESTS)), name, e.String(self._rng.choice(["a", "R", "wood", "1", '"']))
        )

    def _generate_table(self, depth):
        if depth <= 0:
            source, name = self._generate_set(self._rng.choice((0, 0, 1))), self._create_name()
            if self._rng.random() < 0.5:
                return TypedPlan(source, {b.ANSWER: Column("entity")})
            return TypedPlan(b.rename_answer(source, name), {name: Column("entity")})
        table = self._generate_table(depth - 1)
        operators = [self._join] * 4 + [
            self._filter,
            self._extend,
            self._extend,
            self._group,
            self._slice,
            self._project,
        ]
        return self._rng.choice([*operators, self._build_union])(table) or table

    def _generate_pattern(self, subject, depth=1):
        """A plan that shares only the variable `subject` with the plan that it will be joined to."""
        rng, name, entity = self._rng, self._create_name(), Column("entity")
        match rng.choice(["triple", "triple", "amount", "amount", "amount", "set", "group", "statement", "text"]):
            case "amount":
                amount = self._generate_amount(subject, self._create_name(), name)
                value = Column("date" if amount.is_date else "number")
                table = TypedPlan(amount, {subject: entity, amount.literal: Column("literal"), name: value})
            case "text":
                triple = p.Triple(subject, (expand_name(self._vocabulary.text),), name)
                table = TypedPlan(triple, {subject: entity, name: Column("text")})
            case "set":
                return TypedPlan(b.rename_answer(self._generate_set(rng.randint(0, 1)), subject), {subject: entity})
            case "group":
                triple = self._generate_triple(subject, self._create_name(), allow_repeat=False)
                group = p.Group(triple, (subject,), (p.Aggregate(name, p.AggregateFunction.COUNT, triple.object),))
                return TypedPlan(group, {subject: entity, name: Column("number")})
            case "statement" if self._vocabulary.has_statements:
                claim = expand_name(rng.choice(self._vocabulary.relations)).replace("/direct/", "/")
                table = TypedPlan(p.Triple(subject, (claim,), name), {subject: entity, name: Column("statement")})
            case _:
                is_plain = depth == 0 or rng.random() < 0.5
                triple = self._generate_triple(*rng.sample([subject, name], 2), allow_repeat=depth > 0 and not is_plain)
                table = TypedPlan(triple, {subject: entity, name: entity})
                if triple.repeat:
                    return table
        if depth and rng.random() < 0.4:
            if table.columns[name].kind == "entity":
                right = self._generate_pattern(name, 0)
                return TypedPlan(p.Join(table.plan, right.plan), table.columns | right.columns)
            return rng.choice([self._filter, self._extend])(table) or table
        return table

    def _join(self, table):
        if not (subjects := table.list_names("entity", allow_optional=False)):
            return None
        operator = self._rng.choice([p.Join, p.Join, p.LeftJoin, p.LeftJoin, p.AntiJoin])
        if len(subjects) > 1 and operator != p.LeftJoin and self._rng.random() < 0.2:
            return table._replace(plan=operator(table.plan, self._generate_triple(*self._rng.sample(subjects, 2))))
        right = self._generate_pattern(self._rng.choice(subjects))
        added = {
            name: column._replace(is_optional=column.is_optional or operator == p.LeftJoin)
            for name, column in right.columns.items()
            if name not in table.columns and operator != p.AntiJoin
        }
        return TypedPlan(operator(table.plan, right.plan), table.columns | added)

    def _filter(self, table):
        return table._replace(plan=p.Filter(table.plan, self._generate_condition(table, 2)))

    def _build_union(self, table):
        return table._replace(plan=p.Union(self._filter(table).plan, self._filter(table).plan))

    def _extend(self, table):
        if not table.list_names("number", "date"):
            return None
        name = self._create_name()
        plan = p.Extend(table.plan, name, self._generate_number(table, self._rng.randint(1, 2)))
        return TypedPlan(plan, table.columns | {name: Column("number", True)})

    def _group(self, table):
        rng, names = self._rng, table.list_names()
        keys = rng.sample(names, min(len(names) - 1, rng.choice((0, 1, 1, 2))))
        columns, aggregates = {name: table.columns[name] for name in keys}, []
        for _ in range(rng.choice((1, 1, 2))):
            kind = table.columns[argument := rng.choice([name for name in names if name not in keys])].kind
            functions = {"number": list(p.AggregateFunction), "date": ["min", "max", "count"]}.get(kind, ["count"])
            aggregates.append(p.Aggregate(self._create_name(), p.AggregateFunction(rng.choice(functions)), argument))
            columns[aggregates[-1].variable] = Column("number" if aggregates[-1].function == "count" else kind)
        return TypedPlan(p.Group(table.plan, tuple(keys), tuple(aggregates)), columns)

    def _sort_rows(self, table, names):
        keys = self._rng.sample(names, min(len(names), self._rng.choice((1, 1, 2))))
        return p.OrderBy(table.plan, tuple(p.SortKey(name, self._rng.random() < 0.5) for name in keys))

    def _slice(self, table):
        if not (names := table.list_names("entity", "text", "number", "date", allow_optional=False)):
            return None
        plan = p.Slice(self._sort_rows(table, names), self._rng.choice((0, 0, 1, 2)), self._rng.randint(1, 4))
        return table._replace(plan=plan)

    def _project(self, table):
        variables = self._rng.sample(table.list_names(), self._rng.randint(1, len(table.columns)))
        pairs = tuple((self._rng.choice([name, self._create_name()]), name) for name in variables)
        return TypedPlan(p.Project(table.plan, pairs), {name: table.columns[variable] for name, variable in pairs})

    def _generate_condition(self, table, depth):
        rng = self._rng
        if depth and rng.random() < 0.35:
            function = rng.choice(["and", "or", "not"])
            return call(function, *(self._generate_condition(table, depth - 1) for _ in range(2 - (function == "not"))))
        name = rng.choice(table.list_names())
        match table.columns[name].kind:
            case "number":
                return call(rng.choice(SIGNS), self._generate_number(table, depth), rng.choice([name, 1, 2, 2.5]))
            case "date":
                return call(rng.choice(SIGNS), name, rng.choice([*INSTANTS, *table.list_names("date")]))
            case "statement":
                return self._generate_during(name)
            case "entity" if rng.random() < 0.4:
                return call("same", name, rng.choice([e.Constant(self._choose_term()), *table.list_names("entity")]))
            case "entity" | "text":
                return self._generate_text_test(name)
        return call("same", name, name)

    def _generate_number(self, table, depth):
        rng, dates = self._rng, table.list_names("date")
        if dates and rng.random() < 0.5:
            function = rng.choice(["year", "month", "day", "age", "days"])
            ends = [rng.choice([*INSTANTS, *dates])] * (function in ("age", "days"))
            return call(function, rng.choice(dates), *ends)
        if depth <= 0:
            return rng.choice([*map(e.Variable, table.list_names("number") * 3), e.Number(2.0), e.Number(-0.5)])
        function = rng.choice(["+", "-", "*", "/", "abs", "floor", "if"])
        operands = [self._generate_number(table, depth - 1) for _ in range(1 if function in ("abs", "floor") else 2)]
        return call(function, *[self._generate_condition(table, 0)] * (function == "if"), *operands)

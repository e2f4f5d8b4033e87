"""The wording of the plans of `logical_form.calculations`."""

from collections.abc import Callable

from localqa.explain.dates import format_date
from localqa.explain.phrases import describe_object, join_words, pluralize
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, match_hop
from localqa.logical_form.calculations import RESULT, ElapsedTime, get_value_name, match_elapsed_time
from localqa.logical_form.expressions import Call, Expression, Function, Instant, Number, Variable, list_variables
from localqa.logical_form.traversal import walk_plan
from localqa.logical_form.units import find_value_type
from localqa.store import schema
from localqa.store.graph import Graph
from localqa.store.relation_ids import get_role, is_direct, is_statement_entry
from localqa.store.schema import Role

# How a statement reads while it holds, as it starts and as it ends.
_TENSES = {"": "was", schema.START_TIME: "became", schema.END_TIME: "ceased to be", schema.POINT_IN_TIME: "became"}
_STATEMENT_TEMPLATES = {
    "position held": "{subject} {verb} {value}",
    "spouse": "{subject} {verb} married to {value}",
    "award received": "{subject} received {value}",
    "member of sports team": "{subject} {verb} a player of {value}",
}


def verbalize_calculation(graph: Graph, query: p.Query, verbalize: Callable[[p.Query], str]) -> str | None:
    """None if `query` is no calculation. `verbalize` words the set plans of its operands."""
    if not (isinstance(query, p.Project) and isinstance(plan := query.source, p.Extend) and plan.variable == RESULT):
        return None
    wording = _Wording(graph, plan, verbalize)
    if not wording.has_operands:
        return None
    unit = graph.find_unit(find_value_type(query, ANSWER).unit)
    if isinstance(plan.source, p.Group):
        return (
            f"the total number of {pluralize(unit.names[0]) if unit else 'days'} for which {wording.describe_period()}"
        )
    if elapsed := match_elapsed_time(plan.expression):
        return wording.describe_elapsed_time(elapsed)
    text = wording.describe_expression(plan.expression)
    if not unit or unit.dimension == "ratio":
        return text
    name = unit.names[1 if len(unit.names) > 1 and unit.names[1][0] == unit.names[0][0] else 0]
    return f"{text}, in {unit.symbol if len(name) < 4 else name.replace('celsius', 'Celsius').replace('fahr', 'Fahr')}"


class _Wording:
    def __init__(self, graph: Graph, plan: p.Extend, verbalize: Callable[[p.Query], str]) -> None:
        self._graph, self._verbalize, nodes = graph, verbalize, list(walk_plan(plan))
        self._amounts = {node.value: node for node in nodes if isinstance(node, p.Amount)}
        self._plans = {node.columns[0][0]: node.source for node in nodes if isinstance(node, p.Project)}
        self._subjects: dict[str, p.Plan] = {}  # of the operands that are the earliest of several dates
        for name, operand in self._plans.items():
            match operand:
                case p.Project(p.Group(p.Join(subject, p.Amount(is_date=True) as amount))):
                    self._amounts[name], self._subjects[name] = amount, subject
        self.has_operands = get_value_name(0) in self._amounts | self._plans

    def _get_label(self, name: str) -> str:
        relation_ids = self._graph.parse_relations((self._amounts[name].predicate,))
        return "".join(self._graph.get_property(entry).names[0] for entry in relation_ids).removeprefix("has ")

    def _get_full_label(self, name: str) -> str:
        modifier = "earliest " if name in self._subjects else "latest " * self._amounts[name].is_current
        return modifier + self._get_label(name)

    def _get_subject(self, name: str) -> p.Plan:
        return self._subjects.get(name) or self._plans[self._amounts[name].subject]

    def _describe_values(self, names: list[str]) -> str:
        """ "The area of A and B", or each value in full."""
        if len(names) > 1 and all(self._is_direct(name) for name in names):
            labels = list(dict.fromkeys(map(self._get_full_label, names)))
            subjects = list(dict.fromkeys(self._verbalize(self._get_subject(name)) for name in names))
            if len(labels) == 1:
                return f"the {labels[0]} of {join_words([subjects[0], *(f'that of {text}' for text in subjects[1:])])}"
            if len(subjects) == 1:
                return f"{join_words([f'the {label}' for label in labels])} of {subjects[0]}"
        return join_words([self._describe_value(name) for name in names])

    def _is_direct(self, name: str) -> bool:
        return name in self._amounts and all(
            map(is_direct, self._graph.parse_relations((self._amounts[name].predicate,)))
        )

    def _describe_value(self, name: str) -> str:
        if name not in self._amounts:
            return self._verbalize(self._plans[name])
        amount, subject = self._amounts[name], self._get_subject(name)
        relation_ids = self._graph.parse_relations((amount.predicate,))
        if relation_ids and get_role(relation_ids[0]) == Role.VALUE:
            return self._verbalize(subject)
        iri = self._graph.get_property(relation_ids[0]).iri if relation_ids else ""
        if iri in _TENSES and (event := self._describe_statement(subject, _TENSES[iri])):
            return f"when {event}"
        return describe_object(self._get_full_label(name), self._verbalize(subject))

    def _describe_statement(self, plan: p.Plan, verb: str) -> str | None:
        """A clause for the statements that one or two entities take part in."""
        parties, label = {Role.CLAIM: "someone", Role.VALUE: "someone"}, ""
        for side in (plan.left, plan.right) if isinstance(plan, p.Join) else (plan,):
            relation_ids = self._graph.parse_relations(hop.triple.predicates) if (hop := match_hop(side)) else ()
            if not hop or not relation_ids or not is_statement_entry(relation_ids[0]):
                return None
            parties[get_role(relation_ids[0])] = self._verbalize(hop.source)
            label = self._graph.get_property(relation_ids[0]).names[0]
        is_verbal = not describe_object(label, "").startswith("the ")
        default = "{subject} {verb} {label} {value}" if is_verbal else "{value} {verb} the {label} of {subject}"
        template = _STATEMENT_TEMPLATES.get(label, default)
        text = template.format(subject=parties[Role.CLAIM], value=parties[Role.VALUE], verb=verb, label=label)
        return text.replace(" became married to ", " married ")

    def describe_period(self) -> str:
        plan = self._get_subject(get_value_name(0))
        return self._describe_statement(plan, _TENSES[""]) or f"{self._verbalize(plan)} held"

    def describe_elapsed_time(self, elapsed: ElapsedTime) -> str:
        count, names = f"the number of {elapsed.unit}s", list_variables(Call(Function.DAYS, elapsed[1:]))
        is_one_subject = len(names) == 2 and len(set(map(self._get_subject, names))) == 1
        if is_one_subject and not self._is_direct(names[0]):
            return f"{count} for which {self.describe_period()}"
        start, end = map(self.describe_expression, elapsed[1:])
        if isinstance(elapsed.start, Variable) and "birth" in self._get_label(elapsed.start.name).split():
            age = f"the age of {self._verbalize(self._get_subject(names[0]))}"
            age += f" in {elapsed.unit}s" * (elapsed.unit != "year")
            if is_one_subject:
                label = self._get_label(names[1])
                return f"{age} at death" if "death" in label.split() else f"{age} on the {label}"
            if end.startswith("when "):
                return f"{age} {end}"
            if len(names) == 1 or "birth" not in self._get_label(names[1]).split():
                return f"{age} {'at' if len(names) > 1 else 'in' if end.isdigit() else 'on'} {end}"
        if is_one_subject or (len(names) == 2 and all(map(self._is_direct, names))):
            return f"{count} between {self._describe_values(names)}"
        return f"{count} from {start} to {end}"

    def describe_expression(self, expression: Expression) -> str:
        match expression:
            case Variable(name):
                return self._describe_value(name)
            case Instant(year, month, day):
                day_text = f"-{month:02d}-{day:02d}" * ((month, day) != (1, 1))
                return format_date(f"{'-' * (year < 0)}{abs(year):04d}{day_text}")
            case Call(Function.ABS, (difference,)):
                return f"the difference between {self._describe_values(list_variables(difference))}"
            case Call(Function.ADD):
                return f"the sum of {self._describe_values(list_variables(expression))}"
            case Call(Function.DIVIDE, (total, Number())):
                return f"the average of {self._describe_values(list_variables(total))}"
            case Call(Function.MULTIPLY, (Call(Function.DIVIDE, (part, whole)), Number(100))):
                separator = "," * isinstance(part, Call)
                return (
                    f"{self.describe_expression(part)}{separator} as a percentage of {self.describe_expression(whole)}"
                )
            case Call(Function.SUBTRACT | Function.DIVIDE as function, (left, right)):
                word = "minus" if function == Function.SUBTRACT else "divided by"
                return f"{self.describe_expression(left)} {word} {self.describe_expression(right)}"
        return join_words([self._describe_value(name) for name in list_variables(expression)])

"""A plan in English. Its variables form a tree, which is read outward from the variable that is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from localqa.explain.calculations import verbalize_calculation
from localqa.explain.dates import format_date
from localqa.explain.phrases import Clause, NounPhrase, describe_object, describe_subject, join_words, pluralize
from localqa.explain.table_phrases import verbalize_table
from localqa.explain.values import format_ordinal, format_stored_number
from localqa.logical_form import expressions as e
from localqa.logical_form import plans as p
from localqa.logical_form.expressions import Function
from localqa.logical_form.traversal import get_shared_variables, get_variables, walk_plan
from localqa.store.graph import Graph
from localqa.store.relation_ids import get_role, is_direct, is_inverse, is_statement_entry
from localqa.store.schema import Role

MAX_NAME_COUNT = 4
_NUMBER_SIGNS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least", "=": "equal to", "!=": "other than"}
_DATE_SIGNS = {"<": "before", "<=": "up to", ">": "after", ">=": "from", "=": "in", "!=": "other than"}
_AGGREGATES = {"sum": "total", "average": "average", "min": "lowest", "max": "highest"}
_FUNCTIONS = {
    Function.AND: "{} and {}", Function.OR: "{} or {}", Function.NOT: "not {}", Function.IF: "{1} if {0}, else {2}",
    Function.ADD: "{} plus {}", Function.SUBTRACT: "{} minus {}", Function.MULTIPLY: "{} times {}",
    Function.DIVIDE: "{} divided by {}", Function.ABS: "the absolute value of {}", Function.FLOOR: "{}, rounded down",
    Function.YEAR: "the year of {}", Function.MONTH: "the month of {}", Function.DAY: "the day of {}",
    Function.AGE: "the years from {} to {}", Function.DAYS: "the days from {} to {}", Function.SAME: "{} is {}",
    **{function: f"{{}} {function} {{}}" for function in e.TEXT_TESTS},
    Function.DURING: "{} held from {} until before {}",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class _Term:
    """What is known of one variable. It was reached from the variable `owner` by the relation `label`."""

    phrase: NounPhrase = NounPhrase()  # noqa: RUF009
    owner: str = ""
    label: str = ""
    triple: p.Triple | None = None
    amount: p.Amount | None = None
    is_count: bool = False


type _Terms = dict[str, _Term]


class Verbalizer:
    def __init__(self, graph: Graph, nouns: Mapping[p.Query, str] | None = None) -> None:
        """`nouns` gives the class of the nodes of set plans that do not state it."""
        self._graph, self._nouns = graph, nouns or {}

    def verbalize_query(self, query: p.Query, column_names: Sequence[str] = ()) -> str:
        if calculation := verbalize_calculation(self._graph, query, self.verbalize_query):
            return calculation
        if isinstance(query, p.Project) and len(query.columns) > 1:
            names = list(column_names or get_variables(query))
            if table_text := verbalize_table(query, names, self.verbalize_query):
                return table_text
        plan = query.source if isinstance(query, p.Ask) else query
        phrase = self._build_phrase(self._read_plan(plan), get_variables(plan)[0])
        if isinstance(query, p.Ask):
            return phrase.format_question()
        text = phrase.format() + (f", with {join_words(list(column_names[1:]))}" if len(column_names) > 1 else "")
        if column_names and isinstance(plan, p.Project) and isinstance(plan.source, p.OrderBy):
            terms = self._read_plan(plan.source.source)
            keys = (
                f"{terms[key.variable].label or 'name'}{' descending' * key.descending}" for key in plan.source.keys
            )
            text += f", sorted by {join_words(list(keys), 'then')}"
        return text

    def _read_plan(self, plan: p.Plan) -> _Terms:
        terms = self._read_operator(plan)
        if (noun := self._nouns.get(plan)) and not (
            phrase := self._build_phrase(terms, name := next(iter(terms)))
        ).head:
            return {name: _Term(replace(phrase, head=pluralize(noun)))}
        return terms

    def _read_operator(self, plan: p.Plan) -> _Terms:
        match plan:
            case p.Values():
                return {plan.variable: _Term(self._describe_values(plan))}
            case p.ClassScan():
                return {plan.variable: _Term(NounPhrase(pluralize(self._get_name(f"<{plan.class_iri}>"))))}
            case p.Triple() | p.Amount() | p.Description():
                return self._add_relation({}, plan)
            case p.Join() | p.LeftJoin():
                return self._join(self._read_plan(plan.left), plan.right)
            case p.AntiJoin():
                return self._read_negation(plan)
            case p.Union():
                sides = [self._read_plan(side) for side in (plan.left, plan.right)]
                texts = {
                    name: [self._build_phrase(side, name).format() for side in sides] for name in get_variables(plan)
                }
                return {name: _Term(NounPhrase(", or ".join(options))) for name, options in texts.items()}
            case p.Filter():
                return self._add_condition(self._read_plan(plan.source), plan.condition)
            case p.Extend():
                terms = self._read_plan(plan.source)
                return terms | {
                    plan.variable: _Term(NounPhrase(self._format_expression(terms, plan.expression)), "", plan.variable)
                }
            case p.Group():
                return self._read_group(plan)
            case p.OrderBy():
                return self._read_plan(plan.source)
            case p.Slice():
                return self._read_slice(plan)
            case p.Project():
                terms = self._read_plan(plan.source)
                return {name: self._flatten(terms, variable, dict(plan.columns)) for name, variable in plan.columns}
            case _:
                assert_never(plan)

    def _flatten(self, terms: _Terms, variable: str, columns: Mapping[str, str]) -> _Term:
        """Keep the link of a computed value to its owner if both survive a projection."""
        term, names = terms[variable], {source: name for name, source in columns.items()}
        if term.owner in names and (term.amount or term.is_count):
            return replace(term, phrase=NounPhrase(), owner=names[term.owner])
        return replace(term, phrase=self._build_phrase(terms, variable), owner="", triple=None)

    def _get_name(self, term: str) -> str:
        node = self._graph.find_term(term)
        return term if node is None else self._graph.get_name(node)

    def _describe_values(self, plan: p.Values) -> NounPhrase:
        if plan.name_word:
            return NounPhrase().add_clause("with “{}” in their name", plan.name_word)
        names = list(dict.fromkeys(map(self._get_name, plan.terms[: 10 * MAX_NAME_COUNT])))
        if len(names) > MAX_NAME_COUNT:
            return NounPhrase(f"the {len(plan.terms):,} given things")
        return NounPhrase(join_words(names, "or"), is_name=True)

    def _get_label(self, predicates: tuple[str, ...]) -> str:
        relation_ids = self._graph.parse_relations(predicates)
        same_direction = (entry for entry in relation_ids if is_inverse(entry) == is_inverse(relation_ids[0]))
        labels = dict.fromkeys(
            self._graph.get_property(entry).names[0].removeprefix("has ") for entry in same_direction
        )
        return " or ".join(labels) or "description"

    def _add_relation(self, terms: _Terms, plan: p.Triple | p.Amount | p.Description) -> _Terms:
        if isinstance(plan, p.Description):
            return {plan.subject: _Term()} | terms | {plan.text: _Term(owner=plan.subject, label="description")}
        if isinstance(plan, p.Amount):
            term = _Term(owner=plan.subject, label=self._get_label((plan.predicate,)), amount=plan)
            return {plan.subject: _Term()} | terms | {plan.literal: term, plan.value: term}
        if plan.subject not in terms and plan.object in terms:
            inverses = tuple(
                name[1:] if name[0] == p.INVERSE_PREFIX else p.INVERSE_PREFIX + name for name in plan.predicates
            )
            plan = p.Triple(plan.object, inverses, plan.subject, plan.repeat, plan.is_current)
        term = _Term(owner=plan.subject, label=self._get_label(plan.predicates), triple=plan)
        if plan.subject not in terms:
            return terms | {plan.subject: _Term(NounPhrase().add_clause("with any {}", term.label)), plan.object: term}
        if plan.object in terms:
            clause = self._describe_owner(term, self._build_phrase(terms, plan.object).format())
            return _add_clause(terms, plan.subject, clause)
        return terms | {plan.object: term}

    def _join(self, terms: _Terms, right: p.Plan) -> _Terms:
        if isinstance(right, p.Triple | p.Amount | p.Description):
            return self._add_relation(terms, right)
        if isinstance(right, p.Join | p.LeftJoin):
            return self._join(self._join(terms, right.left), right.right)
        joined = (others := self._read_plan(right)) | terms
        for name in terms.keys() & others:
            joined[name] = replace(terms[name], phrase=terms[name].phrase.intersect(others[name].phrase))
        return joined

    def _read_negation(self, plan: p.AntiJoin) -> _Terms:
        name = get_shared_variables(plan.left, plan.right)[0]
        excluded = self._build_phrase(self._read_plan(plan.right), name)
        if excluded.head and not excluded.clauses and not excluded.is_name and (label := self._find_link(plan.right)):
            clause = Clause("with no {} recorded", (label,))
        elif not excluded.head and [clause.template for clause in excluded.clauses] == ["with any {}"]:
            clause = Clause("with no {} recorded", excluded.clauses[0].arguments)
        else:
            clause = Clause(
                "that [are|is] not {}" if excluded.is_name else "that [are|is] not recorded as {}", (excluded.format(),)
            )
        return _add_clause(self._read_plan(plan.left), name, clause)

    def _find_link(self, plan: p.Plan) -> str:
        """The label of the last step of `plan`, for a step that only has to exist. Empty if there is no step."""
        triples = [node for node in walk_plan(plan) if isinstance(node, p.Triple)]
        label = self._get_label(triples[-1].predicates) if triples else ""
        return f"“{label}” link" if triples and triples[-1].predicates[0].startswith(p.INVERSE_PREFIX) else label

    def _read_group(self, plan: p.Group) -> _Terms:
        source = self._read_plan(plan.source)
        terms = {key: self._flatten(source, key, {}) for key in plan.keys}
        return terms | {entry.variable: self._read_aggregate(source, entry, plan.keys) for entry in plan.aggregates}

    def _read_aggregate(self, source: _Terms, aggregate: p.Aggregate, keys: tuple[str, ...]) -> _Term:
        operand, is_count = source[aggregate.argument], aggregate.function == p.AggregateFunction.COUNT
        prefix = "number of" if is_count else _AGGREGATES[aggregate.function]
        if not keys:
            text = self._build_phrase(source, aggregate.argument).format().removeprefix("the ")
            return _Term(NounPhrase(f"the {prefix} {text}"), amount=operand.amount)
        if is_count:
            label = f"{prefix} {operand.phrase.head or (pluralize(operand.label) if operand.label else 'things')}"
        else:
            is_extreme = aggregate.function in (p.AggregateFunction.MIN, p.AggregateFunction.MAX)
            label = f"{prefix} " * (not is_extreme) + (operand.label or "value")
        return _Term(NounPhrase(), keys[0], label, None, operand.amount, is_count)

    def _read_slice(self, plan: p.Slice) -> _Terms:
        terms, key = self._read_plan(plan.source), plan.source.keys[0]
        term = terms[key.variable]
        is_date = bool(term.amount and term.amount.is_date)
        ends = ("fewest", "most") if term.is_count else ("earliest", "latest") if is_date else ("lowest", "highest")
        rank = f"{format_ordinal(plan.offset + 1)} " * bool(plan.offset) + f"{plan.limit} " * (plan.limit > 1)
        label = term.label.removeprefix("number of ") if term.is_count else term.label or "name"
        return _add_clause(
            terms, term.owner or key.variable, Clause("with the {}{} {}", (rank, ends[key.descending], label))
        )

    def _add_condition(self, terms: _Terms, condition: e.Expression) -> _Terms:
        name = next(iter(e.list_variables(condition)), next(iter(terms)))
        term = terms[name]
        match condition:
            case e.Call(Function.AND, (left, right)):
                return self._add_condition(self._add_condition(terms, left), right)
            case e.Call(Function.NOT, (e.Call(Function.SAME, (e.Variable(), e.Variable())),)):
                return terms  # it goes without saying that a thing is not compared with itself
            case e.Call(Function.NOT, (e.Call(Function.SAME, (e.Variable(), e.Constant(excluded))),)):
                return _add_clause(terms, name, Clause("other than {}", (self._get_name(excluded),)))
            case e.Call(Function.DURING, (_, e.Instant() as start, e.Instant() as end)):
                bounds = (("from", start, e.MIN_INSTANT), ("before", end, e.MAX_INSTANT))
                words = (f"{word} {_format_instant(bound)}" for word, bound, open_end in bounds if bound != open_end)
                return _add_clause(terms, name, Clause("at some time {}", (" and ".join(words) or "on record",)))
            case e.Call(function, (_, e.String(text))):
                return _add_clause(terms, name, Clause("whose name {} “{}”", (function, text)))
            case e.Call(function, (left, right)) if function in e.COMPARISONS and term.label:
                signs = _DATE_SIGNS if term.amount and term.amount.is_date else _NUMBER_SIGNS
                operand = self._format_expression(terms, right, term.amount)
                return _add_clause(
                    terms, term.owner or name, Clause("with {} {} {}", (term.label, signs[function], operand))
                )
        text = self._format_expression(terms, condition, term.amount, term.owner)
        return _add_clause(terms, term.owner or name, Clause("for which {}", (text,)))

    def _format_expression(
        self, terms: _Terms, expression: e.Expression, amount: p.Amount | None = None, owner: str = ""
    ) -> str:
        """Numbers are in the unit of `amount`, and the attributes of the variable `owner` go by their labels."""
        match expression:
            case e.Variable(name):
                return (
                    f"the {terms[name].label}"
                    if owner and terms[name].owner == owner
                    else self._build_phrase(terms, name).format()
                )
            case e.Number(value):
                return format_stored_number(f"{value:.15g}", self._graph.find_unit(amount.unit) if amount else None)
            case e.Instant():
                return _format_instant(expression)
            case e.String(text):
                return f"“{text}”"
            case e.Constant(term):
                return self._get_name(term)
            case e.Call(function, arguments):
                template = _FUNCTIONS.get(function) or f"{{}} is {_NUMBER_SIGNS[function]} {{}}"
                return template.format(*(self._format_expression(terms, entry, amount, owner) for entry in arguments))
            case _:
                assert_never(expression)

    def _build_phrase(self, terms: _Terms, variable: str, origin: str = "") -> NounPhrase:
        """Everything that describes `variable`, other than by way of the variable `origin`."""
        term = terms[variable]
        phrase = term.phrase
        if term.owner and term.owner != origin:
            phrase = self._describe_target(term, self._build_phrase(terms, term.owner, variable)).intersect(phrase)
        for name, child in terms.items():
            if (
                child.owner == variable
                and name != origin
                and (target := self._build_phrase(terms, name, variable)) != NounPhrase()
            ):
                phrase = replace(phrase, clauses=(*phrase.clauses, self._describe_owner(child, target.format())))
        return phrase

    def _describe_target(self, term: _Term, owner: NounPhrase) -> NounPhrase:
        triple = term.triple
        relation_ids = self._graph.parse_relations(triple.predicates[:1]) if triple else ()
        if not triple or not relation_ids:
            return NounPhrase(describe_object(term.label, owner.format()))
        relation_id = relation_ids[0]
        if triple.repeat and is_inverse(relation_id):
            return NounPhrase("anywhere" if triple.repeat == "*" else "").add_clause("in {}", owner.format())
        if triple.repeat:
            return NounPhrase("places").add_clause("that [contain|contains] {}", owner.format())
        if (
            not is_direct(relation_id)
            and get_role(relation_id) != Role.QUALIFIER
            and not is_statement_entry(relation_id)
        ):
            return owner  # leaving a statement adds nothing to entering it
        if is_inverse(relation_id):
            clause = describe_subject(term.label, owner.format())
            is_anywhere = owner.head == "anywhere" and clause.template.endswith(" in {}")
            return NounPhrase(
                "", (replace(clause, template=clause.template.replace(" in {}", " {}")) if is_anywhere else clause,)
            )
        return NounPhrase(describe_object("current " * triple.is_current + term.label, owner.format()))

    def _describe_owner(self, term: _Term, target_text: str) -> Clause:
        if term.triple and term.triple.predicates[0].startswith(p.INVERSE_PREFIX):
            return Clause("that [are|is] {}", (describe_object(term.label, target_text),))
        return describe_subject(term.label, target_text)


def _add_clause(terms: _Terms, variable: str, clause: Clause) -> _Terms:
    phrase = terms[variable].phrase
    return terms | {variable: replace(terms[variable], phrase=replace(phrase, clauses=(*phrase.clauses, clause)))}


def _format_instant(instant: e.Instant) -> str:
    day = f"-{instant.month:02d}-{instant.day:02d}" if (instant.month, instant.day) != (1, 1) else ""
    return format_date(f"{'-' * (instant.year < 0)}{abs(instant.year):04d}{day}")

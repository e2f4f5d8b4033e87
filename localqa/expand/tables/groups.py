"""Resolve a request for aggregates, overall or for each group."""

from dataclasses import replace

from localqa.analyze.rules import ADJECTIVES, stem
from localqa.expand.candidate import DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.expand.subquestions import SubQuestions
from localqa.expand.tables.aggregates import aggregate_amount, find_numeric_relation
from localqa.expand.tables.assembly import Table
from localqa.expand.tables.attributes import (
    MAX_ZERO_COUNT,
    NAMED_PROBABILITY,
    AttributeResolver,
    is_generic_noun,
    make_count_name,
)
from localqa.expand.tables.compounds import find_authorship
from localqa.expand.tables.directives import Directives, Sort
from localqa.expand.tables.fields import Field, Subject, convert_to_amount, make_subject
from localqa.expand.tables.group_requests import COUNT, GroupRequest, Measure
from localqa.expand.tables.phrases import IT, WORDS, Phrase, to_singular
from localqa.expand.tables.relation_lookup import score_name
from localqa.expand.tables.requests import Attribute
from localqa.expand.tables.subjects import resolve_subject
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, join_all, scan_subjects, select_variable
from localqa.logical_form.expressions import call
from localqa.store.schema import Kind

_PERIOD_LENGTHS = {"year": 1, "decade": 10, "century": 100}


class GroupResolver:
    def __init__(self, state: SearchState, questions: SubQuestions) -> None:
        self._state, self._questions = state, questions

    def resolve(self, request: GroupRequest, directives: Directives) -> Table | None:
        table = self._group_by_set(request) if IT.symbol in request.members.symbols else self._group_by_facts(request)
        if not table:
            return None
        key_count = len(request.keys)
        first = table.fields[key_count]
        if threshold := request.threshold:
            rows = p.Join(table.rows, first.pattern) if first.pattern else table.rows
            table = replace(table, rows=p.Filter(rows, call(threshold.sign, first.value, threshold.value)))
        if not request.shows_measures:
            table = replace(table, fields=(*table.fields[:key_count], replace(first, is_requested=False)))
        for sort in directives.sorts:
            if not (key := _find_sort_key(sort, table.fields, key_count)):
                return None
            table = table.add_sort(key, sort.is_descending(key.is_date))
        if key_count and not table.sorts:
            is_period = bool(table.fields[0].value)
            table = table.add_sort(table.fields[0 if is_period else key_count], not is_period)
        return replace(table, limit=directives.limit)

    def _group_by_facts(self, request: GroupRequest) -> Table | None:
        """The keys are facts of the members: "the films by composer"."""
        if not (members := self._resolve_members(request)):
            return None
        if request.measures == (COUNT,) and not request.shows_measures and not self._is_literal(request, members):
            return None
        resolver, rows, keys = AttributeResolver(self._state, self._questions, members.plan), members.plan, []
        for phrase in request.keys:
            if not (key := self._resolve_key(resolver, phrase, request.verb)) or not key.pattern:
                return None
            rows, is_verb = p.Join(rows, key.pattern), key.name.rpartition(" ")[2] in WORDS["preposition"]
            key = replace(key, name=phrase.singular) if is_verb else key
            keys.append(replace(key, pattern=None))
        variables = tuple(key.variable for key in keys)
        fields = [
            self._aggregate(resolver, rows, variables, measure, ANSWER, request.members) for measure in request.measures
        ]
        if not all(measures := [field for field in fields if field]) or len(measures) < len(fields):
            return None
        assert measures[0].pattern is not None
        if not keys:
            rows = join_all(measures[0].pattern, (field.pattern for field in measures[1:] if field.pattern))
            return Table(rows, tuple(replace(field, pattern=None) for field in measures), parts=(members.field,))
        return Table(
            measures[0].pattern, (*keys, replace(measures[0], pattern=None), *measures[1:]), parts=(members.field,)
        )

    def _is_literal(self, request: GroupRequest, members: Subject) -> bool:
        """Whether "departments with at least two employees" names a class and its relation, and no stored count."""
        is_named = AttributeResolver(self._state, self._questions, members.plan).find_named(request.keys[0])
        is_stored = find_numeric_relation(self._state.graph, "number of" + request.members) or find_numeric_relation(
            self._state.graph, request.members
        )
        return isinstance(members.plan, p.ClassScan) and bool(is_named) and is_stored is None

    def _resolve_members(self, request: GroupRequest) -> Subject | None:
        if request.members:
            return resolve_subject(self._state, self._questions, request.members)
        # "The average salary per department" is over everything that has a salary.
        if (relation_id := find_numeric_relation(self._state.graph, request.measures[0].attribute)) is None:
            return None
        return make_subject(scan_subjects(self._state.get_predicate(relation_id)), "name", (), NAMED_PROBABILITY)

    def _resolve_key(self, resolver: AttributeResolver, noun: Phrase, verb: Phrase) -> Field | None:
        if noun.find("period"):
            return self._resolve_period(resolver, noun, verb)
        stems = set(map(stem, noun.symbols))
        is_light = all(
            symbol in WORDS["light_verb"] or stem(symbol) in stems or symbol == IT.symbol
            for symbol in verb.content.symbols
        )
        named = resolver.find_named(noun)
        if named and is_light:
            return _add_phrase_step(named, verb)
        if is_light and (field := resolver.ask(noun)):
            return _add_phrase_step(field, verb)
        if verb.has_word("pronoun"):
            return resolver.ask("Which" + noun + "does IT" + verb.drop(*WORDS["pronoun"]))
        if not verb:
            return resolver.ask("Which" + noun + "is IT in")
        if IT.symbol in verb.symbols:
            return resolver.ask("Which" + noun + verb)
        verb = verb.trim("auxiliary") or verb
        fields = resolver.ask("Which" + noun + verb + IT), resolver.ask("Which" + noun + "did IT" + verb + "in")
        return max(filter(None, fields), key=lambda field: field.probability, default=None)

    def _resolve_period(self, resolver: AttributeResolver, noun: Phrase, verb: Phrase) -> Field | None:
        """The year, decade or century of a date, or of a number that is a year."""
        match = noun.find("period")
        assert match is not None
        unit, event = to_singular(match["unit"].symbols[0]), match["before"] + match["after"]
        if event.content:
            field = resolver.find_named(event + "year") or resolver.resolve(
                Attribute(match["before"] + "date" + match["after"])
            )
        elif set(verb.content.symbols) - WORDS["light_verb"]:
            field = resolver.ask("When was IT" + verb.trim("auxiliary"))
        else:
            field = resolver.find_hinted(ADJECTIVES["early"].hints, Kind.DATE) or resolver.find_named(Phrase() + "year")
        if not (amount := field and resolver.to_amount(field)) or not amount.pattern:
            return None
        year, length = (
            call("year", amount.value) if amount.is_date else call("floor", amount.value),
            _PERIOD_LENGTHS[unit],
        )
        period = year if length == 1 else call("*", call("floor", call("/", year, length)), length)
        variable = resolver.create_variable()
        field = replace(
            amount,
            name=f"{unit} of {amount.name}" if amount.is_date else unit,
            variable=variable,
            pattern=p.Extend(amount.pattern, variable, period),
            value=variable,
            is_date=False,
        )
        return _add_phrase_step(field, noun + verb)

    def _group_by_set(self, request: GroupRequest) -> Table | None:
        """The keys are a set, and the members are facts of each key: "the children of each of A and B"."""
        if not (keys := resolve_subject(self._state, self._questions, request.keys[0])):
            return None
        resolver = AttributeResolver(self._state, self._questions, keys.plan)
        members = (
            resolver.find_regional_members(request.members)
            or self._resolve_by_role(resolver, request)
            or resolver.resolve_members(request.members)
        )
        if not members or not members.pattern:
            return None
        rows = p.Join(keys.plan, members.pattern)
        member_resolver = AttributeResolver(
            self._state, self._questions, select_variable(rows, members.variable), members.variable
        )
        fields = [
            resolver.to_amount(members) or resolver.count_facts(members, request.members)
            if measure == COUNT
            else self._aggregate(member_resolver, rows, (ANSWER,), measure, members.variable, request.members)
            for measure in request.measures
        ]
        key = replace(keys.field, name=" ".join(request.role.symbols) or keys.field.name)
        if not all(fields):
            return None
        first, *others = filter(None, fields)
        if isinstance(first.pattern, p.Group) and self._state.count_nodes(keys.plan) > MAX_ZERO_COUNT:
            return Table(first.pattern, (key, replace(first, pattern=None), *others), parts=(members,))
        return Table(keys.plan, (key, first, *others), parts=(members,))

    def _resolve_by_role(self, resolver: AttributeResolver, request: GroupRequest) -> Field | None:
        """ "The films of A and of B, per director" are those whose director they are."""
        nouns = request.members.content.drop(IT.symbol)
        if len(nouns) != 1 or not request.role:
            return None
        authorship = find_authorship(self._state, resolver.plan, nouns)
        if authorship and score_name(self._state.graph, authorship.relation_id, request.role):
            return None  # `resolve_members` chooses that relation anyway
        return resolver.ask("Which" + nouns + "have the" + request.role + IT)

    def _aggregate(
        self,
        resolver: AttributeResolver,
        rows: p.Plan,
        keys: tuple[str, ...],
        measure: Measure,
        member: str,
        noun: Phrase,
    ) -> Field | None:
        variable = resolver.create_variable()
        if measure == COUNT:
            return Field(
                make_count_name(noun),
                variable,
                p.Group(rows, keys, (p.Aggregate(variable, measure.function, member),)),
                value=variable,
            )
        field = resolver.resolve(Attribute(measure.attribute))
        amount = field and convert_to_amount(self._state, rows, field)
        return aggregate_amount(rows, keys, measure.function, amount) if amount else None


def _add_phrase_step(field: Field, phrase: Phrase) -> Field:
    return replace(field, steps=(*field.steps, DerivationStep(StepKind.TABLE, phrase.mask, 0)))


def _find_sort_key(sort: Sort, fields: tuple[Field, ...], key_count: int) -> Field | None:
    """The column that `sort` names, by default the first aggregate."""
    if sort.is_alphabetical or is_generic_noun(sort.key, "identity"):
        return fields[0]
    words = {to_singular(symbol) for symbol in sort.key.content.symbols}
    if not words and sort.more is None and sort.later is not None:
        return fields[0] if fields[0].value else None
    ordered = (*fields[key_count:], *fields[:key_count])
    named = (
        field
        for field in ordered
        if words <= {*map(to_singular, field.name.split()), *(WORDS["sort_value"] - WORDS["time"])}
    )
    return next(named, None)

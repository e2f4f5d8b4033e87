"""Resolve a request for a subject with its attributes, in a given order."""

from dataclasses import replace

import numpy as np

from localqa.analyze.rules import ADJECTIVES, HINTS
from localqa.expand.state import SearchState
from localqa.expand.subquestions import SubQuestions
from localqa.expand.tables.assembly import Table
from localqa.expand.tables.attributes import NAMED_PROBABILITY, AttributeResolver, is_generic_noun, make_count_name
from localqa.expand.tables.directives import Directives, Sort
from localqa.expand.tables.fields import STATEMENT, Field, Subject, convert_to_amount
from localqa.expand.tables.patterns import merge_dependent_fields
from localqa.expand.tables.phrases import IT, Phrase
from localqa.expand.tables.qualifiers import Statements, find_statements
from localqa.expand.tables.relation_lookup import get_hint_rank
from localqa.expand.tables.requests import Attribute, TableRequest
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, join_all
from localqa.logical_form.traversal import get_variables
from localqa.store.schema import Kind

MAX_VALUES_PER_NAME = 2.5  # on average, for one attribute of several names to be a table without saying so


class ListingResolver:
    def __init__(self, state: SearchState, questions: SubQuestions, subject: Subject) -> None:
        self._state, self._subject = state, subject
        self._attributes = AttributeResolver(state, questions, subject.plan)
        self._statements: Statements | None = find_statements(state, subject.plan)

    def resolve(self, request: TableRequest, directives: Directives) -> Table | None:
        """None unless every attribute and every sort key is resolved."""
        fields, unresolved = [replace(self._subject.field, is_requested=request.shows_subject)], []
        for attribute in request.attributes:
            is_sort_value = directives.sorts and (
                is_generic_noun(attribute.phrase, "sort_value") or attribute.phrase.symbols == ("how", "many")
            )
            if field := None if is_sort_value and not attribute.expansions else self._resolve_attribute(attribute):
                fields += [field]
            elif is_generic_noun(attribute.phrase, "identity"):
                fields[0] = replace(fields[0], is_requested=True)
            elif is_sort_value or (directives.sorts and _is_vague(attribute.phrase)):
                unresolved.append(attribute)
            else:
                return None
        if not (merged := merge_dependent_fields(self._state, self._subject.plan, fields)):
            return None
        table = Table(self._subject.plan, tuple(merged), limit=directives.limit)
        for sort in directives.sorts:
            if not (key := self._resolve_sort_key(sort, table.fields)):
                return None
            table = table.add_sort(key, sort.is_descending(key.is_date))
        if unresolved:
            shown = table.sorts[0].field.variable
            table = replace(
                table,
                fields=tuple(
                    replace(field, is_requested=True) if field.variable == shown else field for field in table.fields
                ),
            )
        if self._statements and any(
            STATEMENT in get_variables(field.pattern) for field in table.fields if field.pattern
        ):
            table = self._statements.attach(self._state, table)
        if directives.body.has_word("distinct") and not table.fields[0].is_requested and not table.sorts:
            rows = join_all(table.rows, (field.pattern for field in table.fields[1:2] if field.pattern))
            table = replace(table, rows=rows, fields=table.fields[1:], parts=table.fields[:1])
        return table if request.is_explicit or self._is_table_likelier(request, fields[-1]) else None

    def _resolve_attribute(self, attribute: Attribute) -> Field | None:
        if is_generic_noun(attribute.phrase, "identity") and not attribute.expansions:
            return None
        for phrase in (*attribute.expansions, attribute.phrase):
            if self._statements and (field := self._statements.find_field(self._attributes, phrase)):
                return field
        if is_generic_noun(attribute.phrase, "identity"):
            return next(filter(None, map(self._attributes.find_named, attribute.expansions)), None)
        return self._attributes.resolve(attribute)

    def _convert_to_amount(self, field: Field | None) -> Field | None:
        is_qualifier = field and field.pattern and STATEMENT in get_variables(field.pattern)
        rows = self._statements.rows if self._statements and is_qualifier else self._subject.plan
        return field and convert_to_amount(self._state, rows, field)

    def _resolve_sort_key(self, sort: Sort, fields: tuple[Field, ...]) -> Field | None:
        if is_generic_noun(sort.key, "identity") or (sort.is_alphabetical and not sort.key):
            return fields[0]
        if not sort.key:
            return self._find_implied_key(sort, fields)
        if not (field := self._resolve_named_key(sort, fields)):
            # "The least extensive ones, smallest first".
            is_restated = sort.hints and sort.has_adjective_key
            return self._find_implied_key(sort, fields) if is_restated else None
        shown = next((other for other in fields[1:] if other.has_same_facts(field)), None)
        key = replace(shown, steps=shown.steps + field.steps) if shown else field
        if amount := self._convert_to_amount(key):
            return amount
        if sort.is_alphabetical or not (sort.hints or sort.prefers_descending or sort.is_superlative):
            return key
        # "The most awards" ranks by their number.
        return self._attributes.count_facts(field, sort.key) if make_count_name(sort.key) != "count" else None

    def _resolve_named_key(self, sort: Sort, fields: tuple[Field, ...]) -> Field | None:
        key, attributes = sort.key, self._attributes
        if key.find("counted") or key.starts_with("sum", "average"):
            return attributes.resolve(Attribute(key))
        if field := self._resolve_exact(key):
            return field
        if sort.is_superlative and not sort.hints and key.has_plural:
            return attributes.resolve_count(key)
        # "In order of birth, with the dates", "by size".
        hints = HINTS.get(key.symbols[0], "") if len(key) == 1 else ""
        hints = ADJECTIVES["early"].hints if is_generic_noun(key, "time") else hints
        if hints and (field := self._find_implied_key(replace(sort, hints=hints, more=True, later=True), fields)):
            return field
        questions = [
            key,
            *(["When was IT" + key] if key.find("participle") or (sort.more is None and len(key) == 1) else []),
        ]
        candidates = [field for phrase in questions if (field := attributes.ask(phrase))]
        return max(
            candidates, key=lambda field: (self._convert_to_amount(field) is not None, field.probability), default=None
        )

    def _resolve_exact(self, key: Phrase) -> Field | None:
        if self._statements and (field := self._statements.find_field(self._attributes, key)):
            return field
        field = self._attributes.find_named(key)
        if field and self._convert_to_amount(field):
            return field
        return self._attributes.find_named("date of" + key) or field

    def _find_implied_key(self, sort: Sort, fields: tuple[Field, ...]) -> Field | None:
        """The number or date that an adjective sorts by: a column if one fits, else the likeliest relation."""
        kinds = [
            kind for kind, direction in ((Kind.NUMBER, sort.more), (Kind.DATE, sort.later)) if direction is not None
        ]
        amounts = [amount for field in fields[1:] if (amount := self._convert_to_amount(field))]
        amounts = [amount for amount in amounts if not kinds or (Kind.DATE if amount.is_date else Kind.NUMBER) in kinds]
        if hinted := [amount for amount in amounts if get_hint_rank(amount.name, sort.hints) is not None]:
            return hinted[0]
        if not sort.hints:
            return amounts[0] if len(amounts) == 1 else None if amounts or sort.is_superlative else fields[-1]
        is_temporal = kinds == [Kind.DATE] and "birth" not in sort.hints
        field = self._statements.find_time(self._attributes) if self._statements and is_temporal else None
        field = field or self._attributes.find_hinted(sort.hints, *kinds, Kind.NUMBER)
        return self._convert_to_amount(field) or (amounts[0] if len(amounts) == 1 else None)

    def _is_table_likelier(self, request: TableRequest, field: Field) -> bool:
        """Whether a question that has no word for a table asks for one, not for a filter or an intersection."""
        if not field.pattern or field.value or self._state.question.get_trigger_mask("sum", "average", "share"):
            return False
        rows = self._state.evaluator.evaluate(p.Join(self._subject.plan, field.pattern)).columns
        node_count, values = self._state.count_nodes(self._subject.plan), rows[field.variable]
        if request.subject.symbols != ("LIST",):
            # "With" filters by what few members have.
            return field.probability >= NAMED_PROBABILITY and len(np.unique(rows[ANSWER])) > node_count / 2 > 0.5
        if (self._state.graph.kinds[values] >= Kind.TEXT).all():
            return True
        is_shared = np.unique(values, return_counts=True)[1].max(initial=0) == node_count
        is_forward = bool(field.last_triple and not field.last_triple.predicates[0].startswith(p.INVERSE_PREFIX))
        return is_forward and not is_shared and len(values) <= MAX_VALUES_PER_NAME * node_count


def _is_vague(phrase: Phrase) -> bool:
    """Whether `phrase` names no attribute of its own: "what they made", "how much"."""
    return phrase.drop(IT.symbol).is_empty

"""Resolve the phrases that name the columns of a table, as fields of a set of nodes."""

from dataclasses import replace
from functools import cached_property, reduce
from itertools import count

from localqa.expand.candidate import DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.expand.subquestions import SubAnswer, SubQuestions
from localqa.expand.tables.aggregates import aggregate_amount, find_numeric_relation
from localqa.expand.tables.compounds import COMPOUND_PROBABILITY, Authorship, find_authorship, find_regional_class
from localqa.expand.tables.fields import Field, convert_to_amount
from localqa.expand.tables.group_requests import get_function, split_operand
from localqa.expand.tables.patterns import build_row_pattern
from localqa.expand.tables.phrases import IT, WORDS, Phrase, make_phrase, to_singular
from localqa.expand.tables.relation_lookup import (
    Supports,
    find_hinted_relation,
    find_named_relation,
    get_forward_supports,
)
from localqa.expand.tables.requests import Attribute
from localqa.expand.tables.subjects import covers_phrase
from localqa.expand.tense import is_present_tense
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, join_all, rename_answer, select_variable
from localqa.store.graph import make_singleton_array
from localqa.store.relation_ids import is_inverse, to_direct
from localqa.store.schema import Kind

NAMED_PROBABILITY, HINTED_PROBABILITY = 0.97, 0.85
MAX_ZERO_COUNT = 300
MIN_UNCOVERED_PROBABILITY = 0.7  # of a sub-question that only its pattern as a whole explains


def is_generic_noun(phrase: Phrase, word_list: str) -> bool:
    """Whether the only content word of `phrase` is in `word_list`, in the singular or the plural."""
    symbols = [symbol for symbol in phrase.content.symbols if symbol != IT.symbol]
    return len(symbols) == 1 and to_singular(symbols[0]) in WORDS[word_list]


class AttributeResolver:
    """Finds fields of the set plan `plan`. Their patterns start at the variable `owner`."""

    def __init__(self, state: SearchState, questions: SubQuestions, plan: p.Plan, owner: str = ANSWER) -> None:
        self.state, self.plan = state, plan
        self._questions, self._owner, self._indices = questions, owner, count(1)

    @cached_property
    def supports(self) -> Supports:
        return get_forward_supports(self.state.summarize_relations(self.plan))

    def create_variable(self) -> str:
        return f"{self._owner}_field{next(self._indices)}"

    def resolve(self, attribute: Attribute) -> Field | None:
        phrase = attribute.phrase
        for variant in (*attribute.expansions, phrase):
            if field := self.find_named(variant):
                return field
        if phrase.find("counted"):
            return self.resolve_count(phrase)
        if (match := phrase.find("aggregated")) and (
            field := self._resolve_aggregate(match["function"], match["rest"])
        ):
            return field
        if attribute.expansions and is_generic_noun(phrase, "relational"):
            phrase = attribute.expansions[0]
        return self.ask(phrase)

    def find_named(self, phrase: Phrase) -> Field | None:
        """The relation of which `phrase` is a name."""
        if phrase.find("wh_head") or IT.symbol in phrase.symbols:
            return None
        relation_id = find_named_relation(self.state.graph, self.supports, phrase)
        return None if relation_id is None else self.make_field(relation_id, phrase.mask, NAMED_PROBABILITY)

    def find_hinted(self, hints: str, *kinds: Kind) -> Field | None:
        relation_id = find_hinted_relation(self.state.graph, self.supports, hints, kinds)
        return None if relation_id is None else self.make_field(relation_id, 0, HINTED_PROBABILITY)

    def make_field(self, relation_id: int, mask: int, probability: float, owner: str = "") -> Field:
        variable, step = self.create_variable(), DerivationStep(StepKind.TABLE, mask, 0, to_direct(relation_id))
        pattern = p.Triple(owner or self._owner, (self.state.get_predicate(relation_id),), variable)
        return Field(self.state.graph.get_property(relation_id).names[0], variable, pattern, (step,), probability)

    def ask(self, phrase: Phrase) -> Field | None:
        """The field that a noun phrase or a clause about IT asks for."""
        is_clause, has_subject = bool(phrase.find("wh_head")), IT.symbol in phrase.symbols
        question = (phrase if is_clause else f"What {'is' if is_present_tense(self.state) else 'was'} the" + phrase) + (
            "" if has_subject else "of IT"
        )
        answer = self._questions.ask_about(question.text, self.state.evaluator.get_nodes(self.plan))
        if not answer or not answer.subject or not self._is_faithful(answer, phrase):
            return None
        variable = self.create_variable()
        if not (pattern := build_row_pattern(answer.candidate.plan, answer.subject, self.plan, self._owner, variable)):
            return None
        steps = tuple(step for step in answer.steps if step.mask)
        steps += (DerivationStep(StepKind.TABLE, phrase.mask & ~answer.covered_mask, 0),)
        return Field(self._make_column_name(answer, phrase), variable, pattern, steps, answer.probability)

    def _is_faithful(self, answer: SubAnswer, phrase: Phrase) -> bool:
        hops = [step for step in answer.candidate.steps if step.kind == StepKind.HOP]
        if len(hops) > 1 and not all(step.is_named for step in hops):
            return False
        is_sure = answer.probability >= MIN_UNCOVERED_PROBABILITY and not phrase.has_name
        return covers_phrase(self.state, answer, phrase) or (
            is_sure and len(phrase.content) <= 1 + (IT.symbol in phrase.symbols)
        )

    def _make_column_name(self, answer: SubAnswer, phrase: Phrase) -> str:
        if answer.candidate.has_step(StepKind.TOP_K):
            copula = phrase.find("copula")
            return (copula.after if copula else phrase).drop(IT.symbol).trim("determiner", "preposition").text
        graph, path = self.state.graph, answer.candidate.path
        classes = [step.class_mention.rdf_class.node for step in answer.steps if step.class_mention]
        if classes and path and is_inverse(path[-1]):
            return graph.get_name(classes[-1])
        if answer.candidate.has_step(StepKind.QUALIFIER):
            path = path[-1:]
        labels = (
            graph.get_property(entry).names[0] + " of" * (is_inverse(entry) and len(path) == 1)
            for entry in reversed(path)
        )
        return " of ".join(labels).replace(" of of", "") or "value"

    def _resolve_aggregate(self, function: Phrase, operand: Phrase) -> Field | None:
        """ "The average budget of IT's films", or "average salary" of whatever related things have a salary."""
        for attribute, members in split_operand(operand, None):
            if (
                not (link := self.resolve_members(members) if members else self._find_relation_to_subjects(attribute))
                or not link.pattern
            ):
                continue
            rows = p.Join(self.plan, link.pattern)
            resolver = AttributeResolver(
                self.state, self._questions, select_variable(rows, link.variable), link.variable
            )
            if (field := resolver.find_named(attribute)) and (amount := convert_to_amount(self.state, rows, field)):
                amount = replace(amount, steps=link.steps + amount.steps, probability=link.probability)
                return aggregate_amount(rows, (ANSWER,), get_function(function), amount)
        return None

    def _find_relation_to_subjects(self, attribute: Phrase) -> Field | None:
        """The only relation that leads to things with the number `attribute`."""
        graph, summary = self.state.graph, self.state.summarize_relations(self.plan)
        if (numeric_id := find_numeric_relation(graph, attribute)) is None or numeric_id in self.supports:
            return None
        relation_ids = summary.relation_ids[graph.edges.find_lists(summary.samples, numeric_id)[1]].tolist()
        return self.make_field(relation_ids[0], 0, HINTED_PROBABILITY) if len(relation_ids) == 1 else None

    def resolve_count(self, phrase: Phrase) -> Field | None:
        """ "How many children IT has": a stored number, or else the number of facts."""
        match = phrase.find("counted")
        field = self.resolve_members(match["rest"] if match else phrase)
        return field and (self.to_amount(field) or self.count_facts(field, (match["rest"] if match else phrase)))

    def resolve_members(self, phrase: Phrase) -> Field | None:
        """The things that `phrase` relates to IT: "the films of IT", "children did IT have"."""
        phrase = phrase.trim("determiner")
        nouns = phrase.content.drop(IT.symbol, *WORDS["light_verb"])
        if authorship := find_authorship(self.state, self.plan, nouns):
            return self._make_works_field(authorship)
        if field := self.find_named(nouns) or self.find_named("number of" + nouns):
            return field
        if phrase.symbols[:2] == (IT.symbol, "'s"):
            phrase = phrase[2:] + "of IT"
        phrase = phrase if IT.symbol in phrase.symbols else phrase + "of IT"
        if phrase.has_word("auxiliary"):
            return self.ask("Which" + phrase)
        fields = [self.ask("What are the" + phrase)]
        if phrase.symbols[-2:] == ("of", IT.symbol):
            fields += [self.ask("What are the" + phrase[:-2] + make_phrase(f"{word} IT")) for word in ("by", "in")]
        return max(
            filter(None, fields), key=lambda field: field.probability * self._count_rows(field) ** 0.25, default=None
        )

    def find_regional_members(self, phrase: Phrase) -> Field | None:
        """ "The counties in IT", if each of the named regions has a class of its own for them."""
        noun, variable, evaluator = phrase.content.drop(IT.symbol), self.create_variable(), self.state.evaluator
        if not isinstance(self.plan, p.Values):
            return None
        patterns: list[p.Plan] = []
        for region in evaluator.get_nodes(self.plan).tolist():
            if not (rdf_class := find_regional_class(self.state, region, noun)):
                return None
            members = rename_answer(self.state.get_class_scan(rdf_class), variable)
            patterns.append(p.Join(evaluator.make_values(make_singleton_array(region)), members))
        return Field(noun.singular, variable, reduce(p.Union, patterns), (), COMPOUND_PROBABILITY)

    def _make_works_field(self, authorship: Authorship) -> Field:
        field = self.make_field(authorship.relation_id, 0, COMPOUND_PROBABILITY)
        if not authorship.class_mention or not field.pattern:
            return replace(field, name="work")
        rdf_class = authorship.class_mention.rdf_class
        pattern = p.Join(field.pattern, rename_answer(self.state.get_class_scan(rdf_class), field.variable))
        steps = (self.state.make_class_step(StepKind.TYPE_FILTER, authorship.class_mention),)
        return replace(field, name=self.state.graph.get_name(rdf_class.node), pattern=pattern, steps=steps)

    def _count_rows(self, field: Field) -> int:
        return len(self.state.evaluator.evaluate(p.Join(self.plan, field.pattern))) if field.pattern else 0

    def count_facts(self, field: Field, noun: Phrase) -> Field:
        """The number of values of `field`. In a large set, most of which may have none, those get no count."""
        variable = self.create_variable()
        rows = join_all(
            self.plan,
            [field.pattern] if field.pattern else [],
            optional=self.state.count_nodes(self.plan) <= MAX_ZERO_COUNT,
        )
        group = p.Group(rows, (ANSWER,), (p.Aggregate(variable, p.AggregateFunction.COUNT, field.variable),))
        return replace(field, name=make_count_name(noun), variable=variable, pattern=group, value=variable)

    def to_amount(self, field: Field) -> Field | None:
        return convert_to_amount(self.state, self.plan, field)


def make_count_name(members: Phrase) -> str:
    """ "Number of films", after the first plural noun of `members`."""
    plurals = (word.symbol for word in members.content.words if to_singular(word.symbol) != word.symbol)
    return f"number of {noun}" if (noun := next(plurals, None)) else "count"

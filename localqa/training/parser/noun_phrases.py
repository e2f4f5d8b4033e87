"""Generate English descriptions of a class's members, with the conditions that they state."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from localqa.parse.schema import Item, ItemKind
from localqa.parse.sketch import Column, Condition, Keyword, Operand, Path, Sketch, SketchError, Step
from localqa.training.parser.drafts import make_text_operand
from localqa.training.parser.graphs import TrainingGraph
from localqa.training.parser.lexicon import Lexicon

COMPARISON_PHRASES = {
    ">": ["more than {}", "over {}", "above {}", "greater than {}", "higher than {}"],
    "<": ["less than {}", "under {}", "below {}", "lower than {}", "smaller than {}"],
    ">=": ["at least {}", "{} or more", "no less than {}"],
    "<=": ["at most {}", "{} or less", "no more than {}", "up to {}", "not above {}"],
    "=": ["{}", "exactly {}"],
}
_COUNT_PHRASES = {
    ">": ["more than {}", "over {}"],
    "<": ["fewer than {}", "less than {}"],
    ">=": ["at least {}", "{} or more"],
    "<=": ["at most {}", "no more than {}"],
    "=": ["exactly {}", "{}"],
}
_DATE_PHRASES = {
    ">": ["after {}", "later than {}"],
    "<": ["before {}", "prior to {}"],
    ">=": ["since {}", "in {} or later"],
    "=": ["in {}"],
}
_IRREGULAR_DEGREES = {
    "good": ("better", "best"),
    "bad": ("worse", "worst"),
    "big": ("bigger", "biggest"),
    "well paid": ("better paid", "best paid"),
    "badly paid": ("worse paid", "lowest paid"),
}
NUMBER_WORDS = ("2", "3", "4", "5", "10", "two", "three", "four", "five")


def to_plural(noun: str) -> str:
    if noun.endswith("person"):
        return noun.removesuffix("person") + "people"
    if noun.endswith("y") and noun[-2:-1] not in "aeou":
        return noun[:-1] + "ies"
    return noun if noun.endswith("s") else noun + ("es" if noun.endswith(("ch", "sh", "x")) else "s")


def format_adjective(adjective: str, is_superlative: bool) -> str:
    if adjective in _IRREGULAR_DEGREES:
        return _IRREGULAR_DEGREES[adjective][is_superlative]
    if len(adjective) > 5:
        return f"{'most' if is_superlative else 'more'} {adjective}"
    return adjective.removesuffix("e").replace("vy", "vi").replace("ty", "ti") + ("est" if is_superlative else "er")


@dataclass
class Description:
    """`head` is a noun phrase, and `clauses` are verb phrases that restrict it."""

    head: str
    clauses: list[str] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    groups: tuple[Column, ...] = ()


class NounPhraseGenerator:
    """Methods take the class to describe and its path from the root. They raise SketchError if it lacks an item."""

    def __init__(self, graph: TrainingGraph, lexicon: Lexicon, rng: random.Random) -> None:
        self._graph, self.lexicon, self.rng = graph, lexicon, rng

    def choose[T](self, options: Sequence[T]) -> T:
        if not options:
            raise SketchError("the class has no suitable item")
        return self.rng.choice(options)

    def choose_noun(self, key: Item | Step) -> str:
        return self.choose(self.lexicon[key].nouns)

    def list_attributes(self, owner: Item, *kinds: ItemKind) -> list[Item]:
        items = (item for item in self.lexicon if isinstance(item, Item) and item.domain is owner)
        return [item for item in items if item.kind in kinds and not (item.is_key or item.is_name or item.is_boolean)]

    def list_steps(self, owner: Item) -> list[Step]:
        return [step for step in self.lexicon if isinstance(step, Step) and step.source is owner]

    def get_name_item(self, owner: Item) -> Item:
        return self.choose([item for item in self._graph.schema.items if item.domain is owner and item.is_name])

    def choose_value(self, item: Item) -> str:
        value = self._graph.graph.get_name(self.choose(item.nodes.tolist()))
        if len(value) > 30:
            raise SketchError("the value is too long")
        return value[:4] if item.kind == ItemKind.DATE else value

    def join_clauses(self, description: Description) -> str:
        """The description as one noun phrase."""
        if not description.clauses:
            return description.head
        text = self.choose([" and ", " and that ", " and "]).join(description.clauses)
        verb, _, rest = text.partition(" ")
        if verb in ("are", "were", "have") and len(description.clauses) == 1 and self.rng.random() < 0.6:
            return f"{description.head} {'with ' * (verb == 'have')}{rest}"
        return f"{description.head} {self.choose(['that', 'that', 'which'])} {text}"

    def describe_entity(self, owner: Item, path: Path, depth: int = 0) -> Description:
        """One member, by its name or by its role for another entity."""
        roles = [Step(step.link, not step.is_inverse) for step in self.list_steps(owner)]
        roles = [step for step in roles if self.lexicon[step].nouns]
        if depth and roles and self.rng.random() < 0.25:
            step = self.choose(roles)
            other = self.describe_entity(step.source, (*path, Step(step.link, not step.is_inverse)), depth - 1)
            template = self.choose(["the {role} of {other}", "the {role} of {other}", "{other}'s {role}"])
            return Description(template.format(role=self.choose_noun(step), other=other.head), [], other.conditions)
        item = self.get_name_item(owner)
        name = self.choose_value(item)
        template = self.choose(
            ["{name}"] * 8 + ["the {noun} {name}", "the {name} {noun}", 'the {noun} named "{name}"', "{noun} '{name}'"]
        )
        return Description(
            template.format(name=name, noun=self.choose_noun(owner)),
            [],
            [_make_condition(Column(item, path), "=", name)],
        )

    def describe_members(
        self, owner: Item, path: Path, clause_count: int, is_plural: bool = True, depth: int = 1
    ) -> Description:
        noun = self.choose_noun(owner)
        description = Description(to_plural(noun) if is_plural else noun)
        if self.rng.random() < 0.3:
            self._add_category(description, owner, path, is_plural)
        adders = [self._add_relation] * 5 + [self._add_comparison] * 3 + [self._add_date, self._add_text_value]
        for _ in range(clause_count):
            self.choose(adders)(description, owner, path, depth)
        columns = [(entry.column, entry.operator) for entry in description.conditions if entry.connector == Keyword.AND]
        if len(set(columns)) < len(columns):
            raise SketchError("a column is restricted twice")
        return description

    def _add_category(self, description: Description, owner: Item, path: Path, is_plural: bool) -> None:
        """Qualify the head noun with a value, or replace it with a value that is a noun."""
        columns = [
            Column(item, path)
            for item in self.lexicon
            if isinstance(item, Item) and item.domain is owner and not item.is_name
        ]
        for step in self.list_steps(owner):
            names = (
                item for item in self.lexicon if isinstance(item, Item) and item.domain is step.target and item.is_name
            )
            columns += [Column(item, (*path, step)) for item in names if self.lexicon[item].has_noun_values]
        columns = [
            column
            for column in columns
            if (entry := self.lexicon[column.item]).has_noun_values
            or entry.frames
            or (column.item.is_boolean and entry.adjectives)
        ]
        if not columns:
            return
        column = self.choose(columns)
        phrases, value = self.lexicon[column.item], self.choose_value(column.item)
        if column.item.is_boolean:
            description.head = f"{'non-' * (value == 'false')}{phrases.adjectives[0]} {description.head}"
        elif phrases.has_noun_values:
            description.head = to_plural(value.lower()) if is_plural else value.lower()
        else:
            description.head = self.choose(phrases.frames).format(value).replace("#", description.head)
        description.conditions.append(_make_condition(column, "=", value))

    def _add_relation(self, description: Description, owner: Item, path: Path, depth: int) -> None:
        step = self.choose(self.list_steps(owner))
        verb, target_path, draw = self.choose(self.lexicon[step].verbs), (*path, step), self.rng.random()
        if depth and draw < 0.22:
            other = self.describe_members(step.target, target_path, 1, depth=depth - 1)
            other.head = self.choose(["", "the "]) + self.join_clauses(other)
        elif depth and draw < 0.27 and self.lexicon[step].nouns:
            other = self.describe_entity(owner, (*target_path, Step(step.link, not step.is_inverse)))
            verb = self.choose(["have the same # as {}", "share a # with {}"]).replace("#", self.choose_noun(step))
        else:
            other = self.describe_entity(step.target, target_path, depth)
            if draw > 0.92 and len(other.conditions[0].column.path) == len(target_path):
                second = self.describe_entity(step.target, target_path)
                template, connector = self.choose(
                    [("{} or {}", Keyword.OR), ("either {} or {}", Keyword.OR), ("both {} and {}", Keyword.INTERSECT)]
                )
                if second.conditions == other.conditions or (path and connector == Keyword.INTERSECT):
                    raise SketchError("the alternatives are equal")
                other = Description(
                    template.format(other.head, second.head),
                    [],
                    [*other.conditions, second.conditions[0]._replace(connector=connector)],
                )
        description.clauses.append(verb.format(other.head))
        description.conditions += other.conditions

    def _add_comparison(self, description: Description, owner: Item, path: Path, depth: int) -> None:
        item = self.choose(self.list_attributes(owner, ItemKind.NUMBER))
        column, phrases, noun, draw = Column(item, path), self.lexicon[item], self.choose_noun(item), self.rng.random()
        sign, value = self.choose([">", ">", "<", "<", ">=", "<=", "="]), self.choose_value(item)
        condition, amount = _make_condition(column, sign, value), self.choose(COMPARISON_PHRASES[sign]).format(value)
        if sign in "<>" and depth and draw < 0.3:
            if draw < 0.12:
                amount, subquery = self.choose(["average", "the average"]), Sketch((Column(item, (), Keyword.AVERAGE),))
            else:
                other = self.describe_entity(owner, ())
                amount, subquery = other.head, Sketch((Column(item),), set_first_connector(other.conditions))
            condition = condition._replace(operands=(subquery,))
            if phrases.adjectives:
                description.clauses.append(
                    f"are {format_adjective(phrases.adjectives[sign == '<'], False)} than {amount}"
                )
                return description.conditions.append(condition)
            amount = f"{self.choose(['higher', 'greater'] if sign == '>' else ['lower', 'smaller'])} than {amount}"
        elif draw > 0.9:
            bounds = sorted({value, self.choose_value(item)}, key=lambda text: (len(text), text))
            amount, condition = (
                f"between {bounds[0]} and {bounds[-1]}",
                _make_condition(column, "between", bounds[0], bounds[-1]),
            )
        templates = [f"have a {noun} of {{}}", f"have {noun} {{}}", *(phrases.verbs * 3 if draw >= 0.3 else ())]
        description.clauses.append(self.choose(templates).format(amount))
        return description.conditions.append(condition)

    def _add_date(self, description: Description, owner: Item, path: Path, depth: int) -> None:
        item, sign = self.choose(self.list_attributes(owner, ItemKind.DATE)), self.choose(list(_DATE_PHRASES))
        year, verbs = self.choose_value(item), [f"were {verb}" for verb in self.lexicon[item].verbs]
        verb = self.choose([*verbs * 3, f"have a {self.choose_noun(item)}"])
        description.clauses.append(f"{verb} {self.choose(_DATE_PHRASES[sign]).format(year)}")
        description.conditions.append(_make_condition(Column(item, path), sign, year))

    def _add_text_value(self, description: Description, owner: Item, path: Path, depth: int) -> None:
        item = self.choose(self.list_attributes(owner, ItemKind.TEXT))
        value, noun = self.choose_value(item), self.choose_noun(item)
        template, operator = self.choose([
            ("have the {noun} {value}", "="), ("have {value} as their {noun}", "="), ("have {noun} '{value}'", "="),
            ("have a {noun} other than {value}", "!="), ("have a {noun} containing '{value}'", "contains"),
            ("have a {noun} that starts with '{value}'", "starts"), ("have a {noun} ending in '{value}'", "ends"),
        ])  # fmt: skip
        value = value if "=" in operator else value[-3:] if operator == "ends" else value[:3]
        description.clauses.append(template.format(noun=noun, value=value))
        description.conditions.append(_make_condition(Column(item, path), operator, value))

    def add_quantifier(self, description: Description, owner: Item) -> None:
        """Add a clause on how many related things a member of the root class has: none, some or a number."""
        step, draw = self.choose(self.list_steps(owner)), self.rng.random()
        verb, noun = self.choose(self.lexicon[step].verbs), to_plural(self.choose_noun(step.target))
        if self.lexicon[step].nouns and self.rng.random() < 0.4:
            verb, noun = "have {}", to_plural(self.choose_noun(step))
        target = Column(step.target, (step,))
        negated_verb = (
            verb.replace(" ", " not ", 1)
            if verb.startswith(("are ", "were "))
            else self.choose(["do not ", "never ", "don't "]) + verb
        )
        if draw < 0.3:
            clause = self.choose([verb.format(f"no {noun}"), negated_verb.format(f"any {noun}")])
            conditions = [Condition(Keyword.EXCEPT, target, Keyword.EXISTS)]
        elif draw < 0.5 and verb != "have {}":
            other = self.describe_entity(step.target, (step,))
            clause, conditions = (
                negated_verb.format(other.head),
                [other.conditions[0]._replace(connector=Keyword.EXCEPT)],
            )
        elif draw < 0.62:
            clause, conditions = (
                verb.format(f"{self.choose(['any', 'some', 'at least one'])} {noun}"),
                [Condition(Keyword.AND, target, Keyword.EXISTS)],
            )
        else:
            sign, count = self.choose(list(_COUNT_PHRASES)), self.choose(NUMBER_WORDS)
            clause = verb.format(f"{self.choose(_COUNT_PHRASES[sign]).format(count)} {noun}")
            conditions, description.groups = (
                [_make_condition(target._replace(aggregate=Keyword.COUNT), sign, count)],
                (Column(owner),),
            )
        description.clauses.append(clause)
        description.conditions += conditions


def _make_condition(column: Column, operator: str, *texts: str) -> Condition:
    operands: tuple[Operand, ...] = tuple(map(make_text_operand, texts))
    return Condition(Keyword.AND, column, Keyword(operator), operands)


def set_first_connector(conditions: list[Condition]) -> tuple[Condition, ...]:
    is_first_and = bool(conditions) and conditions[0].connector == Keyword.AND
    return (conditions[0]._replace(connector=Keyword.WHERE), *conditions[1:]) if is_first_and else tuple(conditions)

"""Generate questions with their sketches from a graph and its lexicon."""

import random
from collections.abc import Iterator, Sequence

from localqa.parse.schema import Item, ItemKind
from localqa.parse.sketch import KEYWORDS, Column, Keyword, Operand, Order, Sketch, SketchError, Step
from localqa.training.parser.drafts import finish_example, make_text_operand
from localqa.training.parser.examples import Example
from localqa.training.parser.graphs import TrainingGraph
from localqa.training.parser.lexicon import Lexicon
from localqa.training.parser.noun_phrases import (
    NUMBER_WORDS,
    Description,
    NounPhraseGenerator,
    format_adjective,
    set_first_connector,
    to_plural,
)

_REQUESTS = (
    *("What is {}?", "What are {}?", "What is {}?", "What's {}?", "Show {}.", "List {}.", "Give me {}.", "Find {}."),
    *("Tell me {}.", "{}", "I need {}.", "Can you show me {}?", "I'd like to know {}.", "Return {}.", "{}, please"),
)
_AGGREGATE_WORDS = {
    Keyword.AVERAGE: ("average", "mean", "typical"),
    Keyword.SUM: ("total", "combined", "overall"),
    Keyword.MAX: ("maximum", "highest", "largest"),
    Keyword.MIN: ("minimum", "lowest", "smallest"),
}
_MAX_WORD_COUNT = 26
_ATTEMPTS_PER_EXAMPLE = 8

type _Question = tuple[str, Sketch]


def generate_examples(graph: TrainingGraph, lexicon: Lexicon, count: int) -> Iterator[Example]:
    """Yield up to `count` examples, which depend only on the graph's name and content."""
    rng, seen_texts = random.Random(graph.name), set[str]()
    generator = _QuestionGenerator(NounPhraseGenerator(graph, lexicon, rng))
    for _ in range(count * _ATTEMPTS_PER_EXAMPLE):
        try:
            text, draft = generator.generate_question(rng.choice(graph.schema.get_items(ItemKind.CLASS)))
            text = text.lower().rstrip("?.") if rng.random() < 0.2 else text[0].upper() + text[1:]
            is_circular = any(entry.column in draft.columns and entry.column.item.is_name for entry in draft.conditions)
            if is_circular or text in seen_texts or text.count(" ") >= _MAX_WORD_COUNT:
                continue
            example = finish_example(graph, "generated", text, draft)
        except SketchError:
            continue
        if example.targets[-1] != KEYWORDS.index(Keyword.UNKNOWN):
            seen_texts.add(text)
            yield example
        if len(seen_texts) == count:
            return


def _build_sketch(
    columns: Sequence[Column],
    members: Description,
    order: Order | None = None,
    limit: Operand | None = None,
    is_nth: bool = False,
) -> Sketch:
    return Sketch(
        tuple(columns),
        set_first_connector(members.conditions),
        members.groups,
        (order,) if order else (),
        limit,
        is_nth,
    )


def _join_nouns(nouns: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(nouns[:-1]), nouns[-1]]))


class _QuestionGenerator:
    def __init__(self, phrases: NounPhraseGenerator) -> None:
        self._phrases, self._choose, self._rng = phrases, phrases.choose, phrases.rng

    def generate_question(self, owner: Item) -> _Question:
        forms = (
            [self._ask_members] * 4 + [self._ask_properties] * 4 + [self._ask_superlative] * 3 + [self._ask_count] * 2
        )
        return self._choose(
            [*forms, self._ask_aggregate, self._ask_groups, self._ask_top_group, self._ask_object, self._ask_sorted]
        )(owner)

    def _describe_members(
        self, owner: Item, clause_counts: Sequence[int], quantifier_rate: float = 0, is_plural: bool = True
    ) -> Description:
        has_quantifier = self._rng.random() < quantifier_rate
        members = self._phrases.describe_members(
            owner, (), max(self._choose(clause_counts) - has_quantifier, 0), is_plural
        )
        if has_quantifier:
            self._phrases.add_quantifier(members, owner)
        return members

    def _make_request(self, text: str) -> str:
        return self._choose(_REQUESTS).format(text)

    def _choose_properties(self, owner: Item, count: int) -> tuple[list[str], list[Column]]:
        phrases = self._phrases
        attributes = phrases.list_attributes(owner, ItemKind.TEXT, ItemKind.NUMBER, ItemKind.DATE)
        options: list[Item | Step] = [
            *attributes,
            *(step for step in phrases.list_steps(owner) if phrases.lexicon[step].nouns),
        ]
        keys = list(dict.fromkeys(self._choose(options) for _ in range(count)))
        columns = [
            Column(key) if isinstance(key, Item) else Column(phrases.get_name_item(key.target), (key,)) for key in keys
        ]
        return list(map(phrases.choose_noun, keys)), columns

    def _ask_which(self, owner: Item, members: Description) -> str:
        is_person = self._phrases.lexicon[owner].is_person and members.head in map(
            to_plural, self._phrases.lexicon[owner].nouns
        )
        subject = self._choose([f"Which {members.head}", f"What {members.head}", *["Who"] * 2 * is_person])
        return f"{subject} {self._choose([' and ', ' but ', ' and ']).join(members.clauses) or 'are there'}?"

    def _ask_members(self, owner: Item) -> _Question:
        members, columns = (
            self._describe_members(owner, (0, 1, 1, 1, 1, 2), 0.25),
            [Column(self._phrases.get_name_item(owner))],
        )
        if self._rng.random() < 0.55:
            text = self._ask_which(owner, members)
        else:
            text = self._make_request(
                self._choose(["the ", "all ", "the names of the ", "all the "]) + self._phrases.join_clauses(members)
            )
        if self._rng.random() < 0.15:
            nouns, other_columns = self._choose_properties(owner, self._choose((1, 2)))
            template = self._choose(["{0}, with their {1}", "{0}, and what is their {1}?", "{0}. Also give the {1}."])
            text, columns = template.format(text.rstrip("?."), _join_nouns(nouns)), columns + other_columns
        return text, _build_sketch(columns, members)

    def _ask_count(self, owner: Item) -> _Question:
        members = self._describe_members(owner, (0, 1, 1, 1, 2), 0.2)
        phrase = self._phrases.join_clauses(members)
        direct = (
            f"How many {members.head} {' and '.join(members.clauses) or self._choose(['are there', 'do we have'])}?"
        )
        text = self._choose(
            [direct, direct, direct, f"Count the {phrase}.", self._make_request(f"the number of {phrase}")]
        )
        return text, _build_sketch([Column(owner, (), Keyword.COUNT)], members)

    def _ask_properties(self, owner: Item) -> _Question:
        nouns, columns = self._choose_properties(owner, self._choose((1, 1, 1, 2, 2, 3)))
        if self._rng.random() < 0.4:
            members = self._describe_members(owner, (0, 1, 1))
            if self._rng.random() < 0.3:
                nouns, columns = ["name", *nouns], [Column(self._phrases.get_name_item(owner)), *columns]
            return self._make_request(
                f"the {_join_nouns(list(map(to_plural, nouns)))} of the {self._phrases.join_clauses(members)}"
            ), _build_sketch(columns, members)
        entity, item = self._phrases.describe_entity(owner, (), 1), columns[0].item
        texts = [
            self._make_request(f"the {_join_nouns(nouns)} of {entity.head}"),
            self._make_request(f"{entity.head}'s {_join_nouns(nouns)}"),
        ]
        if len(columns) == 1 and not columns[0].path:
            phrases = self._phrases.lexicon[item]
            texts += [f"How {adjective} is {entity.head}?" for adjective in phrases.adjectives[:1]]
            texts += [f"When was {entity.head} {verb}?" for verb in phrases.verbs if item.kind == ItemKind.DATE]
            determiner = "How many" if item.is_amount and nouns[0][-1] == "s" else "What"
            texts.append(f"{determiner} {nouns[0]} does {entity.head} have?")
        elif len(columns) == 1 and self._phrases.lexicon[item.owner].is_person:
            texts += [f"Who is the {nouns[0]} of {entity.head}?", f"Who is {entity.head}'s {nouns[0]}?"]
        return self._choose(texts), _build_sketch(columns, entity)

    def _ask_object(self, owner: Item) -> _Question:
        """A question for the object of a verb phrase: "Which team does X work in?"."""
        step, entity = self._choose(self._phrases.list_steps(owner)), self._phrases.describe_entity(owner, (), 1)
        verb, _, rest = self._choose(self._phrases.lexicon[step].verbs).replace(" {}", "").partition(" ")
        auxiliary = {"are": "is", "were": "was"}.get(verb)
        clause = f"{auxiliary} {entity.head} {rest}" if auxiliary else f"does {entity.head} {verb} {rest}".strip()
        noun = self._phrases.choose_noun(step.target)
        if self._rng.random() < 0.25:
            return f"How many {to_plural(noun)} {clause}?", _build_sketch(
                [Column(step.target, (step,), Keyword.COUNT)], entity
            )
        subject = self._choose(
            [
                f"Which {noun}",
                f"What {to_plural(noun)}",
                "Who" if self._phrases.lexicon[step.target].is_person else "What",
            ]
        )
        return f"{subject} {clause}?", _build_sketch(
            [Column(self._phrases.get_name_item(step.target), (step,))], entity
        )

    def _ask_superlative(self, owner: Item) -> _Question:
        item, descending, draw = (
            self._choose(self._phrases.list_attributes(owner, ItemKind.NUMBER, ItemKind.DATE)),
            self._rng.random() < 0.6,
            self._rng.random(),
        )
        count = self._choose(NUMBER_WORDS) if draw < 0.2 else ""
        rank = self._choose(["second", "third", "2nd", "fourth"]) if draw > 0.9 else ""
        members = self._describe_members(owner, (0, 0, 1), is_plural=bool(count))
        phrase, noun, adjectives = (
            self._phrases.join_clauses(members),
            self._phrases.choose_noun(item),
            self._phrases.lexicon[item].adjectives,
        )
        words = (
            (("earliest", "first"), ("latest", "most recent"))
            if item.kind == ItemKind.DATE
            else (("lowest", "smallest", "least"), ("highest", "largest", "greatest", "most"))
        )
        extreme = f"the {rank} {self._choose(words[descending])} {noun}"
        text, direct = f"the {count} {phrase} with {extreme}", f"Which {count} {phrase} has {extreme}?"
        if adjectives and self._rng.random() < 0.65:
            superlative = f"{rank} {format_adjective(adjectives[not descending], True)}"
            text, direct = f"the {count} {superlative} {phrase}", f"Which {count} {phrase} is the {superlative}?"
        if self._rng.random() < 0.35:
            nouns, columns = self._choose_properties(owner, self._choose((1, 1, 2)))
            if Column(item) in columns:
                raise SketchError("the question could be read as an aggregate")
            text = self._make_request(f"the {_join_nouns(nouns)} of {text}")
        else:
            text, columns = (
                self._choose([direct, self._make_request(text)]),
                [Column(self._phrases.get_name_item(owner))],
            )
        limit = make_text_operand(count or rank) if count or rank else Keyword.ONE
        return " ".join(text.split()), _build_sketch(
            columns, members, Order(Column(item), descending), limit, bool(rank)
        )

    def _ask_sorted(self, owner: Item) -> _Question:
        members, descending = self._describe_members(owner, (0, 0, 1)), self._rng.random() < 0.5
        item = self._choose(self._phrases.list_attributes(owner, ItemKind.NUMBER, ItemKind.DATE))
        templates = (
            (
                "sorted by {}",
                "in ascending order of {}",
                "by {}, lowest first",
                "ordered by increasing {}",
                "by {} from low to high",
            ),
            ("by descending {}", "in decreasing order of {}", "by {}, highest first", "ranked by {} from high to low"),
        )
        ordering = self._choose(templates[descending]).format(self._phrases.choose_noun(item))
        text = self._make_request(f"the {self._phrases.join_clauses(members)} {ordering}")
        return text, _build_sketch(
            [Column(self._phrases.get_name_item(owner))], members, Order(Column(item), descending)
        )

    def _choose_aggregates(self, owner: Item, count: int) -> tuple[str, list[Column]]:
        item, functions = (
            self._choose(self._phrases.list_attributes(owner, ItemKind.NUMBER)),
            self._rng.sample(list(_AGGREGATE_WORDS), count),
        )
        words = _join_nouns([self._choose(_AGGREGATE_WORDS[function]) for function in functions])
        return f"{words} {self._phrases.choose_noun(item)}", [Column(item, (), function) for function in functions]

    def _ask_aggregate(self, owner: Item) -> _Question:
        members, (words, columns) = (
            self._describe_members(owner, (0, 1, 1)),
            self._choose_aggregates(owner, self._choose((1, 1, 2, 3))),
        )
        return self._make_request(f"the {words} of {self._phrases.join_clauses(members)}"), _build_sketch(
            columns, members
        )

    def _group_members(self, owner: Item) -> tuple[str, Column, Description]:
        (noun,), (key,) = self._choose_properties(owner, 1)
        if not key.path and (key.item.is_unique or key.item.is_amount):
            raise SketchError("the attribute is not a category")
        members = self._describe_members(owner, (0, 0, 0, 1))
        members.groups = (key._replace(item=key.item.owner) if key.path else key,)
        return noun, key, members

    def _ask_groups(self, owner: Item) -> _Question:
        noun, key, members = self._group_members(owner)
        phrase, each = (
            self._phrases.join_clauses(members),
            self._choose(["per", "for each", "by", "in each", "for every"]),
        )
        if self._rng.random() < 0.5:
            words, columns = self._choose_aggregates(owner, self._choose((1, 1, 2)))
            texts = [
                self._make_request(f"the {words} of {phrase} {each} {noun}"),
                f"For each {noun}, what is the {words} of the {phrase}?",
            ]
        else:
            columns = [Column(owner, (), Keyword.COUNT)]
            texts = [
                self._make_request(f"the number of {phrase} {each} {noun}"),
                f"How many {phrase} does each {noun} have?",
                f"How many {phrase} are there {each} {noun}?",
            ]
        return self._choose(texts), _build_sketch([key, *columns], members)

    def _ask_top_group(self, owner: Item) -> _Question:
        (noun, key, members), descending = self._group_members(owner), self._rng.random() < 0.7
        phrase, column = self._phrases.join_clauses(members), Column(owner, (), Keyword.COUNT)
        extreme = self._choose(
            ["most", "largest number of"] if descending else ["fewest", "least", "smallest number of"]
        )
        texts = [
            f"Which {noun} has the {extreme} {phrase}?",
            self._make_request(f"the {noun} with the {extreme} {phrase}"),
        ]
        texts.append(
            self._make_request(
                f"the {'most' if descending else 'least'} {self._choose(['common', 'frequent'])} {noun} among {phrase}"
            )
        )
        if self._rng.random() < 0.3:
            words, (column,) = self._choose_aggregates(owner, 1)
            if column.aggregate in (Keyword.MIN, Keyword.MAX):
                raise SketchError("a superlative of an extreme is unnatural")
            texts = [f"Which {noun} has the {'highest' if descending else 'lowest'} {words} of {phrase}?"]
        return self._choose(texts), _build_sketch([key], members, Order(column, descending), Keyword.ONE)

"""Read the sketches of model-written questions.

The notation is the root class and then the symbols of `localqa.parse.sketch`, with parentheses around a subquery.
A column is a dotted path of identifiers from the root (`author.born`, `^author`), or `.` for the root itself. A path
that ends at a class means its name, except after COUNT or GROUP, before EXISTS and beside a subquery.
"""

import random
import re
import shlex
from collections.abc import Iterator

from localqa.parse.schema import Item, ItemKind
from localqa.parse.sketch import AGGREGATES, CONNECTORS, Column, Condition, Keyword, Operand, Order, Sketch, Step
from localqa.training.parser.domain_files import Domain
from localqa.training.parser.drafts import make_text_operand
from localqa.training.parser.graphs import TrainingGraph
from localqa.training.parser.lexicon import Lexicon

_PLACEHOLDER = re.compile(r"\{([a-z.]+)(2?)\}")


def read_written_questions(
    graph: TrainingGraph, domain: Domain, lexicon: Lexicon
) -> Iterator[tuple[str, Sketch | None]]:
    """Yield each question of `domain` with values of `graph`, and its draft; None for one that has no answer."""
    rng, reader = random.Random(graph.name), NotationReader(lexicon)
    for question, notation in domain.questions:
        values = {}
        for name, _ in _PLACEHOLDER.findall(question):
            identifier, _, attribute = name.partition(".")
            item = reader.read_column(reader.get_class(identifier), attribute or "name").item
            values[name] = [graph.graph.get_name(node) for node in rng.sample(item.nodes.tolist(), 2)]
        text = _fill_placeholders(question, values, "{}")
        text = text.lower().rstrip("?.") if rng.random() < 0.2 else text
        words = shlex.split(_fill_placeholders(notation, values, '"{}"'))
        yield text, None if notation == "UNKNOWN" else reader.read_draft(words[::-1])


def _fill_placeholders(text: str, values: dict[str, list[str]], template: str) -> str:
    return _PLACEHOLDER.sub(lambda match: template.format(values[match[1]][bool(match[2])]), text)


def _pop_keyword(stack: list[str], *keywords: Keyword) -> Keyword | None:
    return Keyword(stack.pop().lower()) if stack and stack[-1].isupper() and stack[-1].lower() in keywords else None


class NotationReader:
    def __init__(self, lexicon: Lexicon) -> None:
        self._entries = {
            (key.source if isinstance(key, Step) else key.domain, phrases.identifier): key
            for key, phrases in lexicon.items()
        }

    def get_class(self, identifier: str) -> Item:
        item = self._entries[None, identifier]
        assert isinstance(item, Item)
        return item

    def read_column(self, root: Item, text: str, prefers_class: bool = False) -> Column:
        column = Column(root)
        for identifier in filter(None, text.split(".")):
            entry = self._entries[column.item, identifier]
            column = (
                Column(entry.target, (*column.path, entry)) if isinstance(entry, Step) else column._replace(item=entry)
            )
        name = self._entries.get((column.item, "name"))
        return column._replace(item=name) if isinstance(name, Item) and not prefers_class else column

    def read_draft(self, stack: list[str], prefers_class: bool = False) -> Sketch:
        """`stack` holds the words of the notation in reverse order."""
        root = self.get_class(stack.pop())
        columns, conditions, orders = self._pop_columns(root, stack, prefers_class), [], []
        while connector := _pop_keyword(stack, *CONNECTORS):
            conditions.append(self._pop_condition(root, stack, connector))
        groups = self._pop_columns(root, stack, True) if _pop_keyword(stack, Keyword.GROUP) else ()
        while direction := _pop_keyword(stack, Keyword.ASC, Keyword.DESC):
            orders.append(Order(self._pop_column(root, stack, False), direction == Keyword.DESC))
        limit: Operand | None = None
        if limit_keyword := _pop_keyword(stack, Keyword.LIMIT, Keyword.NTH):
            limit = Keyword.ONE if (text := stack.pop()) == "1" else make_text_operand(text)
        if stack and stack.pop() != ")":
            raise ValueError(f"The notation has an unexpected word before {stack[::-1]}.")
        return Sketch(columns, tuple(conditions), groups, tuple(orders), limit, limit_keyword == Keyword.NTH)

    def _pop_columns(self, root: Item, stack: list[str], prefers_class: bool) -> tuple[Column, ...]:
        columns = []
        while stack and stack[-1] != ")" and (not stack[-1].isupper() or stack[-1].lower() in AGGREGATES):
            columns.append(self._pop_column(root, stack, prefers_class))
        return tuple(columns)

    def _pop_column(self, root: Item, stack: list[str], prefers_class: bool) -> Column:
        aggregate, text = _pop_keyword(stack, *AGGREGATES), stack.pop()
        prefers_class |= aggregate == Keyword.COUNT or stack[-1:] == ["EXISTS"] or stack[-2:] == ["(", "="]
        return self.read_column(root, text, prefers_class)._replace(aggregate=aggregate)

    def _pop_condition(self, root: Item, stack: list[str], connector: Keyword) -> Condition:
        column, operator = self._pop_column(root, stack, False), Keyword(stack.pop().lower())
        operands: list[Operand] = []
        for _ in range({Keyword.EXISTS: 0, Keyword.BETWEEN: 2}.get(operator, 1)):
            text = stack.pop()
            attribute = self._entries.get((column.item.owner, text)) if column.item.is_amount else None
            if text == "(":
                operands.append(self.read_draft(stack, column.item.kind == ItemKind.CLASS))
            else:
                operands.append(attribute if isinstance(attribute, Item) else make_text_operand(text))
        return Condition(connector, column, operator, tuple(operands))

"""Find the operator triggers, operators and answer type of a question."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from spacy.matcher import Matcher
from spacy.tokens import Doc
from spacy.vocab import Vocab

from localqa.analyze.comparisons import find_comparisons
from localqa.analyze.focus import find_answer_type, is_yes_no_question
from localqa.analyze.numerals import find_numerals
from localqa.analyze.orderings import find_orderings
from localqa.analyze.quantities import find_quantities
from localqa.analyze.question import (
    OperatorTrigger,
    Quantity,
    Question,
    Token,
    get_token_indices,
    make_mask,
    merge_masks,
)
from localqa.analyze.rules import RULES
from localqa.analyze.tokenizer import tokenize
from localqa.configuration import CONFIG

__all__ = ["Analyzer", "tokenize"]

_LIGHT_WEIGHT = CONFIG.link.light_word_weight
_UNKNOWN = "_"


class Analyzer:
    def __init__(self) -> None:
        self._vocabulary = Vocab()
        self._matcher = Matcher(self._vocabulary, validate=False)
        self._trigger_words = {
            word for patterns in RULES["cues"].values() for word in re.findall(r"\w+", " ".join(patterns))
        }
        for kind, patterns in RULES["cues"].items():
            for pattern in patterns:
                anchors = "^" * pattern.startswith("^") + "$" * pattern.endswith("$")
                self._matcher.add(
                    f"{kind} {anchors}", [[_make_token_pattern(part) for part in pattern.strip("^$").split()]]
                )

    def analyze(self, text: str, tokens: Sequence[Token] | None = None) -> Question:
        """Analyze `tokens`, which are a run of the tokens of `text` and by default all of them."""
        question = Question(text, tuple(tokenize(text) if tokens is None else tokens))
        question = replace(question, triggers=tuple(self._find_triggers(question)))
        numerals = find_numerals(question)
        quantities = list(find_quantities(question, numerals))
        orderings = find_orderings(question, numerals, quantities)
        ordering_mask = merge_masks(ordering.mask for ordering in orderings)
        operands = [quantity for quantity in quantities if quantity.unit or not quantity.mask & ordering_mask]
        comparisons = find_comparisons(question, numerals, operands)
        if is_yes_no_question(question):
            answer_type, focus_mask = "boolean", 0
        else:
            if question.get_trigger_mask("yes_no"):
                triggers = tuple(trigger for trigger in question.triggers if trigger.kind != "yes_no")
                question = replace(question, triggers=triggers)
            answer_type, focus_mask = find_answer_type(question)
        return Question(
            text,
            _annotate_tokens(question, quantities),
            question.triggers,
            tuple(orderings),
            tuple(comparisons),
            answer_type,
            focus_mask,
        )

    def _find_triggers(self, question: Question) -> list[OperatorTrigger]:
        # Only the rules' own words enter the vocabulary, which would otherwise grow with every question.
        doc = Doc(
            self._vocabulary, words=[word if word in self._trigger_words else _UNKNOWN for word in question.words]
        )
        triggers, used_mask = [], 0
        for rule, start, end in sorted(self._matcher(doc), key=lambda match: (match[1] - match[2], match[1])):
            kind, anchors = self._vocabulary.strings[rule].split(" ")
            violates_anchor = ("^" in anchors and not question.tokens[start].opens_clause) or (
                "$" in anchors and end < len(doc)
            )
            if not violates_anchor and not used_mask & (mask := make_mask(start, end)):
                is_name = kind == "current" and question.tokens[end - 1].capital
                if kind != "idiom" and not is_name:
                    triggers.append(OperatorTrigger(kind, mask))
                used_mask |= mask
        return triggers


def _annotate_tokens(question: Question, quantities: list[Quantity]) -> tuple[Token, ...]:
    """Add the hints of each quantity's dimension, and reduce the weight of triggers that name no relation."""
    tokens = list(question.tokens)
    for quantity in quantities:
        index = quantity.mask.bit_length() - 1
        hints = RULES["dimensions"].get(quantity.unit.dimension.split(":")[0], "") if quantity.unit else ""
        tokens[index] = replace(tokens[index], hints=hints)
    for index in get_token_indices(question.get_trigger_mask("count", "current", "yes_no", "share")):
        if tokens[index].weight > _LIGHT_WEIGHT:
            tokens[index] = replace(tokens[index], weight=_LIGHT_WEIGHT)
    return tuple(tokens)


def _make_token_pattern(part: str) -> dict[str, Any]:
    return {"ORTH": {"IN": part.rstrip("?").split("|")}, "OP": "?" if part.endswith("?") else "1"}

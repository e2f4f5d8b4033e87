"""Find the pronouns and demonstratives of a question that have no antecedent in it."""

import re

from localqa.analyze.question import Question, make_mask
from localqa.analyze.rules import PREPOSITIONS, RULES, get_singulars

_SUBJECTS = frozenset({"he", "she", "they"})
_POSSESSIVES = frozenset({"his", "her", "its", "their"})
_DEMONSTRATIVES = frozenset({"this", "that", "these", "those"})
PRONOUNS = _SUBJECTS | _POSSESSIVES | _DEMONSTRATIVES | {"him", "hers", "it", "them", "theirs"}
_AUXILIARIES = frozenset(RULES["requests"]["auxiliaries"].split())
_QUESTION_OPENERS = _AUXILIARIES | PREPOSITIONS | frozenset(RULES["requests"]["wh_words"].split())
_CONNECTIVES = frozenset(RULES["words"]["connectives"].split())
_BE = r"is|are|was|were|be|been"
# The word under test is written in angle brackets.
_NON_REFERENTIAL = re.compile(
    rf"\b(?:{_BE}) <there>|<there>(?:'s| (?:{_BE}|has|have)\b)"
    r"|<it> (?:\w+ )?(?:true|correct|the case|take|cost to|possible|right that|fair to)\b"
    rf"|\b(?:{_BE}) <it> (?:that|who|where|when|from \w.* to)\b|\b(?:time|zone|year|day) is <it>"
    rf"|^(?:{_BE}) <it> (?:[\w.'-]+ ){{1,5}}(?:who|that) "
    r"|\bdoes <it> (?:say|talk|mention)\b|<that> of\b"
    r"|<(?:those|these)> (?:who|whose|that|which)\b"
    r"|<(?:this|these)> (?:year|month|week|weekend|century|days?|moment|dump|graph|data|dataset|database|network)\b"
    r"|<(?:that|those)> \w+ (?:that|who|whose|which|where)\b|<\w+> own\b",
    re.IGNORECASE,
)
# Uses that need no antecedent, though a previous turn may supply one: "What language do they speak in Peru?"
_GENERIC = re.compile(
    r"<they> (?:still|stop|speak|call|use|film|shoot|grow|eat|celebrate|drive|invent|practi[cs]e) \w"
    r"|<it>(?:['’]s| called)\b|<those> (?:with|without|in|from|born)\b",
    re.IGNORECASE,
)


def is_non_referential(text: str, start: int, end: int) -> bool:
    """Whether the word `text[start:end]` refers to nothing, as in "is it true" and "these days"."""
    return bool(_NON_REFERENTIAL.search(_mark_word(text, start, end)))


def _mark_word(text: str, start: int, end: int) -> str:
    return f"{text[:start]}<{text[start:end]}>{text[end:]}"


def find_unresolved_pronouns(question: Question, name_mask: int) -> int:
    """The mask of the pronouns without an antecedent. `name_mask` has the tokens of names and bound phrases."""
    mask = 0
    for index, token in enumerate(question.tokens):
        if token.word not in PRONOUNS or name_mask >> index & 1 or _has_antecedent(question, index, name_mask):
            continue
        is_generic = _GENERIC.search(_mark_word(question.text, token.start, token.end))
        if not is_generic and not is_non_referential(question.text, token.start, token.end):
            mask |= 1 << index
    return mask


def _has_antecedent(question: Question, index: int, name_mask: int) -> bool:
    """Whether the question itself can explain the pronoun at `index`, or the word is no pronoun there."""
    word, previous_word = question.words[index], question.get_word(index - 1)
    shape = "".join("x" if token.weight == 1 else " " for token in question.tokens[:index])
    phrase_count = len(shape.split())
    if name_mask & make_mask(0, index) or (phrase_count and _has_boundary(question, shape.index("x") + 1, index + 1)):
        return True
    # The name follows in "In her career, which awards did Meryl Streep win?".
    is_fronted = question.words[0] in PREPOSITIONS | {"when", "while", "before", "during"}
    if is_fronted and name_mask >> index and any(token.opens_clause for token in question.tokens[index + 1 :]):
        return True
    if word in _DEMONSTRATIVES:
        return phrase_count > 1 or not _is_anaphoric_demonstrative(question, index, name_mask)
    if (
        word in ("they", "their")
        and any(map(get_singulars, question.words[:index]))
        and (phrase_count > 1 or question.words[0] not in _QUESTION_OPENERS)
    ):
        return True
    if word in _SUBJECTS or previous_word in _AUXILIARIES - {"has", "have", "had"}:
        return False
    if word in _POSSESSIVES and index + 1 < len(question.tokens):
        # The subject is the antecedent in "Who sold his company?", but not in "What is the size of his company?".
        is_cataphor = question.get_word(index - 2) == "which" and bool(name_mask >> index)
        has_wh_subject = question.words[0] == "who" and previous_word != "of"
        return phrase_count > (previous_word == "of") or has_wh_subject or is_cataphor
    return phrase_count > 1


def _has_boundary(question: Question, start: int, end: int) -> bool:
    """Whether a new clause or conjunct starts among the tokens from `start` up to `end`."""
    tokens = question.tokens[start:end]
    return any(token.opens_clause for token in tokens) or any(token.word in _CONNECTIVES for token in tokens[:-1])


def _is_anaphoric_demonstrative(question: Question, index: int, name_mask: int) -> bool:
    """True for "who wrote that?" and "where is this city?", not for "films that won"."""
    previous_word, next_word = question.get_word(index - 1), question.get_word(index + 1)
    if question.words[0] not in _QUESTION_OPENERS:
        return False  # a quiz clue asks for its demonstrative: "Mozart was born in this city"
    if not next_word:
        return True
    is_argument = previous_word in _AUXILIARIES - {"has", "have", "had"} or previous_word in PREPOSITIONS
    if question.words[index] == "that" and not (is_argument or (index == 2 and question.words[0] == "who")):
        return False
    is_bare = question.tokens[index + 1].weight < 1 or next_word.endswith("ed") or next_word in RULES["irregular"]
    return (is_bare and is_argument) or not name_mask

"""Split a text into normalized tokens."""

import re

from localqa.analyze.question import POSSESSIVE, Token
from localqa.analyze.rules import HINTS, LIGHT_WORDS, RULES, STOP_WORDS
from localqa.configuration import CONFIG
from localqa.store.schema import PREFIXES
from localqa.store.spelling import split_words

# An IRI keeps balanced parentheses, but not the punctuation or the possessive after it.
_IRI = (
    rf"(?<=<)[a-z]+:[^\s<>]+(?=>)|\b(?:https?://|urn:|(?:{'|'.join(PREFIXES)}):)"
    r"(?:(?!['’]s(?!\w))[^\s<>\"”()]|\([^\s()]*\))+(?<![.,;:?!'’])"
)
_TOKEN = re.compile(
    rf"(?P<iri>{_IRI})|(?<=[\w>)])['’]s\b|[0-9]+(?:st|nd|rd|th|s)\b|[0-9]+(?:[.,][0-9]+)+"
    r"|[0-9]+(?=(?:[kcm]?m[2²]?|k|kg|ft|bn|lbs?|mph|kph)\b)|(?:[^\W_]|[\u0300-\u036f])+[+#]*|&",
    re.IGNORECASE,
)
_CLAUSE_MARK = re.compile("[,:;?!—]")
_ABBREVIATIONS = frozenset(RULES["titles"]["abbreviated"].split())


def tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    has_case = text != text.upper() and text != text.title()
    for match in _TOKEN.finditer(text):
        surface_form = match[0]
        if not (word := _normalize_word(surface_form)):
            continue
        opens_clause = not tokens or _is_clause_boundary(tokens[-1].word, text[tokens[-1].end : match.start()])
        is_function_word = word in STOP_WORDS or word in LIGHT_WORDS
        capital = match.lastgroup == "iri" or (
            has_case
            and surface_form[0].isupper()
            and word != "i"
            and not (is_function_word and opens_clause)
            and (bool(tokens) or surface_form[1:] != surface_form[1:].lower())
        )
        weight = (
            1.0 if not is_function_word else CONFIG.link.light_word_weight if capital or word in LIGHT_WORDS else 0.0
        )
        tokens.append(Token(word, match.start(), match.end(), weight, capital, opens_clause, HINTS.get(word, "")))
    return tokens


def _normalize_word(surface_form: str) -> str:
    if surface_form.isascii() and surface_form.isalpha():
        return surface_form.lower()
    if surface_form[0] in "'’":
        return POSSESSIVE
    if surface_form[0].isdigit() and surface_form.isascii():
        return surface_form.lower()
    return "".join(split_words(surface_form))


def _is_clause_boundary(previous_word: str, gap: str) -> bool:
    if gap == " ":
        return False
    return bool(_CLAUSE_MARK.search(gap)) or ends_with_full_stop(previous_word, gap)


def ends_with_full_stop(word: str, gap: str) -> bool:
    """Whether the `gap` after `word` has a full stop that is not that of an initial or an abbreviation."""
    return (". " in gap or ".\n" in gap) and len(word) > 2 and word not in _ABBREVIATIONS

"""Find the anaphors of a question, which refer to a previous turn: "she", "there", "those films"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from localqa.analyze.pronouns import is_non_referential
from localqa.analyze.request import extract_request
from localqa.result import Link

Kind = Literal["male", "female", "thing", "place", "one", "many"]

PRONOUNS: dict[str, Kind] = {
    **dict.fromkeys(("he", "him", "his"), "male"),
    **dict.fromkeys(("she", "her", "hers"), "female"),
    **dict.fromkeys(("it", "its"), "thing"),
    **dict.fromkeys(("they", "them", "their", "theirs", "these", "those"), "many"),
    **dict.fromkeys(("this", "that"), "one"),
    "there": "place",
}
POSITIONS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "last": -1}
_POSSESSIVES = ("his", "her", "its", "their")
_BE = r"is|are|was|were|be|been"
_ANAPHOR = re.compile(
    rf"\b(?:the (?P<position>{'|'.join(POSITIONS)}) one|(?P<pronoun>{'|'.join(PRONOUNS)})(?P<one> ones?)?)\b", re.I
)
_BEFORE_DEMONSTRATIVE = re.compile(
    rf"(?:^|\b(?:{_BE}|do|does|did|has|have|of|in|on|at|by|to|for|from|with|about|than|who \w+) )$", re.I
)
_BEFORE_LOCAL_POSSESSIVE = re.compile(r"(?:\b(?:has|have|had|as|and|with|by|including)|,) $", re.I)
_NEW_CLAUSE = re.compile(r"\b(?:and|when|before|after|while|where|because)\b[\w ]{0,16}$", re.I)


@dataclass(frozen=True, slots=True)
class Anaphor:
    """`noun` is the class in "that city"; `position` is the index in "the second one"."""

    phrase: str
    kind: Kind
    noun: str = ""
    position: int | None = None


def has_anaphor_word(question: str) -> bool:
    return bool(_ANAPHOR.search(question)) and bool(_ANAPHOR.search(question, *extract_request(question)))


def find_anaphors(question: str, links: Sequence[Link]) -> Iterator[Anaphor]:
    # The linker has resolved a pronoun that is linked by itself, to a name in a context sentence.
    resolved_spans = {
        (link.start, link.end) for link in links if link.kind == "entity" and link.text.lower() in PRONOUNS
    }
    links = [link for link in links if link.kind != "entity" or _is_proper_name(link, links, question)]
    for match in _ANAPHOR.finditer(question, *extract_request(question)):
        if match.span() in resolved_spans:
            continue
        if match["position"]:
            yield Anaphor(match[0], "one", position=POSITIONS[match["position"].lower()])
        elif not (
            _is_part_of_name(match, links)
            or is_non_referential(question, *match.span())
            or _has_local_antecedent(match, links)
        ):
            yield from _parse_pronoun(match, links)


def _is_proper_name(link: Link, links: Sequence[Link], question: str) -> bool:
    """In a large graph nearly every word is also the title of an entity."""
    if not link.text[0 if link.start else 1 :].islower():
        return True
    is_common_word = any(
        other.kind != "entity" and other.start < link.end and link.start < other.end for other in links
    )
    return question[1:].islower() and not is_common_word and not _ANAPHOR.search(link.text)


def _parse_pronoun(match: re.Match[str], links: Sequence[Link]) -> Iterator[Anaphor]:
    word, question = match["pronoun"].lower(), match.string
    if word not in ("this", "that", "these", "those"):
        yield Anaphor(match["pronoun"], PRONOUNS[word])
    elif word != "that" or _BEFORE_DEMONSTRATIVE.search(question[: match.start()]):
        noun = next((link for link in links if link.kind == "class" and link.start == match.end() + 1), None)
        phrase = question[match.start() : noun.end] if noun else match[0]
        yield Anaphor(phrase, PRONOUNS[word], noun.label if noun else "")


def _is_part_of_name(match: re.Match[str], links: Sequence[Link]) -> bool:
    """Titles such as "It" and "Some Like It Hot" contain pronouns."""
    question = match.string
    if match.start() > 0 and match[0][0].isupper() and not (question.isupper() or question.istitle()):
        return True
    return any(
        link.kind == "entity" and link.start <= match.start() and match.end() <= link.end and len(link.text.split()) > 2
        for link in links
    )


def _has_local_antecedent(match: re.Match[str], links: Sequence[Link]) -> bool:
    """Whether the antecedent is in the question, as in "Which country has Lima as its capital?"."""
    word, before = match["pronoun"].lower(), match.string[: match.start()]
    preceding_kinds = {link.kind for link in links if link.end <= match.start() and link.text.lower() not in PRONOUNS}
    if word not in _POSSESSIVES:
        is_class_plural = "class" in preceding_kinds and word in ("they", "them")
        return ("entity" in preceding_kinds or is_class_plural) and bool(_NEW_CLAUSE.search(before))
    has_possessor = "class" in preceding_kinds and _BEFORE_LOCAL_POSSESSIVE.search(before)
    return "entity" in preceding_kinds or bool(has_possessor)

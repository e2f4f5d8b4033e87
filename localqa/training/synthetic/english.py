"""English inflection for the phrases in the grammar tables."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ENGLISH: dict[str, Any] = tomllib.loads(Path(__file__).with_name("english.toml").read_text(encoding="utf-8"))
FRAMES: dict[str, list[str]] = ENGLISH["frames"]
_PLURAL_VERBS = {"is": "are", "was": "were", "does": "do"}
_ONE_OF = re.compile(r"^an? (\w+)(?= of )")
_HEAD = re.compile(r"(.*?)(\w+)((?: of |-in-).*)?")


def to_plural(noun: str) -> str:
    parts = _HEAD.fullmatch(noun)
    if not parts:
        return noun
    before, head, after = parts.groups("")
    regular = re.sub(r"(?<=[^aeiou])y$", "ie", head) + ("es" if head.endswith(("s", "ch", "sh", "x")) else "s")
    return f"{before}{ENGLISH['plurals'].get(head, regular)}{after}"


@dataclass(frozen=True)
class Verb:
    """A verb phrase: "was born in", "wrote/write", "has/have {} pages", or "~starring", which only follows a noun.

    The object goes at `{}`, or else at the end.
    """

    phrase: str

    @property
    def is_finite(self) -> bool:
        return not self.phrase.startswith("~")

    @property
    def allows_object_gap(self) -> bool:
        return self.is_finite and "{}" not in self.phrase

    def to_statement(self, target: str, plural: bool = False, negated: bool = False) -> str:
        """Return the declarative form: "wrote X", "were not born in X"."""
        auxiliary, base, rest = self._split_phrase(target, plural)
        if plural and not base:
            rest = _ONE_OF.sub(lambda match: to_plural(match[1]), rest)
        if negated:
            return _join_words(auxiliary, "not", base, rest)
        inflected = self.phrase.partition("/")[0]
        return _join_words(auxiliary if not base else base if auxiliary == "do" else inflected, rest)

    def to_question(self, subject: str, target: str = "", plural: bool = False) -> str:
        """Return the interrogative form: "did X write", "was X born in Y"."""
        auxiliary, base, rest = self._split_phrase(target, plural)
        return _join_words(auxiliary, subject, base, rest)

    def to_reduced_clause(self, target: str) -> str | None:
        """Return the reduced relative clause ("born in X"), or None if the phrase needs "that"."""
        _, base, rest = self._split_phrase(target, plural=False)
        if not self.is_finite:
            return _insert_object(self.phrase[1:], target)
        return None if base or rest.startswith(("a ", "the ", "part ", "head ")) else rest

    def _split_phrase(self, target: str, plural: bool) -> tuple[str, str, str]:
        """Return the auxiliary, the base verb unless it is "be", and the remainder."""
        first, _, rest = self.phrase.partition(" ")
        inflected, _, base = first.partition("/")
        auxiliary = inflected if not base else "does" if inflected.endswith("s") else "did"
        return _PLURAL_VERBS.get(auxiliary, auxiliary) if plural else auxiliary, base, _insert_object(rest, target)


def _insert_object(phrase: str, target: str) -> str:
    return phrase.replace("{}", target) if "{}" in phrase else _join_words(phrase, target)


def _join_words(*parts: str) -> str:
    return " ".join(filter(None, parts))

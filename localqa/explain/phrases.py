"""English noun phrases and the clauses that a relation's label gives."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

_CLAUSES: dict[str, str] = tomllib.loads(Path(__file__).with_name("clauses.toml").read_text(encoding="utf-8"))
_PREPOSITIONS = ("of", "by", "in", "at", "to", "with", "after", "through", "on", "from", "for", "into")
_IRREGULAR_PLURALS = {"human": "people", "person": "people", "child": "children", "man": "men", "woman": "women"}
_NUMBER_FORMS = re.compile(r"\[([^|\]]*)\|([^|\]]*)\]")


@dataclass(frozen=True, slots=True)
class Clause:
    """A modifier of a noun. `template` holds no text from a dump, so its `[plural|singular]` forms can be resolved."""

    template: str
    arguments: tuple[str, ...] = ()

    def format(self, is_singular: bool) -> str:
        return _NUMBER_FORMS.sub(r"\2" if is_singular else r"\1", self.template).format(*self.arguments)

    @property
    def is_relative(self) -> bool:
        return self.template.startswith(("that ", "who"))


@dataclass(frozen=True, slots=True)
class NounPhrase:
    head: str = ""
    clauses: tuple[Clause, ...] = ()
    is_name: bool = False

    def add_clause(self, template: str, *arguments: str) -> NounPhrase:
        return NounPhrase(self.head, (*self.clauses, Clause(template, arguments)), self.is_name)

    def intersect(self, other: NounPhrase) -> NounPhrase:
        """A name heads the result, else the first head."""
        first, second = (other, self) if (other.is_name and not self.is_name) or not self.head else (self, other)
        merged = NounPhrase(first.head, self.clauses + other.clauses, first.is_name)
        if second.head in ("", first.head):
            return merged
        is_definite = second.is_name or second.head.startswith("the ")
        return merged.add_clause("that [are|is] {}" if is_definite else "that [are|is among the] {}", second.head)

    def format(self) -> str:
        clauses = sorted(dict.fromkeys(self.clauses), key=lambda clause: clause.is_relative)
        is_about_people = any(clause.template.startswith(("who ", "born ")) for clause in clauses)
        words = [self.head or ("people" if is_about_people else "things")]
        for index, clause in enumerate(clauses):
            previous = clauses[index - 1] if index else None
            words += ["and"] * bool(
                previous and previous.is_relative == clause.is_relative and not clause.template.startswith("with the")
            )
            words.append(clause.format(self.is_name))
        return " ".join(words)

    def format_question(self) -> str:
        """As the subject of a yes/no question."""
        if not self.is_name:
            return (
                f"whether {self.format()} is recorded"
                if self.head.startswith("the ")
                else f"whether there are {self.format()}"
            )
        predicates = [_to_predicate(clause) for clause in self.clauses] or ["exists"]
        return f"whether {self.head} {' and '.join(predicates)}"


def _to_predicate(clause: Clause) -> str:
    if clause.template == "whose {} is {}":
        return "has the {} {}".format(*clause.arguments)
    first_word, _, rest = (text := clause.format(True)).partition(" ")
    return rest if clause.is_relative else f"has {rest}" if first_word == "with" else f"is {text}"


def pluralize(noun: str) -> str:
    """The plural of a class's label: "film", "county of Romania"."""
    head, *tail = re.split(r"(?= (?:of|in|with|for) )", noun, maxsplit=1)
    *modifiers, word = head.split(" ")
    if word.lower() in _IRREGULAR_PLURALS:
        word = _IRREGULAR_PLURALS[word.lower()]
    elif re.search(r"[^aeiou]y$", word):
        word = word[:-1] + "ies"
    elif not re.search(r"[^su]s$", word):
        word += "es" if word.endswith(("s", "x", "ch", "sh")) else "s"
    return " ".join([*modifiers, word]) + "".join(tail)


def join_words(words: list[str], conjunction: str = "and") -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def _is_verbal(label: str) -> bool:
    return " " in label and label.rpartition(" ")[2] in _PREPOSITIONS


def _is_finite_verb(label: str) -> bool:
    return label.startswith("is ") or (label.split(" ")[0].endswith("s") and not label.endswith(" of"))


def describe_subject(label: str, object_text: str) -> Clause:
    """What has the relation `label` to an object: "directed by James Cameron"."""
    if template := _CLAUSES.get(label.lower()):
        return Clause(template, (object_text,))
    if not _is_verbal(label):
        return Clause("whose {} is {}", (label, object_text))
    first_word, _, rest = label.partition(" ")
    if first_word == "is":
        return Clause("that [are|is] {} {}", (rest, object_text))
    if _is_finite_verb(label):
        return Clause("that [{0}|{0}s] {1} {2}", (first_word.removesuffix("s"), rest, object_text))
    return Clause("{} {}" if first_word.endswith(("ed", "en")) else "that [are|is] {} {}", (label, object_text))


def describe_object(label: str, subject_text: str) -> str:
    """What a subject has the relation `label` to: "the director of Titanic"."""
    if not _is_verbal(label):
        return f"the {label} of {subject_text}"
    return f"what {subject_text} {label if _is_finite_verb(label) else f'is {label}'}"

"""Terms, the triples and passages that are evidence, and answers."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Term:
    """An IRI or a literal. `value` is the IRI or the lexical form, and `label` its display form.

    A date has a `precision`, such as `year` or `day`. A quantity's `unit` is the symbol of the unit of `value`.
    """

    value: str
    label: str
    kind: Literal["iri", "literal"] = "iri"
    datatype: str | None = None
    language: str | None = None
    precision: str | None = None
    unit: str | None = None


@dataclass(frozen=True, slots=True)
class Qualifier:
    predicate: Term
    object: Term


@dataclass(frozen=True, slots=True)
class Step:
    """A triple, in its stored direction. With `backward`, the path traverses it from object to subject."""

    subject: Term
    predicate: Term
    object: Term
    qualifiers: tuple[Qualifier, ...] = ()
    backward: bool = False
    extracted: bool = False

    @property
    def start(self) -> Term:
        """The term at which the path enters this step."""
        return self.object if self.backward else self.subject

    @property
    def end(self) -> Term:
        return self.subject if self.backward else self.object


Path = tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence quoted verbatim. `highlight` is the answer's character range in it."""

    source: str
    text: str
    source_label: str = ""
    highlight: tuple[int, int] | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """One answer. A conjunction has a path for each branch; a count or sum has one for each member."""

    value: str
    label: str
    paths: tuple[Path, ...] = ()
    passages: tuple[Passage, ...] = ()
    kind: Literal["iri", "literal"] = "iri"
    datatype: str | None = None
    language: str | None = None
    description: str = ""
    precision: str | None = None
    unit: str | None = None

    @classmethod
    def from_term(cls, term: Term, paths: tuple[Path, ...] = (), description: str = "") -> Answer:
        value, label, kind, datatype, language = term.value, term.label, term.kind, term.datatype, term.language
        return cls(value, label, paths, (), kind, datatype, language, description, term.precision, term.unit)

    def to_term(self) -> Term:
        return Term(self.value, self.label, self.kind, self.datatype, self.language, self.precision, self.unit)


def is_padded_date(term: Term | Answer) -> bool:
    """Whether a date's `value` has more fields than are known, as `1931-01-01T00:00:00Z` has for the year 1931."""
    if term.precision in (None, "day", "hour", "minute", "second"):
        return False
    field_count = term.value.lstrip("+-").count("-") + 1
    return field_count > {"month": 2, "year": 1}.get(term.precision or "", 0)

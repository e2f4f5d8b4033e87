"""The result types of `annotate` and `extract`."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, get_args

from localqa.result import Passage, Path, Step, Term
lazy from localqa.corpus.turtle import to_turtle

Grade = Literal["correct", "partial", "related", "incorrect"]
GRADES: tuple[Grade, ...] = get_args(Grade)
USEFUL_GRADES = GRADES[:2]


@dataclass(frozen=True, slots=True)
class GradedPath:
    steps: Path
    grade: Grade


@dataclass(frozen=True, slots=True)
class Annotation:
    """A question-answer pair aligned with the graph and text. `paths` are best first; `grade` is the first's."""

    question: str
    entities: tuple[Term, ...] = ()
    answers: tuple[Term, ...] = ()
    paths: tuple[GradedPath, ...] = ()
    passage: Passage | None = None
    grade: Grade | None = None


@dataclass(frozen=True, slots=True)
class Corpus:
    annotations: tuple[Annotation, ...]
    skipped: tuple[str, ...] = ()

    def counts(self) -> dict[str, int]:
        """Return Grau and Ligozat's table, which counts correct or partial paths, then passage and grade counts."""
        rows = self.annotations
        lengths = Counter(len(row.paths[0].steps) for row in rows if row.grade in USEFUL_GRADES)
        grades = Counter(row.grade for row in rows)
        return {
            "2-step path": lengths[2],
            "1-step path": lengths[1],
            "the answer is a URI": sum(any(answer.kind == "iri" for answer in row.answers) for row in rows),
            "total": len(rows),
            "supporting passage": sum(row.passage is not None for row in rows),
            **{f"best path {grade}": grades[grade] for grade in GRADES},
            "no path": grades[None],
        }


@dataclass(frozen=True, slots=True)
class ExtractedFact:
    step: Step
    passage: Passage
    confidence: float


@dataclass(frozen=True, slots=True)
class Extraction:
    """Facts missing from the graph, by descending confidence, with the numbers of seed sentences and patterns."""

    facts: tuple[ExtractedFact, ...]
    seeds: int
    patterns: int
    skipped: tuple[str, ...] = ()

    def to_turtle(self) -> str:
        """Serialize each fact with its source sentence, for review and loading."""
        return to_turtle(self.facts)

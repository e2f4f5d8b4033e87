"""Constructed results, so that snapshots do not depend on the ranker."""

from localqa import (
    Alternative,
    Answer,
    Column,
    Link,
    Passage,
    Qualifier,
    Result,
    Source,
    Step,
    SubQuestion,
    Table,
    Term,
)
from localqa.store.schema import XSD

EX = "http://example.org/"


def make_entity(label):
    return Term(EX + label.replace(" ", "_"), label)


def make_literal(text, label=None):
    return Term(text, label or text, "literal")


def make_step(subject, relation, object_, *qualifiers, **flags):
    object_ = make_entity(object_) if isinstance(object_, str) else object_
    parts = tuple(Qualifier(make_entity(name), term) for name, term in qualifiers)
    return Step(make_entity(subject), make_entity(relation), object_, parts, **flags)


def make_backward_step(subject, relation, object_, *qualifiers):
    return make_step(subject, relation, object_, *qualifiers, backward=True)


def make_answer(term, *paths, **fields):
    term = make_entity(term) if isinstance(term, str) else term
    return Answer(term.value, term.label, tuple(map(tuple, paths)), kind=term.kind, **fields)


def make_result(question, *answers, links=(), **fields):
    spans = tuple(
        Link(
            question.index(text),
            question.index(text) + len(text),
            text,
            kind,
            make_entity(label).value,
            label,
            description,
        )
        for text, kind, label, description in links
    )
    defaults = {"confidence": 0.9, "sparql": "SELECT ?x WHERE {\n  ?x ?p 'text' . # a comment\n}", "reading": "first"}
    status = "answered" if answers else "no_answer"
    return Result(question, status, answers=answers, links=spans, **defaults | fields)


def make_table_result(question, column_names, rows):
    """Each row is an entity's name, followed by its value for each further column: an integer, a name or None."""

    def make_cell(subject, relation, value):
        is_number = isinstance(value, int)
        term = Term(str(value), f"{value:,}", "literal", XSD + "integer") if is_number else make_entity(value)
        return Answer.from_term(term, ((make_step(subject, relation, term),),))

    cell_rows = tuple(
        (
            make_answer(name, [make_step(name, "instance of", column_names[0])]),
            *(value and make_cell(name, column, value) for column, value in zip(column_names[1:], values, strict=True)),
        )
        for name, *values in rows
    )
    answers = {cell.value: cell for row in cell_rows for cell in row if cell}.values()
    return make_result(question, *answers, table=Table(tuple(map(Column, column_names)), cell_rows))


SENTENCE = "Salt Road was shot over nine weeks in a disused quarry, with a crew of twelve and no electricity."
RESULTS = {
    "chain": make_result(
        "Where was the director of Salt Road born?",
        make_answer(
            "Tarnby",
            [make_step("Salt Road", "director", "Ines Varga"), make_step("Ines Varga", "birthplace", "Tarnby")],
            description="harbour town",
        ),
        links=[
            ("director", "relation", "director", ""),
            ("Salt Road", "entity", "Salt Road", "1998 film"),
            ("born", "relation", "birthplace", ""),
        ],
        interpretation="birthplace of the director of Salt Road",
        template="where was $person born",
        decomposition=SubQuestion(
            "composition",
            "Where was it born?",
            (make_entity("Tarnby"),),
            1,
            (SubQuestion("simple", "the director of Salt Road", (make_entity("Ines Varga"),), 1),),
        ),
        alternatives=(Alternative("second", "director of Salt Road", ("Ines Varga",), 0.07),),
        sources=(Source("films.ttl", "2020-02-02"),),
    ),
    "conjunction": make_result(
        "Which films by Ines Varga star Otto Brandt?",
        make_answer(
            "Salt Road",
            [make_backward_step("Salt Road", "director", "Ines Varga")],
            [make_backward_step("Salt Road", "cast member", "Otto Brandt", ("role", make_entity("the ferryman")))],
            [make_step("Salt Road", "instance of", "film")],
        ),
    ),
    "count": make_result(
        "How many films did Ines Varga direct?",
        make_answer(
            make_literal("3"),
            *([make_backward_step(film, "director", "Ines Varga")] for film in ("Salt Road", "Low Tide", "Ember")),
        ),
    ),
    "superlative": make_result(
        "Which film by Ines Varga is the longest?",
        make_answer(
            "Ember",
            [
                make_backward_step("Ember", "director", "Ines Varga"),
                make_step("Ember", "length", make_literal("141", "141 min")),
            ],
        ),
        compared=tuple(
            (make_step(film, "length", make_literal(length, f"{length} min")),)
            for film, length in (("Ember", "141"), ("Salt Road", "102"), ("Low Tide", "88"))
        ),
        notes=("True of this dump.",),
    ),
    "text": make_result(
        "How long was the first film of Ines Varga shot for?",
        make_answer(
            make_literal("nine weeks"),
            [make_step("Ines Varga", "debut", "Salt Road", extracted=True)],
            passages=(Passage(EX + "Salt_Road", SENTENCE, "Salt Road", (24, 34)),),
        ),
    ),
    "declined": make_result(
        "Who composed Salt Road?",
        reason="Salt Road has no composer in this store.",
        alternatives=(Alternative("second", "director of Salt Road", ("Ines Varga",), 0.2),),
    ),
}

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import RESULTS, make_answer, make_backward_step, make_literal, make_result, make_step

from localqa import Step, Term
from localqa.answers.text import clean
from localqa.tui.drawing.evidence import MAX_DRAWN_PATH_COUNT, draw_evidence
from localqa.tui.drawing.reading import draw_reading, highlight_question
from localqa.tui.drawing.spans import Span, measure_width, truncate_line, wrap_line
from localqa.tui.worker.annotation import annotate_query

ANSWERED = [name for name, sample in RESULTS.items() if sample.answers]
NAMES = st.sampled_from(["Ash", "Birch", "東京の木", "a rather long name for a tree", "Elm"])
STEPS = st.builds(make_step, NAMES, st.sampled_from(["near", "taller than"]), NAMES, backward=st.booleans())


def to_text(lines):
    return "\n".join("".join(span.text for span in line).rstrip() for line in lines)


def draw_first_answer(sample, width):
    return draw_evidence(sample, sample.answers[0], width)


@pytest.mark.parametrize("width", [46, 100])
@pytest.mark.parametrize("name", ANSWERED)
def test_evidence(name, width, snapshot):
    assert to_text(draw_first_answer(RESULTS[name], width)) == snapshot


def test_reading(snapshot):
    assert to_text(draw_reading(RESULTS["chain"], 60)) == snapshot


def test_many_paths_to_one_answer_converge():
    paths = ([make_backward_step(film, "director", "Ines"), make_step(film, "country", "Norway")] for film in "ABCDE")
    text = to_text(draw_first_answer(make_result("Where?", make_answer("Norway", *paths)), 80))
    assert (text.count("Ines"), text.count("Norway"), text.count("┤")) == (1, 1, 4)


def test_large_count_reports_its_omitted_paths():
    members = ([make_backward_step(f"film {n}", "director", "Ines")] for n in range(MAX_DRAWN_PATH_COUNT + 50))
    assert "and 50 more" in to_text(
        draw_first_answer(make_result("How many?", make_answer(make_literal("350"), *members)), 80)
    )


def test_the_answer_is_highlighted_in_a_quoted_sentence():
    spans = [span for line in draw_first_answer(RESULTS["text"], 100) for span in line]
    assert "".join(span.text for span in spans if span.role == "highlight") == "nine weeks"


def test_linked_spans_are_highlighted_in_the_question():
    line = highlight_question(RESULTS["chain"])
    assert to_text([line]) == RESULTS["chain"].question
    assert [span.role for span in line if span.role != "plain"] == ["relation", "entity", "relation"]


@given(st.lists(st.lists(STEPS, min_size=1, max_size=3), min_size=1, max_size=5), NAMES, st.integers(76, 200))
def test_any_paths_fit_the_width_and_show_every_entity(paths, target, width):
    lines = draw_first_answer(make_result("Which?", make_answer(target, *paths)), width)
    assert max(map(measure_width, lines)) <= width
    iris = {term.value for path in paths for fact in path for term in (fact.subject, fact.object)}
    assert {span.iri for line in lines for span in line if span.iri} == iris
    text = to_text(lines)
    assert text.count("◀") <= sum(fact.backward for path in paths for fact in path)
    assert text.count("▶") <= sum(not fact.backward for path in paths for fact in path)


@given(st.text())
def test_no_label_reaches_the_terminal_as_a_control(label):
    term = Term("http://example.org/odd", label)
    lines = draw_first_answer(
        make_result("Which?", make_answer(term, [Step(term, term, Term(label, label, "literal"))])), 80
    )
    assert all(clean(span.text) == span.text for line in lines for span in line)


@given(st.text("ab 東", max_size=80), st.integers(10, 40))
def test_wrapping_keeps_the_text_and_truncation_keeps_the_width(text, width):
    assert to_text(wrap_line([Span(text)], width)).replace("\n", "").replace(" ", "") == text.replace(" ", "")
    assert measure_width(truncate_line([Span(text), Span(text)], width)) <= width


def test_labels_become_comments_and_stay_comments():
    query = "PREFIX e: <http://e/>\nSELECT ?x {\n  e:Q1 e:P2 ?x .\n  ?x <http://e/size> '#' . # mine\n}"
    labels = {"http://e/Q1": "two\nlines \\u000A", "http://e/P2": "maker"}
    lines = annotate_query(query, lambda iri: labels.get(iri, iri)).split("\n")
    assert lines.pop(2) == "  e:Q1 e:P2 ?x .  # two lines /u000A, maker"
    assert lines == [line for line in query.split("\n") if "Q1" not in line]

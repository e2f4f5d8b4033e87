import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from localqa import Answer, Passage, Qualifier, Result, Step, Term
from localqa.answers.text import clean, format_path
from localqa.cli.report import ReportOptions, format_report


def make_step(*names, **details):
    return Step(*(Term(f"urn:{name}", name) for name in names), **details)


def test_path_text_follows_traversal_order():
    path = (make_step("Heat", "director", "Mann"), make_step("Thief", "director", "Mann", backward=True))
    assert format_path(path) == "Heat —director→ Mann ←director— Thief"


def test_path_text_shows_qualifiers_extracted_steps_and_disconnected_steps():
    since = Qualifier(Term("urn:since", "since"), Term("1990", "1990", "literal"))
    path = (make_step("Ada", "spouse", "Bo", qualifiers=(since,)), make_step("Ada", "job", "pilot", extracted=True))
    assert format_path(path) == "Ada —spouse→ Bo (since: 1990); Ada —job→ pilot [from text]"


@given(st.text(st.characters(exclude_categories=())))
def test_clean_text_is_one_printable_line_of_the_same_length(text):
    cleaned = clean(text)
    assert len(cleaned) == len(text)
    assert not {unicodedata.category(character) for character in cleaned} & {"Cc", "Cs", "Zl", "Zp"}


def test_report_quotes_a_passage_and_highlights_its_answer():
    passage = Passage("urn:Ada", "Ada flew a\x1b Moth first.", "Ada", (12, 16))
    text = format_report(
        Result("?", "answered", answers=(Answer("Moth", "Moth", passages=(passage,)),)), ReportOptions()
    )
    assert "text about Ada, not a fact of the graph" in text
    assert "│ Ada flew a\ufffd \x1b[1m\x1b[4mMoth\x1b[0m first." in text

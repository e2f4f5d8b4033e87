import csv
import json
import logging
from xml.etree import ElementTree

import polars as pl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from localqa import Answer, InputError, Passage, Qualifier, Result, Step, Term
from localqa.answers.spreadsheet import escape_formula
from localqa.answers.text import clean
from localqa.dumps import demo_files
from localqa.export import FORMATS, write_export

SVG = "{http://www.w3.org/2000/svg}"
EX = "http://example.org/"


def make_labelled_result(label):
    """A result whose every text is `label`."""
    entity, relation = Term(EX + "a", label), Term(EX + "p", label)
    step = Step(entity, relation, Term(label, label, "literal"), (Qualifier(relation, entity),), extracted=True)
    answer = Answer(label, label, ((step,),), (Passage(entity.value, label, label, (0, 2)),), "literal")
    return Result(label, "answered", answers=(answer,), sparql="# ```\nASK {}", notes=(label,))


def read_export(file):
    return pl.read_parquet(file).write_csv() if file.suffix == ".parquet" else file.read_text()


@pytest.fixture(scope="module")
def demo_result(demo_kb):
    return demo_kb.ask("Who directed Titanic?")


def test_a_frame_has_a_row_for_each_answer(demo_result):
    row = demo_result.to_polars().row(0, named=True)
    assert (row["label"], row["paths"][0]) == ("James Cameron", "Titanic —director→ James Cameron")
    assert Result("?", "no_answer").to_polars().schema == demo_result.to_polars().schema


def test_rdflib_graph_is_a_subset_of_the_dump(demo_result):
    dump = rdflib.Graph()
    for file in demo_files():
        dump.parse(file)
    assert set(demo_result.to_rdflib()) and set(demo_result.to_rdflib()) <= set(dump)


@pytest.mark.parametrize("suffix", [*FORMATS, ".CSV"])
def test_every_format_has_the_answer_and_accepts_a_declined_question(demo_result, suffix, tmp_path):
    assert "James Cameron" in read_export(write_export(demo_result, tmp_path / f"out{suffix}"))
    assert write_export(Result("Why?", "no_answer", "Unknown."), tmp_path / f"out{suffix}").read_bytes()
    assert len(list(tmp_path.iterdir())) == 1


def test_rows_of_a_query_have_only_the_table_formats(demo_kb, tmp_path):
    rows = demo_kb.sparql("SELECT ?n { VALUES ?n { '=1' } }")
    assert write_export(rows, tmp_path / "rows.csv").read_text().split() == ["n", "'=1"]
    assert json.loads(write_export(rows, tmp_path / "rows.json").read_text())["head"] == {"vars": ["n"]}
    with pytest.raises(InputError, match=r"End it in \.csv, \.json\."):
        write_export(rows, tmp_path / "rows.svg")


@pytest.mark.parametrize(("name", "message"), [("out.xls", "End it in"), ("no/such/out.csv", "Can't write")])
def test_invalid_path_raises_input_error(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_export(make_labelled_result("x"), tmp_path / name)


def test_formulas_stay_text_and_numbers_stay_numbers():
    assert [escape_formula(cell)[0] for cell in ("=1+1", " @A1", "-1+A1", "+cmd", "\t1")] == ["'"] * 5
    assert [escape_formula(cell) for cell in ("-5", "+8,849.5", "a=b")] == ["-5", "+8,849.5", "a=b"]


def test_a_date_before_the_year_one_is_converted_without_a_warning(caplog):
    date = Term("-0043-03-15T00:00:00Z", "44 BCE", "literal", str(rdflib.XSD.dateTime))
    answer = Answer(date.value, date.label, ((Step(Term(EX + "a", "a"), Term(EX + "p", "p"), date),),))
    with caplog.at_level(logging.WARNING):
        graph = Result("When?", "answered", answers=(answer,)).to_rdflib()
    assert ([str(term) for term in graph.objects()], caplog.records) == ([date.value], [])


def test_svg_arrows_point_at_the_object():
    def is_leftward(backward):
        step = Step(Term(EX + "a", "a"), Term(EX + "p", "p"), Term(EX + "b", "b"), backward=backward)
        svg = FORMATS[".svg"].render(Result("?", "answered", answers=(Answer(EX + "b", "b", ((step,),)),)))
        line = ElementTree.fromstring(svg).find(f".//{SVG}path[@class='fact']").get("d").split()
        return int(line[-1][1:].split(",")[0]) < int(line[0][1:].split(",")[0])

    assert (is_leftward(False), is_leftward(True)) == (False, True)


@given(st.text() | st.sampled_from(["=1+1", "<script>x</script>", "[a](b)", "![a](b)", '"""', "1. a", "\ufffe"]))
def test_any_label_stays_text_in_every_format(label):
    contents = {suffix: export_format.render(make_labelled_result(label)) for suffix, export_format in FORMATS.items()}
    assert list(csv.reader(contents[".csv"].splitlines()))[1][0] == escape_formula(clean(label))
    assert json.loads(contents[".json"])["answers"][0]["label"] == label
    assert rdflib.Literal(label) in set(rdflib.Graph().parse(data=contents[".ttl"], format="turtle").objects())
    tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(contents[".svg"]).iter()}
    assert tags <= {"svg", "style", "marker", "path", "rect", "text", "tspan", "g", "title"}
    inline = {part.type for block in MarkdownIt().parse(contents[".md"]) for part in block.children or ()}
    assert inline <= {"text", "strong_open", "strong_close"}

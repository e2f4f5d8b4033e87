"""Terms that must load unchanged: NUL, RDF 1.2 triple terms and invalid literals."""

import calendar

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loading_helpers import PREFIXES, StagedLoad, export_triples, parse_triples, write_file

import localqa
from localqa.loaders.read.literals import count_invalid_literals
from localqa.store.schema import XSD


def count_invalid(datatype, forms):
    return count_invalid_literals(pl.DataFrame({"o": [f'"{form}"^^<{XSD}{datatype}>' for form in forms]}))


@pytest.mark.parametrize("suffix", ["nt", "ttl"])
def test_a_nul_in_a_literal_loads(tmp_path, suffix):
    text = '<a:s> <http://www.w3.org/2000/01/rdf-schema#label> "a\0b" .\n'
    report = localqa.load(write_file(tmp_path / f"a.{suffix}", text), tmp_path / "store")
    assert (export_triples(tmp_path / "store"), report.rejected) == (parse_triples(text), 0)
    with localqa.open(tmp_path / "store") as kb:
        assert kb.term("a:s").label.replace("\0", " ") == "a b"


def test_reifiers_and_blank_nodes_in_triple_terms_keep_their_identity(tmp_path):
    lookalike = f" _:{'a' * 32} <a:p> "
    text = f""":o :staff 42 {{| :year 2010 |}}, "x {lookalike}" {{| :year 2020 |}} .
        _:x :name "X" . :s :says <<( _:x :says <<( dbr:M%C3%B8rby :p _:x )>> )>>, <<( [] :p "_:x y" )>> ."""
    file = write_file(tmp_path / "a.ttl", PREFIXES + text)
    localqa.load(file, store := tmp_path / "store")
    assert export_triples(store) == StagedLoad(file).triples
    with localqa.open(store) as kb:

        def select(query):
            rows = kb.sparql(f"PREFIX : <http://example.org/> {query}").rows
            return sorted([term.value for term in row] for row in rows)

        annotations = select("SELECT ?year ?staff { :o :staff ?staff {| :year ?year |} }")
        assert annotations == [["2010", "42"], ["2020", f"x {lookalike}"]]
        nested = select("SELECT ?name { ?x :name ?name . :s :says <<( ?x :says <<( dbr:Mørby :p ?x )>> )>> }")
        assert nested == [["X"]]
        assert select("SELECT ?text { :s :says <<( ?x :p ?text )>> }") == [["_:x y"]]


def test_invalid_literals_load_and_are_counted(tmp_path, run_cli):
    text = ':a :p "1952-31-12"^^xsd:date, "1952-12-31"^^xsd:date, "many"^^xsd:integer, "x"^^:type, "y", 1.5 .'
    file = write_file(tmp_path / "a.ttl", PREFIXES + text)
    report = localqa.load(file, tmp_path / "store")
    assert (report.triples, report.invalid_literals, report.to_dict()["invalid_literals"]) == (6, 2, 2)
    assert "2 literals" in run_cli("load", file, "--store", tmp_path / "other").stderr


@pytest.mark.parametrize(
    ("datatype", "valid", "invalid"),
    [
        ("integer", ["+5", "-0", "9" * 50], ["", "1.0", "1,000", " 1"]),
        ("byte", ["127", "-128", "+007"], ["128", "9" * 50]),
        ("unsignedLong", [str(2**64 - 1)], [str(2**64), "-1"]),
        ("positiveInteger", ["01"], ["0", "-1"]),
        ("decimal", ["+1.", ".5"], ["1e3", "1,5", "."]),
        ("double", ["1.0E-7", "-INF", "NaN"], ["inf", "1e"]),
        ("boolean", ["true", "0"], ["True", "yes"]),
        (
            "dateTime",
            ["-13798000000-01-01T00:00:00Z", "0000-02-29T24:00:00+14:00"],
            ["2020-01-01", "2020-01-01T25:00:00"],
        ),
        ("gYear", ["-0044", "1990Z"], ["44", "1990-01-01"]),
        ("gMonthDay", ["--02-29"], ["--02-30"]),
        ("duration", ["P1Y2M3DT4H5M6.7S", "-PT1M"], ["P", "P1YT", "1D"]),
    ],
)
def test_lexical_spaces(datatype, valid, invalid):
    assert (count_invalid(datatype, valid), count_invalid(datatype, invalid)) == (0, len(invalid))


@given(st.integers(0, 30_000) | st.integers(0, 300).map(lambda century: 100 * century))
def test_a_year_has_as_many_valid_dates_as_days(year):
    forms = [f"{year:04}-{month:02}-{day:02}" for month in range(14) for day in range(33)]
    assert len(forms) - count_invalid("date", forms) == 365 + calendar.isleap(year)

"""Table questions end to end: from a loaded graph to the command's output, `eval` and the terminal interface."""

import json

import polars as pl
import pytest

STAFF = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Employee rdfs:label "employee" . :Department rdfs:label "department" .
:salary rdfs:label "salary" . :department rdfs:label "department" .
:Logistics a :Department ; rdfs:label "Logistics" . :Research a :Department ; rdfs:label "Research" .
:Ada a :Employee ; rdfs:label "Ada Brandt" ; :salary 52000 ; :department :Logistics .
:Bo a :Employee ; rdfs:label "Bo Lind" ; :salary 47000 ; :department :Research .
:Cy a :Employee ; rdfs:label "Cy Moss" ; :salary 71000 ; :department :Logistics .
"""
QUESTION = "List the employees and their salaries, from highest to lowest salary."
ROWS = [("Cy Moss", 71000), ("Ada Brandt", 52000), ("Bo Lind", 47000)]


@pytest.fixture(scope="module")
def store(make_store):
    return make_store(STAFF)


def test_command_prints_and_exports_the_table(run_cli, store, tmp_path):
    text = run_cli("ask", QUESTION, "--row", 3, "--export", tmp_path / "staff.parquet", "--store", store).stdout
    assert "2  Ada Brandt  52,000" in text and "Bo Lind —salary→ 47,000" in text
    assert pl.read_parquet(tmp_path / "staff.parquet").rows() == ROWS
    assert pl.read_csv(run_cli("ask", QUESTION, "--format", "csv", "--store", store).stdout.encode()).rows() == ROWS


def test_eval_checks_the_row_order(run_cli, store):
    gold = [{"question": QUESTION, "rows": rows, "ordered": True} for rows in (ROWS, ROWS[::-1])]
    process = run_cli("eval", "-", "--json", "--store", store, stdin="\n".join(map(json.dumps, gold)))
    assert [failure["line"] for failure in json.loads(process.stdout)["failures"]] == [2]


async def test_interface_sorts_the_table_and_shows_the_evidence_of_a_cell(launch, store):
    async with launch(store) as user:
        await user.ask(QUESTION)
        await user.send_keys("down")
        await user.send_keys("right", "ctrl+s")
        assert "salary ▲" in user.screen and "Bo Lind ├" in user.screen and "▶┃ 47,000" in user.screen

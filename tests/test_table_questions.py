"""Questions that are answered with a table: the rows, each cell's evidence, and the SPARQL."""

import pyoxigraph as ox
import pytest

import localqa

COMPANY = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

:Employee rdfs:label "employee" . :Department rdfs:label "department" . :City rdfs:label "city" .
:Project rdfs:label "project" . :hireDate rdfs:label "hire date" . :worksOn rdfs:label "works on" .
:Logistics a :Department ; rdfs:label "Logistics" ; :budget 900 .
:Research a :Department ; rdfs:label "Research and Development" ; :budget 1200 .
:Sales a :Department ; rdfs:label "Sales" ; :budget 300 .
:Legal a :Department ; rdfs:label "Legal" ; :budget 80 .
:Oslo a :City ; rdfs:label "Oslo" . :Bergen a :City ; rdfs:label "Bergen" .
:Atlas a :Project ; rdfs:label "Atlas" . :Borealis a :Project ; rdfs:label "Borealis" .
:Ada a :Employee ; rdfs:label "Ada Brandt" ; :age 35 ; :salary 52000 ; :department :Logistics ; :city :Oslo ;
    :hireDate "2009-03-01"^^xsd:date ; :worksOn :Atlas, :Borealis ; :phone "555-0101" .
:Bo a :Employee ; rdfs:label "Bo Lind" ; :age 29 ; :salary 9000 ; :department :Research ; :city :Bergen ;
    :hireDate "2021-06-15"^^xsd:date ; :worksOn :Atlas .
:Cy a :Employee ; rdfs:label "Cy Moss" ; :age 52 ; :salary 110000 ; :department :Logistics ; :city :Bergen ;
    :hireDate "2001-11-30"^^xsd:date ; :phone "555-0103" .
:Di a :Employee ; rdfs:label "Di Novak" ; :age 41 ; :salary 64000 ; :department :Sales ; :city :Oslo ;
    :hireDate "2015-01-12"^^xsd:date ; :worksOn :Atlas ; :phone "555-0104" .
:Ed a :Employee ; rdfs:label "Ed Orme" ; :age 46 ; :salary 57000 ; :department :Logistics ; :city :Oslo ;
    :hireDate "2015-09-01"^^xsd:date ; :phone "555-0105" .
:Flo a :Employee ; rdfs:label "Flo Pratt" ; :age 24 ; :salary 39000 ; :department :Research ; :city :Bergen ;
    :hireDate "2023-02-20"^^xsd:date .
"""

OFFICES = """
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> . @prefix s: <http://www.wikidata.org/entity/statement/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

wd:Q1 rdfs:label "Norvik"@en ; wdt:P169 wd:Q13 ; p:P169 s:a, s:b, s:c .
s:a ps:P169 wd:Q11 ; pq:P580 "1990-05-01T00:00:00Z"^^xsd:dateTime ; pq:P582 "2004-02-01T00:00:00Z"^^xsd:dateTime .
s:b ps:P169 wd:Q12 ; pq:P580 "2004-02-02T00:00:00Z"^^xsd:dateTime ; pq:P582 "2018-07-01T00:00:00Z"^^xsd:dateTime .
s:c ps:P169 wd:Q13 ; pq:P580 "2018-07-02T00:00:00Z"^^xsd:dateTime .
wd:Q5 rdfs:label "human"@en .
wd:Q11 rdfs:label "Gus Hale"@en ; wdt:P31 wd:Q5 ; wdt:P26 wd:Q12, wd:Q13 ; p:P26 s:d, s:e .
s:d ps:P26 wd:Q12 ; pq:P580 "1980-03-04T00:00:00Z"^^xsd:dateTime .
s:e ps:P26 wd:Q13 ; pq:P580 "1999-08-09T00:00:00Z"^^xsd:dateTime .
wd:Q12 rdfs:label "Ivy Jude"@en ; wdt:P31 wd:Q5 . wd:Q13 rdfs:label "Kim Lowe"@en ; wdt:P31 wd:Q5 .
wd:Q21 rdfs:label "Lakeland"@en ; wdt:P1082 500, 700 ; p:P1082 s:f, s:g ; wdt:P2046 40 .
s:f ps:P1082 500 ; pq:P585 "2000-01-01T00:00:00Z"^^xsd:dateTime .
s:g ps:P1082 700 ; pq:P585 "2020-01-01T00:00:00Z"^^xsd:dateTime .
"""

# Each row is its labels joined by "|". A list is in the order that was asked for, and a set is in any order.
COMPANY_TABLES = {
    "What are the age and salary of Cy Moss?": ["Cy Moss|52|110,000"],
    "What are the budgets of Sales and Research and Development?": {"Sales|300", "Research and Development|1,200"},
    "Show the name, age and phone of each employee in Bergen.": {"Bo Lind|29|", "Cy Moss|52|555-0103", "Flo Pratt|24|"},
    "List the employees in Bergen and their salaries, from highest to lowest salary.": [
        "Cy Moss|110,000", "Flo Pratt|39,000", "Bo Lind|9,000",
    ],
    "Sort the employees by city, then by age descending.": [
        "Cy Moss|Bergen|52", "Bo Lind|Bergen|29", "Flo Pratt|Bergen|24",
        "Ed Orme|Oslo|46", "Di Novak|Oslo|41", "Ada Brandt|Oslo|35",
    ],
    "List the cities in alphabetical order.": ["Bergen", "Oslo"],
    "Show the top 2 employees by salary.": ["Cy Moss|110,000", "Di Novak|64,000"],
    "How many employees are there in each department?": ["Logistics|3", "Research and Development|2", "Sales|1"],
    "What is the average salary in each department?": [
        "Logistics|73,000", "Sales|64,000", "Research and Development|24,000",
    ],
    "What are the minimum, maximum and total salary of employees?": ["9,000|110,000|331,000"],
    "How many employees were hired per decade?": ["2000|2", "2010|2", "2020|2"],
    "Count the employees by department and city.": {
        "Logistics|Oslo|2", "Logistics|Bergen|1", "Research and Development|Bergen|2", "Sales|Oslo|1",
    },
    "Which departments have at least 2 employees, and how many?": ["Logistics|3", "Research and Development|2"],
    "Which departments have an average salary above 70000?": ["Logistics|73,000"],
    "Rank the departments by number of employees.": ["Logistics|3", "Research and Development|2", "Sales|1", "Legal|0"],
    "Who is the oldest employee in each city?": {"Oslo|Ed Orme", "Bergen|Cy Moss"},
    "List the distinct departments and cities of the employees.": {
        "Logistics|Oslo", "Logistics|Bergen", "Research and Development|Bergen", "Sales|Oslo",
    },
    "Show the age and city of employees who are older than 50 or work in Sales.": {
        "Cy Moss|52|Bergen", "Di Novak|41|Oslo",
    },
    "Show the age and salary of employees in Oslo who are not in Logistics.": ["Di Novak|41|64,000"],
}  # fmt: skip
OFFICE_TABLES = {
    "List Norvik's CEOs in chronological order with their start and end dates.": [
        "Gus Hale|1 May 1990|1 February 2004", "Ivy Jude|2 February 2004|1 July 2018", "Kim Lowe|2 July 2018|",
    ],
    "Who did Gus Hale marry, and when?": {"Gus Hale|Ivy Jude|4 March 1980", "Gus Hale|Kim Lowe|9 August 1999"},
    "What are the population and area of Lakeland?": ["Lakeland|700|40"],
}  # fmt: skip
CASES = [(COMPANY, question, rows) for question, rows in COMPANY_TABLES.items()]
CASES += [(OFFICES, question, rows) for question, rows in OFFICE_TABLES.items()]
for_each_case = pytest.mark.parametrize(("graph", "question", "expected"), CASES, ids=[case[1] for case in CASES])


@pytest.fixture(scope="module")
def knowledge_bases(make_store):
    with localqa.open(make_store(COMPANY)) as company, localqa.open(make_store(OFFICES)) as offices:
        yield {COMPANY: company, OFFICES: offices}


@pytest.fixture(scope="module")
def company(knowledge_bases):
    return knowledge_bases[COMPANY]


def normalize_value(value):
    try:
        return round(float(value), 6)
    except ValueError:
        return value


@for_each_case
def test_table_has_the_expected_rows(knowledge_bases, graph, question, expected):
    result = knowledge_bases[graph].ask(question)
    assert result.table, result.reason
    rows = ["|".join(cell.label if cell else "" for cell in row) for row in result.table.rows]
    assert (type(expected)(rows), len(rows)) == (expected, len(expected))


@for_each_case
def test_sparql_gives_the_same_table_on_the_untouched_graph(knowledge_bases, graph, question, expected):
    result, store = knowledge_bases[graph].ask(question), ox.Store()
    store.load(graph, ox.RdfFormat.TURTLE)
    tables = store.query(result.sparql), result.table.rows
    rerun, shown = ([tuple(cell and normalize_value(cell.value) for cell in row) for row in rows] for rows in tables)
    assert len(rerun) == len(expected)
    assert set(rerun) == set(shown)
    if isinstance(expected, list) and "decade" not in question:
        assert rerun == shown


def test_cell_has_the_fact_of_its_own_row_as_evidence(company):
    for employee, *cells in company.ask("List the employees with their age and city.").table.rows:
        for cell, relation in zip(cells, ("age", "city"), strict=True):
            step = cell.paths[0][-1]
            assert (step.subject.value, step.predicate.label, step.object.value) == (
                employee.value,
                relation,
                cell.value,
            )


def test_aggregate_has_the_facts_of_its_group_as_evidence(company):
    department, total = company.ask("What is the total salary per department?").table.rows[0]
    salaries = {step.object.value for path in total.paths for step in path if step.predicate.label == "salary"}
    assert (department.label, salaries) == ("Logistics", {"52000", "110000", "57000"})


def test_answers_leave_out_a_sort_key_that_was_not_requested(company):
    result = company.ask("Sort the departments by budget.")
    assert [answer.label for answer in result.answers] == ["Legal", "Sales", "Logistics", "Research and Development"]
    assert [column.name for column in result.table.columns] == ["department", "budget"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What are the age and salary of Cy Moss?", "the age and salary of Cy Moss"),
        ("List the employees with their phones.", "employees, with the phone of each"),
        (
            "How many employees are there in each department?",
            "the number of employees for each department, sorted by number of employees with the highest first",
        ),
    ],
)
def test_interpretation_is_plain_english(company, question, expected):
    assert company.ask(question).interpretation == expected


@pytest.mark.parametrize(
    "question",
    [
        "What are the age, salary and shoe size of Cy Moss?",
        "Sort the employees by height.",
        "How many employees are there for each religion?",
        "What is the average salary per planet?",
    ],
)
def test_question_with_an_unresolved_part_is_declined(company, question):
    assert company.ask(question).status == "no_answer"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which employees work on Atlas and Borealis?", {"Ada Brandt"}),
        ("Which employees are in Sales or have a salary below 40000?", {"Di Novak", "Bo Lind", "Flo Pratt"}),
        ("How many employees are in Bergen or older than 45?", {"4"}),
    ],
)
def test_coordinated_conditions_give_one_column(company, question, expected):
    result = company.ask(question)
    assert ({answer.label for answer in result.answers}, len(result.table.columns)) == (expected, 1)

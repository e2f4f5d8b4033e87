"""Every operator, with its evidence, on the same graph in three vocabularies."""

import pytest
from world import STYLES, get_endpoint_labels, get_labels, open_world

NADIA, BRAM, PIET, OSRIC = (f"{name} Vantongeren" for name in ("Nadia", "Bram", "Piet", "Osric"))
NADIA_FILMS = {"Saltglass", "Emberfall", "Moonwhistle"}

ANSWERS = {
    "Who directed Saltglass?": {NADIA},
    "Which films did Nadia Vantongeren direct?": NADIA_FILMS,
    "Where was the director of Saltglass born?": {"Brindlemoor"},
    "What is the population of the birthplace of the director of Saltglass?": {"300,000"},
    "Which mountains are in Veloria?": {"Mount Orrin", "Mount Kessock", "Mount Pyrrel"},
    "Which composers were born in Tarnwick?": {BRAM, PIET},
    "Which films starring Lena Okonde were directed by Nadia Vantongeren?": {"Saltglass"},
    "How many films did Nadia Vantongeren direct?": {"3"},
    "How many people have a father?": {"3"},
    "Which country's capital is Quillport?": {"Ostrava Minor"},
    "How many mountains are there?": {"6"},
    "Did Nadia Vantongeren direct Saltglass?": {"yes"},
    "Did Corin Ashgrove direct Saltglass?": {"no"},
    "Was Lena Okonde born in Tarnwick?": {"no"},
    "Is Mount Orrin higher than Mount Dravik?": {"yes"},
    "Is Mount Ilvan higher than Mount Dravik?": {"no"},
    "What is the highest mountain in Veloria?": {"Mount Orrin"},
    "What is the lowest mountain in Veloria?": {"Mount Pyrrel"},
    "What is the highest mountain in Ostrava Minor?": {"Mount Dravik", "Mount Sulven"},
    "What is the second highest mountain in Veloria?": {"Mount Kessock"},
    "What are the 2 most populous cities?": {"Quillport", "Tarnwick"},
    "Which cities have a population of more than 300000?": {"Quillport", "Tarnwick"},
    "Which cities have a population of at least 300000?": {"Quillport", "Tarnwick", "Brindlemoor"},
    "Which mountains are higher than Mount Kessock?": {"Mount Orrin"},
    "Which films were released before 2000?": {"Saltglass", "Frostharbour", "Thornlight"},
    "Which actors were born between 1972 and 1990?": {"Lena Okonde", "Mira Szalay"},
    "Which is higher, Mount Dravik or Mount Orrin?": {"Mount Orrin"},
    "Who is older, Lena Okonde or Tobias Renwold?": {"Tobias Renwold"},
    "Which films directed by Nadia Vantongeren do not star Tobias Renwold?": {"Moonwhistle"},
    "Which cities are not in Veloria?": {"Quillport", "Zandmere"},
    "Who was born in Eskdune or Zandmere?": {OSRIC, "Lena Okonde"},
    "What is the total population of all cities?": {"2,800,000"},
    "What is the average population of all cities?": {"560,000"},
    "What is the total population of the cities in Veloria?": {"1,260,000"},
    "Which country has the most cities?": {"Veloria"},
    "Who are the father and mother of Nadia Vantongeren?": {BRAM, "Ilse Marwick"},
    "What are the birth date and birth place of Lena Okonde?": {"8 August 1975", "Zandmere"},
    "Who is the grandfather of Nadia Vantongeren?": {OSRIC},
    "Who are the siblings of Nadia Vantongeren?": {PIET},
    "Who are the children of Ilse Marwick?": {NADIA, PIET},
    "Who is the spouse of Ilse Marwick?": {BRAM},
    "Who is the father-in-law of Ilse Marwick?": {OSRIC},
    "Which cities are in Veloria?": {"Tarnwick", "Brindlemoor", "Eskdune"},
    "Which people were born in Harrowmark?": {BRAM, NADIA, PIET, "Tobias Renwold"},
    "In which country was the director of Saltglass born?": {"Veloria"},
    "What is the total population of the cities in Ostrava Minor?": {"1,540,000"},
    "Who was born in Harrowmark?": {BRAM, NADIA, PIET, "Tobias Renwold"},
    "Who starred in Saltglass, apart from Lena Okonde?": {"Tobias Renwold"},
    "What is the population of the most populous city?": {"1,500,000"},
    "Of all mountains, which is the lowest?": {"Mount Ilvan"},
    "What is Nadia Vantongeren's latest film?": {"Moonwhistle"},
    "Which mountains are in Veloria and are lower than Mount Dravik?": {"Mount Pyrrel"},
    "Which films were released in the same year as Saltglass?": {"Thornlight"},
    "Is Nadia Vantongeren the father of Bram Vantongeren?": {"no"},
}
# A plain graph's numbers have no units.
WITH_UNITS = {
    "Which rivers are longer than 100 km?": {"Aldwen", "Ysmer"},
    "Which mountains are higher than 10000 feet?": {"Mount Orrin", "Mount Kessock"},
}
WITH_STATEMENTS = {
    "Who was the head of state of Veloria in 1995?": {"Corin Ashgrove"},
    "Who was the head of state of Veloria between 1955 and 1960?": {OSRIC},
    "Who was the head of state of Veloria before Lena Okonde?": {"Corin Ashgrove"},
    "Who was the head of state of Veloria after Osric Vantongeren?": {"Corin Ashgrove"},
    "Who was the first head of state of Veloria?": {OSRIC},
    "Who was the last head of state of Veloria?": {"Lena Okonde"},
    "Who is the current head of state of Veloria?": {"Lena Okonde"},
    "When did Bram Vantongeren marry Ilse Marwick?": {"17 May 1958"},
    "Who played Captain Wrenna in Saltglass?": {"Lena Okonde"},
    "Which role did Lena Okonde play in Saltglass?": {"Captain Wrenna"},
    "What is the population of Tarnwick?": {"900,000"},  # the preferred one
    "What was the population of Tarnwick in 1990?": {"640,000"},  # not the deprecated one
    "Where was Bram Vantongeren born?": {"Tarnwick"},  # likewise
    "Whom did Bram Vantongeren marry, and when?": {"Ilse Marwick", "17 May 1958"},
    "Which women were born in Quillport?": {"Ilse Marwick"},
    "Which towers are taller than 500 ft 11?": {"Lantern Spire"},
    "What is the tallest tower?": {"Lantern Spire"},
    "Which towers are taller than 180 metres?": {"Lantern Spire"},
}
WITH_INFOBOXES = {"Who directed Duskwater?": {"Mira Szalay"}}
WITH_BLANK_NODES = {
    "What is the postcode of Corin Ashgrove?": {"QP4 7"},
    "What is the street of Lena Okonde?": {"3 Mill Lane"},
    "What is the postcode of the address of Corin Ashgrove?": {"QP4 7"},
    "Who has the postcode ZM1 2?": {"Lena Okonde"},
}
QUESTIONS = {
    "wikidata": ANSWERS | WITH_UNITS | WITH_STATEMENTS,
    "dbpedia": ANSWERS | WITH_UNITS | WITH_INFOBOXES,
    "plain": ANSWERS | WITH_BLANK_NODES,
}


@pytest.fixture(params=STYLES)
def ask(request, make_store):
    return open_world(make_store, request.param).ask


@pytest.fixture
def ask_wikidata(make_store):
    return open_world(make_store, "wikidata").ask


def list_paths(result, label=None):
    return [
        get_endpoint_labels(path) for answer in result.answers if label in (None, answer.label) for path in answer.paths
    ]


def collect_facts(result, label=None):
    return {fact for path in list_paths(result, label) for fact in path}


def list_compared_values(result):
    """Return each compared entity and its value without the unit, which a plain graph lacks."""
    return [(path[-1].subject.label, path[-1].object.label.removesuffix(" m")) for path in result.compared]


def get_answer_labels(part):
    return {term.label for term in part.answers}


def get_qualifiers(result):
    return {
        qualifier.predicate.label: qualifier.object.label for qualifier in result.answers[0].paths[0][-1].qualifiers
    }


@pytest.mark.parametrize(("style", "question"), [(style, text) for style in STYLES for text in QUESTIONS[style]])
def test_answers(make_store, style, question):
    result = open_world(make_store, style).ask(question)
    assert sorted(get_labels(result)) == sorted(QUESTIONS[style][question]), result.interpretation or result.reason


@pytest.mark.parametrize(
    "question",
    [
        "Was Mira Szalay born in Tarnwick?",
        "Where was Mira Szalay born?",
        "Who is the maternal grandfather of Nadia Vantongeren?",
        "Which cities have a population of more than 9 million?",
        "What is the tenth highest mountain in Veloria?",
        "What was the population of Tarnwick in 1950?",
    ],
)
def test_missing_data_gives_no_answer(ask, question):
    result = ask(question)
    assert (result.status, get_labels(result)) == ("no_answer", [])
    assert result.reason


def test_a_chain_shows_each_hop_and_each_sub_question(ask):
    result = ask("What is the population of the birthplace of the director of Saltglass?")
    assert list_paths(result) == [[("Saltglass", NADIA), (NADIA, "Brindlemoor"), ("Brindlemoor", "300,000")]]
    (birthplace,) = result.decomposition.parts
    (director,) = birthplace.parts
    assert (result.decomposition.operation, get_answer_labels(birthplace), get_answer_labels(director)) == (
        "composition",
        {"Brindlemoor"},
        {NADIA},
    )


def test_inverse_hop_is_shown_in_the_stored_direction(ask):
    ((step,),) = ask("Who is the spouse of Ilse Marwick?").answers[0].paths
    assert (step.subject.label, step.object.label, step.backward) == (BRAM, "Ilse Marwick", True)


def test_subclass_member_shows_the_subclass_path(ask):
    result = ask("Which mountains are in Veloria?")
    assert collect_facts(result, "Mount Pyrrel") >= {("Mount Pyrrel", "volcano"), ("volcano", "mountain")}


def test_an_occupation_used_as_a_class_is_evidence(ask):
    assert collect_facts(ask("Which composers were born in Tarnwick?"), PIET) == {
        (PIET, "Tarnwick"),
        (PIET, "composer"),
    }


def test_a_conjunction_shows_both_branches(ask):
    result = ask("Which films starring Lena Okonde were directed by Nadia Vantongeren?")
    assert collect_facts(result) >= {("Saltglass", NADIA), ("Saltglass", "Lena Okonde")}
    assert result.decomposition.operation == "conjunction"
    assert sorted(map(get_answer_labels, result.decomposition.parts), key=len) == [
        {"Saltglass", "Frostharbour"},
        NADIA_FILMS,
    ]


def test_count_shows_its_members_and_an_incompleteness_note(ask):
    result = ask("How many films did Nadia Vantongeren direct?")
    assert collect_facts(result) >= {(film, NADIA) for film in NADIA_FILMS}
    assert (result.answers[0].value, result.decomposition.operation) == ("3", "count")
    assert "incomplete" in " ".join(result.notes)
    assert [source.name.endswith("graph.ttl") for source in result.sources] == [True]


def test_yes_shows_the_fact(ask):
    result = ask("Did Nadia Vantongeren direct Saltglass?")
    assert (result.answers[0].value, collect_facts(result)) == ("true", {("Saltglass", NADIA)})


def test_no_shows_the_counter_evidence(ask):
    result = ask("Was Lena Okonde born in Tarnwick?")
    assert result.answers[0].value == "false"
    assert ("Lena Okonde", "Zandmere") in collect_facts(result)


@pytest.mark.parametrize("rank", ["highest", "second highest"])
def test_a_superlative_shows_the_values_compared(ask, rank):
    result = ask(f"What is the {rank} mountain in Veloria?")
    assert list_compared_values(result) == [
        ("Mount Orrin", "4,200"),
        ("Mount Kessock", "3,100"),
        ("Mount Pyrrel", "1,800"),
    ]
    assert result.decomposition.operation == "superlative"
    assert "incomplete" in " ".join(result.notes)


def test_top_k_preserves_its_order(ask):
    assert get_labels(ask("What are the 3 most populous cities?")) == ["Quillport", "Tarnwick", "Brindlemoor"]


def test_comparison_with_an_entity_shows_both_values(ask):
    result = ask("Which films were released before Thornlight?")
    assert collect_facts(result) >= {("Saltglass", "10 June 1994"), ("Thornlight", "30 November 1994")}
    assert (get_labels(result), result.decomposition.operation) == (["Saltglass"], "comparative")


def test_which_of_two_shows_both_values(ask):
    result = ask("Who is older, Lena Okonde or Tobias Renwold?")
    assert list_compared_values(result) == [("Tobias Renwold", "24 December 1970"), ("Lena Okonde", "8 August 1975")]


def test_negation_is_worded_as_not_recorded(ask):
    result = ask("Which films directed by Nadia Vantongeren do not star Tobias Renwold?")
    assert "not recorded" in result.interpretation
    assert "not record" in " ".join(result.notes)
    assert list(map(get_answer_labels, result.decomposition.parts)) == [NADIA_FILMS, {"Saltglass", "Emberfall"}]


def test_each_answer_of_a_union_shows_its_own_branch(ask):
    result = ask("Who was born in Eskdune or Zandmere?")
    assert collect_facts(result, OSRIC) == {(OSRIC, "Eskdune")}
    assert collect_facts(result, "Lena Okonde") == {("Lena Okonde", "Zandmere")}


def test_a_sum_shows_every_term(ask):
    result = ask("What is the total population of all cities?")
    terms = [float(path[-1].object.value) for path in result.answers[0].paths if path[-1].object.kind == "literal"]
    assert (len(terms), sum(terms)) == (5, float(result.answers[0].value))


def test_top_k_by_count_shows_the_counted_members(ask):
    result = ask("Which country has the most cities?")
    assert collect_facts(result) >= {(city, "Veloria") for city in ("Tarnwick", "Brindlemoor", "Eskdune")}


def test_a_sibling_is_shown_through_a_parent(ask):
    assert [(NADIA, BRAM), (PIET, BRAM)] in list_paths(ask("Who are the siblings of Nadia Vantongeren?"))


def test_containment_shows_every_level(ask):
    result = ask("Is Old Wharf in Veloria?")
    assert get_labels(result) == ["yes"]
    assert {("Old Wharf", "Harrowmark"), ("Harrowmark", "Veloria")} == collect_facts(result)


def test_a_blank_node_is_a_step_of_the_path(make_store):
    result = open_world(make_store, "plain").ask("What is the postcode of the address of Corin Ashgrove?")
    assert list_paths(result) == [[("Corin Ashgrove", "(unnamed)"), ("(unnamed)", "QP4 7")]]


def test_a_time_constraint_shows_the_term_of_office(ask_wikidata):
    result = ask_wikidata("Who was the head of state of Veloria in 1995?")
    assert get_qualifiers(result) == {"start time": "1 June 1990", "end time": "1 June 2015"}
    assert [part.operation for part in result.decomposition.parts] == ["time"]


def test_a_qualifier_as_constraint_is_on_the_path(ask_wikidata):
    assert get_qualifiers(ask_wikidata("Who played Captain Wrenna in Saltglass?")) == {
        "character role": "Captain Wrenna"
    }


def test_current_means_as_of_this_dump(ask_wikidata):
    assert "as of this dump" in " ".join(ask_wikidata("Who is the current head of state of Veloria?").notes)


def test_values_in_different_units_are_compared_as_lengths(ask_wikidata):
    result = ask_wikidata("What is the tallest tower?")
    assert list_compared_values(result) == [("Lantern Spire", "200"), ("Heron Spire", "500 feet (152.4 m)")]

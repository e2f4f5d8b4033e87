"""Name variants, reasons for declining, and the methods that expose the links."""

import pytest
from world import HEADER, get_endpoint_labels, get_labels

import localqa
from localqa.store.schema import WD

FILM, SHIP = WD + "Q44578", WD + "Q25173"
IRREGULAR_NAMES = """
dbr:Saltglass_\\(film\\) a dbo:Film ; dbo:director dbr:Nadia_Vantongeren .
dbr:Saltglass_\\(novel\\) a dbo:Book ; dbo:author dbr:Corin_Ashgrove .
dbr:Tarnwick\\,_Veloria a dbo:City ; dbo:mayor dbr:Lena_Okonde .
dbr:The_Grey_Harbour dbo:wikiPageRedirects dbr:Tarnwick\\,_Veloria .
dbr:Velorian_Space_Agency dbo:founder dbr:Mira_Szalay ; dbo:product ex:a, ex:b, ex:c, ex:d, ex:e, ex:f, ex:g, ex:h .
ex:OpenFOAM rdfs:label "OpenFOAM" ; dbo:developer dbr:Ilse_Marwick .
ex:pump1 rdfs:label "KX-200" ; dbo:manufacturer dbr:Orrin_Works .
ex:pump2 rdfs:label "KX-210" ; dbo:manufacturer dbr:Kessock_Mills .
"""


@pytest.fixture(scope="module")
def irregular_kb(make_store):
    with localqa.open(make_store(HEADER + IRREGULAR_NAMES)) as kb:
        yield kb


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        pytest.param("where was marie curie born", "Warsaw", id="lower case"),
        pytest.param("WHERE WAS MARIE CURIE BORN", "Warsaw", id="upper case"),
        pytest.param("who directed amelie", "Jean-Pierre Jeunet", id="no accents"),
        pytest.param("Where was Albert Einstien born?", "Ulm", id="typo"),
        pytest.param("Where was Spielberg born?", "Cincinnati", id="surname"),
        pytest.param("When was Satya born?", "19 August 1967", id="first name"),
        pytest.param("Who is the spouse of President Barack Obama?", "Michelle Obama", id="title"),
        pytest.param("When was JFK born?", "29 May 1917", id="alias"),
        pytest.param("Who is Barack Obama's spouse?", "Michelle Obama", id="possessive"),
        pytest.param("Who is Barack Obama’s spouse?", "Michelle Obama", id="curly possessive"),
        pytest.param("Which Danish films are there?", "Melancholia", id="demonym and plural"),
        pytest.param("Which film did Jean Pierre Jeunet direct?", "Amélie", id="dash left out"),
        pytest.param("Who directed terminator 2 judgment day", "James Cameron", id="colon left out"),
        pytest.param("Who wrote Do Androids Dream of Electric Sheep?", "Philip K. Dick", id="a question as title"),
    ],
)
def test_name_variants_are_linked(demo_kb, question, answer):
    assert answer in get_labels(demo_kb.ask(question))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        pytest.param("Who directed Saltglass?", "Nadia Vantongeren", id="Name (film)"),
        pytest.param("Who is the author of Saltglass?", "Corin Ashgrove", id="Name (novel)"),
        pytest.param("Who is the mayor of Tarnwick?", "Lena Okonde", id="Name, Place"),
        pytest.param("Who is the mayor of the Grey Harbour?", "Lena Okonde", id="redirect"),
        pytest.param("Who is the founder of the VSA?", "Mira Szalay", id="acronym"),
        pytest.param("Who is the manufacturer of the kx200?", "Orrin Works", id="code"),
        pytest.param("Who is the manufacturer of the KX 210?", "Kessock Mills", id="code with a space"),
    ],
)
def test_names_from_iris_and_codes(irregular_kb, question, answer):
    assert get_labels(irregular_kb.ask(question)) == [answer]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Who founded Amazon?", "Jeff Bezos"),
        ("What is the mouth of the Amazon?", "Atlantic Ocean"),
        ("What is the atomic number of Mercury?", "80"),
        ("Which country is Paris, Texas in?", "United States"),
        ("What is the population of London, Ontario?", "422,324"),
        ("Which country is Paris in?", "France"),
    ],
)
def test_homonyms_are_resolved_by_context_and_then_by_popularity(demo_kb, question, answer):
    assert get_labels(demo_kb.ask(question)) == [answer]


def test_other_homonym_is_an_alternative(demo_kb):
    question = "Which country is Paris in?"
    other = next(entry for entry in demo_kb.ask(question).alternatives if entry.preview == ("United States",))
    assert get_labels(demo_kb.ask(question, reading=other.reading)) == ["United States"]
    with pytest.raises(localqa.InputError, match="no reading"):
        demo_kb.ask(question, reading="00000000")


@pytest.mark.parametrize("name", ["Jaws 2", "Gladiator II", "Blade Runner 2049", "Zorblax Quintero"])
def test_unknown_film_is_not_linked_to_a_similar_name(demo_kb, name):
    result = demo_kb.ask(f"Who directed {name}?")
    assert (get_labels(result), result.reason) == ([], f"This dump doesn't know the name “{name}”.")


@pytest.mark.parametrize("question", ["Who is the developer of foaf?", "Who is the manufacturer of the KX-220?"])
def test_similar_identifier_is_declined(irregular_kb, question):
    assert irregular_kb.ask(question).status == "no_answer"


def test_spelling_correction_is_reported(demo_kb):
    result = demo_kb.ask("What is the capital of Austrasia?")
    assert "Austrasia" in (result.reason or " ".join(result.notes))


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Where was Tony Nolan born?", ["doesn't know the name “Tony Nolan”"]),
        ("Who is the spouse of Alan Turing?", ["no “spouse” for Alan Turing", "It has:", "date of birth"]),
        ("What is the population of Mount Everest?", ["no “population” for Mount Everest", "elevation"]),
        ("What was the population of Paris in 1700?", ["1700"]),
        ("???", ["not understood"]),
    ],
)
def test_declined_question_has_a_reason(demo_kb, question, words):
    result = demo_kb.ask(question)
    assert (result.status, result.answers, result.sparql) == ("no_answer", (), None)
    assert [word for word in words if word not in result.reason] == []


def test_a_class_is_found_in_either_spelling(make_store):
    store = make_store("""@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix : <http://example.org/> .
        :Organisation rdfs:label "organisation" . :guild a :Organisation ; rdfs:label "Ink Guild" .""")
    with localqa.open(store) as kb:
        assert "http://example.org/Organisation" in {link.value for link in kb.link("Which organizations are there?")}


def test_low_confidence_reason_names_the_best_candidate(demo_kb, monkeypatch):
    monkeypatch.setattr("localqa.interpreter.calibrate_proposal", lambda *_: 0.0)
    result = demo_kb.ask("Who directed Jaws?")
    assert result.reason == "No reading of the question was sure enough. The likeliest is: the director of Jaws."
    assert result.alternatives[0].text == "the director of Jaws"


def test_class_filter_on_a_named_relation_is_answered_at_low_ranker_confidence(demo_kb, monkeypatch):
    monkeypatch.setattr("localqa.rank.model.predict_confidence", lambda *_: 0.0)
    assert get_labels(demo_kb.ask("Which mountain is the highest?")) == ["Mount Everest"]


@pytest.mark.parametrize("question", ["", " \n", "why " * 61, "a" * 1001])
def test_an_empty_or_overlong_question_is_refused(demo_kb, question):
    with pytest.raises(localqa.InputError, match=r"empty|limit"):
        demo_kb.ask(question)


def test_link_lists_the_selected_entity_before_its_homonyms(demo_kb):
    question = "Who directed Titanic?"
    links = demo_kb.link(question)
    assert [link.value for link in links if link.kind == "entity"] == [FILM, SHIP]
    assert ("directed", "director") in [(link.text, link.label) for link in links if link.kind == "relation"]
    assert all(question[link.start : link.end] == link.text for link in links)


def test_the_search_space_is_small_and_holds_the_whole_chain(demo_kb):
    space = get_endpoint_labels(demo_kb.search_space("Where was the director of Jaws born?"))
    assert {("Jaws", "Steven Spielberg"), ("Steven Spielberg", "Cincinnati")} <= set(space)
    assert len(space) < 200


def test_facts_include_qualifiers_and_both_directions(demo_kb):
    facts = demo_kb.facts("Leonardo DiCaprio").facts
    (cast_step,) = (step for step in facts if step.subject.value == FILM)
    assert [qualifier.object.label for qualifier in cast_step.qualifiers] == ["Jack Dawson"]
    assert "date of birth" in [step.predicate.label for step in facts]


def test_pages_of_facts_concatenate_to_all_facts(demo_kb):
    all_facts = demo_kb.facts("Ronald Reagan")
    pages = [demo_kb.facts("Q9960", offset=offset, limit=3) for offset in range(0, all_facts.total + 3, 3)]
    assert tuple(step for page in pages for step in page.facts) == all_facts.facts
    assert len(all_facts.facts) == all_facts.total > 3


def test_paths_put_a_shared_film_before_a_shared_class(demo_kb):
    paths = demo_kb.paths("Kate Winslet", "James Horner", limit=2)
    assert (len(paths), get_endpoint_labels(paths[0])) == (
        2,
        [("Titanic", "Kate Winslet"), ("Titanic", "James Horner")],
    )
    assert demo_kb.ask("How is Kate Winslet related to James Horner?").answers[0].paths[0] == paths[0]


@pytest.mark.parametrize(("other", "message"), [("Zorblax", "doesn't know"), ("kate winslet", "the same thing")])
def test_paths_require_two_distinct_known_entities(demo_kb, other, message):
    with pytest.raises(localqa.InputError, match=message):
        demo_kb.paths("Kate Winslet", other)


def test_completion_ignores_case_and_accents(demo_kb):
    assert [item.label for item in demo_kb.complete("AMEL")] == ["Amélie"]
    assert {item.value for item in demo_kb.complete("titan")} == {FILM, SHIP}
    assert len(demo_kb.complete("m", 3)) == 3
    assert demo_kb.complete("zzz") == demo_kb.complete(" ") == ()


def test_unknown_country_is_not_linked_to_a_similar_one(make_store):
    graph = f"""{HEADER}
    ex:Country rdfs:label "country" . ex:City rdfs:label "city" .
    ex:ve a ex:Country ; rdfs:label "Venezuela" ; ex:capital ex:caracas . ex:caracas a ex:City ; rdfs:label "Caracas" .
    ex:ma a ex:Country ; rdfs:label "Morocco" ; ex:capital ex:rabat . ex:rabat a ex:City ; rdfs:label "Rabat" .
    ex:nl a ex:Country ; rdfs:label "Netherlands" ; ex:capital ex:ams . ex:ams a ex:City ; rdfs:label "Amsterdam" .
    ex:ch a ex:Country ; rdfs:label "Switzerland" ; ex:capital ex:bern . ex:bern a ex:City ; rdfs:label "Bern" .
    """
    with localqa.open(make_store(graph)) as kb:
        assert get_labels(kb.ask("What is the capital of Haiti?")) == []
        assert get_labels(kb.ask("What is the Tunisian capital?")) == []
        assert get_labels(kb.ask("What is the Dutch capital?")) == ["Amsterdam"]
        assert get_labels(kb.ask("What is the Swiss capital?")) == ["Bern"]

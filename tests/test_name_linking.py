"""Personal names, identifiers, homonyms, antecedents and the question's language, as the linker sees them."""

import dataclasses
import shutil

import pytest

import localqa

BASE = "http://example.org/"
TOWNS = [
    f"{start}{end}"
    for start in ("Bral", "Cren", "Dorv", "Flim", "Grov", "Harn")
    for end in ("ton", "wick", "by", "ham", "stead")
]
GRAPH = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Ines_Brant a :Person; :gender :female; :birthplace :Tarnby .
:Otto_Brant a :Person; :gender :male; :birthplace :Quellin; :spouse :Ines_Brant .
:Christopher_Lind a :Person; :gender :male; :birthplace :Quellin .
:roth a :Person; rdfs:label "Roth, Pavel"; :gender :male; :birthplace :Tarnby .
:Salt_Road a :Film; :director :Ines_Brant .
:It_Follows_Them a :Film; :director :Otto_Brant .
:La_Vie_de_la_Mer a :Film; :director :Otto_Brant .
:Tarnby a :City; :population 50 . :Quellin a :City; :population 40 .
""" + "".join(
    f""":c{index} a :Customer; rdfs:label "Jon Smale"; :city :{town}; :phone "555-01{index:02}" .
    :s{index} a :Supplier; rdfs:label "Weir Works"; :address [ :city :{town} ] .
    :{town} a :City .
    """
    for index, town in enumerate(TOWNS)
)


@pytest.fixture(scope="module")
def store(make_store):
    return make_store(GRAPH)


@pytest.fixture(scope="module")
def kb(store):
    with localqa.open(store) as opened:
        yield opened


def link_question(kb, text, bindings=None):
    return kb._pipeline.linker.link_question(text, bindings)


def get_linked_iris(kb, text, phrase, bindings=None):
    """The local names of the entities that `phrase` of `text` links to, the best first."""
    state = link_question(kb, text, bindings)
    return [
        state.graph.get_value(mention.node).rpartition("/")[2]
        for mention in state.links.entity_mentions
        if state.question.quote(mention.mask) == phrase
    ]


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("Brant, Ines", "Ines_Brant"),
        ("Brant, Otto (1901-1980", "Otto_Brant"),
        ("Pavel Roth", "roth"),
        ("Ms. Brant", "Ines_Brant"),
        ("Mr Brant", "Otto_Brant"),
        ("mrs brant", "Ines_Brant"),
        ("Dr. Lind", "Christopher_Lind"),
        ("Prof. Ines Brant", "Ines_Brant"),
        ("O. Brant", "Otto_Brant"),
        ("Chris Lind", "Christopher_Lind"),
        (BASE + "Otto_Brant", "Otto_Brant"),
    ],
)
def test_name_forms_link_to_one_person(kb, phrase, expected):
    assert get_linked_iris(kb, f"What is the birthplace of {phrase}?", phrase) == [expected]


@pytest.mark.parametrize(
    "phrase",
    [
        "Q42",
        "q42",
        "wd:Q42",
        "<http://www.wikidata.org/entity/Q42>",
        "https://www.wikidata.org/wiki/Q42",
    ],
)
def test_identifiers_link(demo_kb, phrase):
    phrase = phrase.replace("42", "44578")
    assert [answer.label for answer in demo_kb.ask(f"Who directed {phrase}?").answers] == ["James Cameron"]
    assert [answer.label for answer in demo_kb.ask(f"Who is {phrase}'s director?").answers] == ["James Cameron"]


def test_an_unknown_identifier_is_declined(demo_kb):
    assert demo_kb.ask("Who directed Q999999999?").status == "no_answer"


@pytest.mark.parametrize("name", ["Susan Brant", "Ines Lind", "Otto Smale", "K. Brant", "Ms. Lind", "Ines Zorblat"])
def test_a_personal_name_is_not_matched_by_one_half(kb, name):
    text = f"What is the birthplace of {name}?"
    state = link_question(kb, text)
    assert [mention for mention in state.links.entity_mentions if state.question.quote(mention.mask) in name] == []
    assert kb.ask(text).status == "no_answer"


@pytest.mark.parametrize("role", ["President", "Director", "young"])
def test_a_role_before_a_surname_is_not_a_given_name(kb, role):
    assert get_linked_iris(kb, f"What is the birthplace of {role} Lind?", "Lind") == ["Christopher_Lind"]


@pytest.mark.parametrize(
    ("name", "prefix"),
    [("Jon Smale", "c"), ("jon smale", "c"), ("Mr. Smale", "c"), ("Smale", "c"), ("Weir Works", "s")],
)
def test_another_mention_selects_among_all_homonyms(kb, name, prefix):
    for index, town in enumerate(TOWNS):
        assert get_linked_iris(kb, f"What is the phone of {name} in {town}?", name)[0] == f"{prefix}{index}"


def test_a_mention_lists_its_homonyms(kb):
    counts = [
        len(link_question(kb, f"Who is {name}?").links.entity_mentions[0].homonyms)
        for name in ("Jon Smale", "Ines Brant")
    ]
    assert counts == [len(TOWNS), 1]


@pytest.mark.parametrize(
    ("phrase", "sizes"), [("named", [30]), ("called", [30]), ("with the name", [30]), ("named after", [])]
)
def test_a_naming_phrase_offers_all_homonyms_as_one_mention(kb, phrase, sizes):
    mentions = link_question(kb, f"Count the customers {phrase} Jon Smale").links.entity_mentions
    assert [len(mention.nodes) for mention in mentions if mention.form == "named"] == sizes


@pytest.mark.parametrize(
    ("text", "pronoun", "expected"),
    [
        ("I'm reading about Lind. Where was he born?", "he", "Christopher_Lind"),
        ("I'm writing an essay on Brant. What is her birthplace?", "her", "Ines_Brant"),
        ("I met Ines Brant and Christopher Lind. Where was he born?", "he", "Christopher_Lind"),
        ("Lind is my hero. Where was he born?", "he", "Christopher_Lind"),
        ("I just watched Salt Road. Who directed it?", "it", "Salt_Road"),
        ("i'm reading about ines brant. where was she born", "she", "Ines_Brant"),
    ],
)
def test_a_pronoun_links_to_its_antecedent_in_the_context(kb, text, pronoun, expected):
    assert get_linked_iris(kb, text, pronoun) == [expected]
    assert not link_question(kb, text).question.unresolved_pronoun_mask


def test_a_binding_in_the_context_is_the_antecedent(kb):
    text = "I'm calling Jon Smale. What is his phone?"
    assert get_linked_iris(kb, text, "his", {"Jon Smale": [BASE + "c17"]}) == ["c17"]


def test_a_conversation_prefers_the_context_to_previous_turns(kb):
    conversation = kb.conversation()
    conversation.ask("Who is the director of Salt Road?")
    for text in (
        "I'm reading about Lind. What is his birthplace?",
        "This is for a quiz. What is the birthplace of Lind?",
    ):
        assert [answer.label for answer in conversation.ask(text).answers] == ["Quellin"]


@pytest.mark.parametrize(
    "text",
    [
        "I'm reading about Lind's father. Where was he born?",
        "I'm reading about the spouse of Otto Brant. Where was he born?",
        "I'm reading about Zorblat. Where was he born?",
        "I'm visiting Harnstead. What is the phone of Jon Smale?",
    ],
)
def test_context_that_determines_the_topic_stays_in_the_question(kb, text):
    assert link_question(kb, text).question.tokens[0].start == 0


def test_only_the_request_counts_toward_the_word_limit(kb):
    text = "I am doing a quiz with my team tonight. " * 8 + "Who is the director of Salt Road?"
    result = kb.ask(text)
    assert [answer.label for answer in result.answers] == ["Ines Brant"]
    assert "Salt Road" in [text[link.start : link.end] for link in result.links]


def test_a_taught_template_matches_with_its_polite_frame(store, tmp_path):
    with localqa.open(shutil.copytree(store, tmp_path / "store")) as kb:
        kb.teach_template("could you tell me who they blame for $x", "director")
        result = kb.ask("Could you tell me who they blame for Salt Road?")
    assert [answer.label for answer in result.answers] == ["Ines Brant"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Where was he born?", "he"),
        ("Who directed it?", "it"),
        ("What is the population of its capital?", "its"),
        ("Which films did she direct?", "she"),
        ("Which awards did they win in 1990?", "they"),
        ("Which of them are films?", "them"),
        ("Did he marry Ines Brant?", "he"),
        ("Who directed that?", "that"),
        ("When was this built?", "this"),
        ("I met Otto Brant and Christopher Lind. Where was he born?", "he"),
        ("Where did Otto Brant live when he died?", None),
        ("Which film has Ines Brant as its director?", None),
        ("List the customers and their phones", None),
        ("Who is the oldest customer and where does he live?", None),
        ("In her career, which films did Ines Brant direct?", None),
        ("Is it true that Tarnby is a city?", None),
        ("What language do they speak in Tarnby?", None),
        ("Which films that Otto Brant directed are long?", None),
        ("Who lives in Tarnby these days?", None),
        ("who directed it follows them", None),
    ],
)
def test_unresolved_pronouns(kb, text, expected):
    question = link_question(kb, text).question
    assert (question.quote(mask) if (mask := question.unresolved_pronoun_mask) else None) == expected


def test_a_bound_pronoun_is_resolved(kb):
    assert not link_question(kb, "Where was he born?", {"he": [BASE + "roth"]}).question.unresolved_pronoun_mask


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Was ist die Hauptstadt von Deutschland?", True),
        ("Quelle est la population de Tarnby ?", True),
        ("¿Quién dirigió Salt Road?", True),
        ("Chi ha scritto The Lord of the Rings?", True),
        ("Onde nasceu Ines Brant?", True),
        ("Wie is de koning van Nederland?", True),
        ("Gdzie urodził się Chopin?", True),
        ("Где родился Пушкин?", True),
        ("日本の首都はどこですか", True),
        ("Who directed La Vie de la Mer?", False),
        ("la vie de la mer director", False),
        ("leonardo da vinci birthplace", False),
        ("population of 東京", False),
        ("Tarnby pop", False),
        ("Zorblat", False),
    ],
)
def test_foreign_questions(kb, text, expected):
    assert link_question(kb, text).question.is_foreign == expected


def test_the_linked_question_is_immutable(kb):
    state = link_question(kb, "Who directed Salt Road?")
    for value in (state.question, state.question.tokens[0], state.links, state.links.entity_mentions[0]):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, dataclasses.fields(value)[0].name, None)

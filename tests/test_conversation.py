import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import localqa
from localqa.conversation import Conversation

GRAPH = """
@prefix : <http://example.org/> .
:Ines_Varga a :Person; :gender :female; :birthplace :Tarnby; :spouse :Otto_Brandt; :nationality :Norland .
:Otto_Brandt a :Person; :gender :male; :birthplace :Quellin; :nationality :Sudmark .
:Mara_Lind a :Person; :gender :female; :birthplace :Quellin; :nationality :Sudmark .
:Pavel_Roth a :Person; :gender :male; :birthplace :Tarnby; :nationality :Norland .
:Salt_Road a :Film; :director :Ines_Varga; :genre :Western; :actor :Otto_Brandt, :Mara_Lind, :Pavel_Roth .
:Low_Tide a :Film; :director :Otto_Brandt; :genre :Comedy; :actor :Ines_Varga .
:Norland a :Country; :capital :Tarnby; :currency :Crown; :population 900 .
:Sudmark a :Country; :capital :Quellin; :currency :Florin; :population 700 .
:Tarnby a :Town; :population 50; :list_of_people_born_here :Roll . :Quellin a :Town; :population 40 .
"""
DIRECTOR = "Who is the director of Salt Road?"
CAPITAL = "What is the capital of Norland?"
ACTORS = "Who are the actors of Salt Road?"


@pytest.fixture(scope="module")
def kb(make_store):
    with localqa.open(make_store(GRAPH)) as opened:
        yield opened


def ask_in_sequence(kb, *questions):
    conversation = kb.conversation()
    return [conversation.ask(question) for question in questions][-1]


def get_labels(result):
    return {answer.label for answer in result.answers}


@pytest.mark.parametrize(
    ("questions", "expected", "meaning"),
    [
        ((DIRECTOR, "What is her birthplace?"), {"Tarnby"}, "Ines Varga"),
        ((DIRECTOR, "and what is its genre?"), {"Western"}, "Salt Road"),
        ((DIRECTOR, "What is the genre of that film?"), {"Western"}, "Salt Road"),
        ((DIRECTOR, "Who is her spouse?", "What is his birthplace?"), {"Quellin"}, "Otto Brandt"),
        ((DIRECTOR, "Who is her spouse?", "What is her birthplace?"), {"Tarnby"}, "Ines Varga"),
        (("What is the birthplace of the director of Salt Road?", "Who is her spouse?"), {"Otto Brandt"}, "Ines"),
        ((CAPITAL, "What is its population?"), {"50"}, "Tarnby"),
        ((CAPITAL, "What is its currency?"), {"Crown"}, "Norland"),
        ((CAPITAL, "and Sudmark?"), {"Quellin"}, "What is the capital of Sudmark?"),
        ((CAPITAL, "What about the currency?"), {"Crown"}, "What is the currency of Norland?"),
        ((CAPITAL, "and Sudmark?", "and the currency?"), {"Florin"}, "currency of Sudmark"),
        ((DIRECTOR, "What is her birthplace?", "and Mara Lind?"), {"Quellin"}, "Mara Lind's birthplace"),
        ((ACTORS, "Which of them have the nationality Sudmark?"), {"Otto Brandt", "Mara Lind"}, "Pavel Roth"),
        ((ACTORS, "What is her birthplace?"), {"Quellin"}, "Mara Lind"),
        (("How many actors does Low Tide have?", "Who are they?"), {"Ines Varga"}, "Which actors does Low Tide have?"),
        (("How many actors does Salt Road have?", "What is their nationality?"), {"Norland", "Sudmark"}, "Mara"),
    ],
)
def test_a_follow_up_is_answered_and_reports_the_resolved_reference(kb, questions, expected, meaning):
    reply = ask_in_sequence(kb, *questions)
    assert get_labels(reply) == expected
    assert "was taken to mean" in reply.notes[0] and meaning in reply.notes[0]


@pytest.mark.parametrize(
    "question",
    [
        "How many films are there?",
        "Is it true that Tarnby is the capital of Norland?",
        "Which country has Quellin as its capital?",
        "List the films that have the genre Comedy",
        "Sudmark",
    ],
)
def test_a_question_without_references_is_unchanged(kb, question):
    reply, standalone_reply = ask_in_sequence(kb, DIRECTOR, question), kb.ask(question)
    assert (reply.answers, reply.notes) == (standalone_reply.answers, standalone_reply.notes)


@pytest.mark.parametrize("previous_questions", [(), (DIRECTOR,), (CAPITAL,), (ACTORS,)])
def test_a_pronoun_without_a_compatible_referent_is_declined(kb, previous_questions):
    reply = ask_in_sequence(kb, *previous_questions, "What is his birthplace?")
    assert reply.status == "no_answer" and "“his”" in reply.reason


def test_an_unknown_name_is_not_answered_with_the_previous_topic(kb):
    assert ask_in_sequence(kb, CAPITAL, "and Zzyzxland?").status == "no_answer"


def test_one_of_several_answers_is_picked_by_position_or_selection(kb):
    conversation = kb.conversation()
    actors = conversation.ask(ACTORS).answers
    restored = Conversation(kb, pickle.loads(pickle.dumps(conversation.turns)))
    assert actors[1].label in conversation.ask("What is the birthplace of the second one?").notes[0]
    assert get_labels(restored.ask("What is his birthplace?", selected="http://example.org/Pavel_Roth")) == {"Tarnby"}


def test_choosing_a_reading_keeps_the_reference_and_resetting_forgets_it(kb):
    conversation = kb.conversation()
    conversation.ask(DIRECTOR)
    reply = conversation.ask("What is her birthplace?")
    assert conversation.choose(reply.reading).notes == reply.notes
    conversation.reset()
    with pytest.raises(localqa.InputError):
        conversation.choose(reply.reading)


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(
            [
                "and",
                "what",
                "about",
                "she",
                "it",
                "them",
                "that",
                "there",
                "the",
                "last",
                "one",
                "of",
                "Norland",
                "capital",
                "?",
                "{",
            ]
        )
    )
)
def test_any_follow_up_is_answered_or_declined(kb, words):
    assert ask_in_sequence(kb, ACTORS, " ".join([*words, "?"])).status in ("answered", "no_answer")

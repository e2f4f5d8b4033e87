import shutil

import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

import localqa
from localqa.store.leases import pin_current_generation

EX = "http://example.org/"
HYBRID_CASES = [
    ("What was Otto Brandl's dog called?", "Pixel", "Otto", []),
    ("Where was the chemist who invented a waterproof ink born?", EX + "Halden", "Otto", ["birthPlace"]),
    ("When did the director of Salt Road found the Lantern Collective?", "1987", "Ines", ["director"]),
    ("Which Ines Varga film is about a blackmailed lighthouse keeper?", EX + "Glass", "Glass", ["director"]),
]


@pytest.mark.parametrize(("question", "value", "source", "relations"), HYBRID_CASES)
def test_each_kind_of_hybrid_path(prose_kb, question, value, source, relations):
    (answer,) = prose_kb.ask(question).answers
    assert (answer.value, answer.passages[0].source) == (value, EX + source)
    assert [step.predicate.value for path in answer.paths[:1] for step in path] == [EX + name for name in relations]


def test_another_engine_gives_the_same_answers_and_has_the_quoted_text(prose_kb, tmp_path):
    localqa.export_graph(tmp_path / "graph.nt", prose_kb.store)
    graph = rdflib.Graph().parse(tmp_path / "graph.nt")
    for question, value, *_ in HYBRID_CASES:
        result = prose_kb.ask(question)
        (passage,) = result.answers[0].passages
        assert [str(row[0]) for row in graph.query(result.sparql)] == [value]
        assert any(passage.text in text for text in graph.objects(rdflib.URIRef(passage.source)))


def test_a_span_is_highlighted(prose_kb):
    (passage,) = prose_kb.ask("How many awards did Salt Road win?").answers[0].passages
    assert (passage.text, passage.text[slice(*passage.highlight)]) == ("The film won seven awards.", "seven")


def test_span_that_names_an_entity_is_linked(prose_kb):
    (answer,) = prose_kb.ask("Where was Yusuf Demir born?").answers
    assert (answer.value, answer.kind, answer.passages[0].text) == (EX + "Tarnow", "iri", "He was born in Tarnow.")


def test_a_graph_answer_is_preferred(prose_kb):
    (answer,) = prose_kb.ask("Where was Mara Lind born?").answers
    assert (answer.value, answer.passages) == (EX + "Tarnow", ())


def test_a_definition_is_a_short_phrase(prose_kb):
    assert [answer.value for answer in prose_kb.ask("Who is Mara Lind?").answers] == ["Swedish cellist"]


@pytest.mark.parametrize(
    "question",
    [
        "Who is Otto Brandl's wife?",
        "When did Mara Lind die?",
        "How many awards did Salt Road win in 2011?",
        "What was Zorblax Quennell's dog called?",
        "Which chemist did not invent a waterproof ink?",
    ],
)
def test_unsupported_question_gets_no_passage(prose_kb, question):
    assert [answer for answer in prose_kb.ask(question).answers if answer.passages] == []


def test_a_gloss_gives_no_span(make_store):
    store = make_store("""<urn:mill> <http://www.w3.org/2000/01/rdf-schema#label> "Orla Mill" ;
        <http://schema.org/description> "water mill on the upper reaches of a small mountain river, built in 1790" .""")
    with localqa.open(store) as kb:
        assert (kb.info()["index"]["passages"], kb.ask("When was Orla Mill built?").status) == (1, "no_answer")


@pytest.mark.parametrize(
    ("subject", "expected"),
    [("urn:mill", ["Orla"]), ("http://www.wikidata.org/entity/P9001", [])],
    ids=["entity", "relation"],
)
def test_gloss_identifies_an_entity_but_not_a_relation(make_store, subject, expected):
    store = make_store(f"""<{subject}> <http://www.w3.org/2000/01/rdf-schema#label> "Orla" ;
        <http://schema.org/description> "water mill on the upper reaches of a small mountain river, ruined by a flood" .
        <urn:bridge> <http://www.w3.org/2000/01/rdf-schema#label> "Tessel" ;
        <http://schema.org/description> "stone bridge over the lower part of a wide canal, painted by visitors" .""")
    with localqa.open(store) as kb:
        assert [answer.label for answer in kb.ask("Which water mill was ruined by a flood?").answers] == expected


def test_the_engine_works_without_a_text_index_and_reindex_restores_it(mutable_store):
    generation = pin_current_generation(mutable_store)
    shutil.rmtree(generation / "index" / "text")
    (generation / "sizes.json").unlink()  # as in a store from before either existed
    with localqa.open(mutable_store) as kb:
        assert kb.ask("Who directed Salt Road?").answers[0].label == "Ines Varga"
        assert kb.ask(HYBRID_CASES[0][0]).status == "no_answer"
    localqa.reindex(mutable_store)
    with localqa.open(mutable_store) as kb:
        assert kb.ask(HYBRID_CASES[0][0]).answers[0].value == "Pixel"


def test_a_damaged_text_index_says_how_to_repair_it(mutable_store):
    (pin_current_generation(mutable_store) / "index" / "text" / "passages" / "meta.json").write_text("{")
    with pytest.raises(localqa.StoreError, match="localqa reindex"), localqa.open(mutable_store) as kb:
        kb.ask(HYBRID_CASES[0][0])


WORDS = (
    'what who when how many the of a not called dog ink Otto Brandl Salt Road film 1994 second " ( : - AND * é born did'
)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=12))
def test_any_question_gets_a_reply_whose_highlight_is_in_its_sentence(prose_kb, words):
    result = prose_kb.ask(" ".join(words))
    assert result.status in ("answered", "no_answer")
    for answer in result.answers:
        for passage in (passage for passage in answer.passages if passage.highlight and answer.kind == "literal"):
            assert passage.text[slice(*passage.highlight)] == answer.value

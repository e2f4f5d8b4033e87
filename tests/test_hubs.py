"""Questions about hubs get the same answers with the path cache, without it, and from an older index."""

import shutil

import pytest
from world import HEADER, get_labels

import localqa
from localqa.cli.report import ReportOptions, format_report
from localqa.store.edges import HUB_SIZE
from localqa.store.layout import SIZES
from localqa.store.leases import pin_current_generation

PERSON_COUNT = 3 * HUB_SIZE
TOWNS = ("Eskdune", "Tarnwick")
CENSUS = HEADER + "\n".join(
    f'ex:p{index} a ex:Person ; rdfs:label "Citizen{index}" ; ex:birthPlace ex:{TOWNS[index % 2]} .'
    + f"ex:p{index} ex:height {100 + index / 100} ." * (index % 7 == 0)
    for index in range(PERSON_COUNT)
)
ANSWERS = {
    "Who is the tallest person?": ["Citizen2996"],
    "Who is the tallest person born in Tarnwick?": ["Citizen2989"],
    "How many people were born in Tarnwick?": ["1,500"],
    "How many people have a birth place?": ["3,000"],
}


@pytest.fixture(scope="module")
def store(make_store):
    return make_store(CENSUS)


def ask_all(kb):
    return {question: get_labels(kb.ask(question)) for question in ANSWERS}


def test_with_the_cache(store):
    with localqa.open(store) as kb:
        assert ask_all(kb) == ANSWERS


def test_without_the_cache(store):
    with localqa.open(store) as kb:
        kb._graph.drop_cache()
        assert ask_all(kb) == ANSWERS


def test_index_without_a_predicate_index(store, tmp_path):
    generation = pin_current_generation(legacy_store := shutil.copytree(store, tmp_path / "store"))
    for file in (generation / SIZES, *generation.glob("index/holder_*")):
        file.unlink()
    with localqa.open(legacy_store) as kb:
        assert ask_all(kb) == ANSWERS


@pytest.mark.parametrize("question", [text for text in ANSWERS if "tallest" in text])
def test_hub_is_ranked_by_the_index_and_its_sparql_has_no_precomputed_answer(store, question):
    with localqa.open(store) as kb:
        result = kb.ask(question)
        assert get_labels(result) == ANSWERS[question] and result.engine == "index"
        assert "Evaluated by: the index" in format_report(result, ReportOptions(explain=True))
        assert "VALUES" not in result.sparql and result.answers[0].value not in result.sparql
        assert [row[0].value for row in kb.sparql(result.sparql).rows] == [result.answers[0].value]


def test_class_above_the_node_limit_is_ranked_by_a_predicate_scan(store, monkeypatch):
    for module in ("search", "measures", "superlatives", "seeds"):
        monkeypatch.setattr(f"localqa.expand.{module}.MAX_NODE_COUNT", PERSON_COUNT // 2)
    with localqa.open(store) as kb:
        assert get_labels(kb.ask("Who is the tallest person?")) == ["Citizen2996"]

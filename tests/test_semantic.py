import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from localqa.errors import StoreError
from localqa.models.semantic import PRETRAINED_WEIGHTS, SemanticModel

RELATIONS = ["author", "publisher", "place of birth", "date of birth", "place of death", "spouse", "population"]


@pytest.fixture(scope="module")
def model():
    return SemanticModel.load()


def compute_cosine(model, first, second):
    vectors = model.embed_words([first, second])
    return vectors[0] @ vectors[1]


@pytest.mark.parametrize(
    ("word", "related", "unrelated"),
    [
        ("penned", "author", "river"),
        ("physician", "doctor", "lawyer"),
        ("danish", "denmark", "spain"),
        ("born", "birth", "death"),
        ("popluation", "population", "pollution"),
        ("hullweight", "weight", "colour"),
    ],
)
def test_related_words_have_a_higher_cosine(model, word, related, unrelated):
    assert compute_cosine(model, word, related) > compute_cosine(model, word, unrelated) + 0.15


def test_unrelated_and_meaningless_words_score_near_zero(model):
    vectors = model.embed_words(["violin", "tax", "glacier", "yesterday", "xq7", "zzkv", "1987"])
    assert np.abs(np.triu(vectors @ vectors.T, 1)).max() < 0.35


def test_rarity_grows_from_function_words_to_unknown_ones(model):
    assert (
        model.get_rarity("the")
        < 0.1
        < model.get_rarity("city")
        < model.get_rarity("glacier")
        < model.get_rarity("zzkv")
        == 1
    )
    assert model.has_word("glacier")
    assert not model.has_word("zzkv")


@pytest.mark.parametrize(
    ("question", "relation", "inverse"),
    [
        ("who penned $x", "author", False),
        ("which novels were penned by $x", "author", True),
        ("in what village was $x born", "place of birth", False),
        ("which painters were born in $x", "place of birth", True),
        ("on what day was $x born", "date of birth", False),
        ("how many people inhabit $x", "population", False),
    ],
)
def test_a_question_finds_its_relation_and_direction_from_the_label_alone(model, question, relation, inverse):
    scores = model.encode_relations([[name.split()] for name in RELATIONS]) @ model.encode_question(question.split())
    assert np.unravel_index(scores.argmax(), scores.shape) == (RELATIONS.index(relation), inverse)


def test_the_most_related_word_scores_highest_for_its_relation(model):
    words = ["who", "once", "married", "$x"]
    scores = model.embed_tokens(words) @ model.encode_relations([[["spouse"]]])[0, 0]
    assert words[scores.argmax()] == "married"


def test_empty_input_gives_empty_or_zero_vectors(model):
    assert model.embed_words([]).shape == model.embed_tokens([]).shape == (0, model.dimension)
    assert model.encode_relations([]).shape == (0, 2, model.dimension)
    assert not model.encode_relations([[], [[]]]).any()
    assert not model.encode_question([]).any()


phrases = st.lists(st.text(max_size=40) | st.sampled_from(["$x", "'s", "of", "river"]), min_size=1, max_size=6)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(phrases)
def test_any_words_give_unit_vectors(model, words):
    for vectors in (model.embed_words(words), model.embed_tokens(words), model.encode_question(words)):
        assert vectors.dtype == np.float32
        assert np.allclose(np.linalg.norm(vectors, axis=-1), 1, atol=1e-4)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.lists(phrases, max_size=3), min_size=1, max_size=4))
def test_a_relation_is_encoded_the_same_alone_and_in_a_batch(model, relations):
    single_encodings = [model.encode_relations([names])[0] for names in relations]
    assert np.allclose(model.encode_relations(relations), single_encodings, atol=1e-4)


def test_weights_of_another_version_are_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", version=np.array(99))
    with pytest.raises(StoreError, match="another version"):
        SemanticModel.load(tmp_path / "newer.npz")


def test_missing_and_truncated_weights_are_refused(tmp_path):
    (tmp_path / "truncated.npz").write_bytes(PRETRAINED_WEIGHTS.read_bytes()[:5000])
    for name in ("truncated.npz", "missing.npz"):
        with pytest.raises(StoreError, match="missing or damaged"):
            SemanticModel.load(tmp_path / name)

import pytest
from hypothesis import given
from hypothesis import strategies as st

import localqa
from localqa.store.graph import Graph
from localqa.store.leases import pin_current_generation
from localqa.text.index import TextIndex
from localqa.text.sentences import MAX_SENTENCE_LENGTH, find_names, split_sentences
from localqa.text.spans import find_definition, find_typed_ranges

NOTES = """---
tags: [private]
---
# Piet Okafor
He designed the **Copper Bridge** in
[1971](http://example.org/bridge).

```
not_prose = "Ignored."
```
## Office
- The office cat is called Biscuit.
- The boiler was replaced in 2019.
"""


def read_excerpts(store):
    directory = pin_current_generation(store) / "index"
    return Graph(directory), list(TextIndex.open(directory).iter_excerpts())


def test_initials_and_abbreviations_end_no_sentence():
    text = 'Dr. A. B. Reyes left the U.S. Navy in 1950. She wrote "Tides." It sold 1.5 million copies!  Why?'
    assert split_sentences(text) == [
        "Dr. A. B. Reyes left the U.S. Navy in 1950.",
        'She wrote "Tides."',
        "It sold 1.5 million copies!",
        "Why?",
    ]


@given(st.lists(st.sampled_from(["A", "b", ". ", "\n", " ", '"', "É", "x" * 700, "1", "?"]), max_size=30).map("".join))
def test_sentences_are_verbatim_bounded_and_lose_nothing(text):
    sentences = split_sentences(text)
    assert all(sentence in text and 0 < len(sentence) <= MAX_SENTENCE_LENGTH for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


def test_names_are_found_alone_and_joined():
    sentence = "In May, Ada van Reyes's sister joined the Bank of Halden."
    assert {sentence[slice(*name)] for name in find_names(sentence)} == {
        "Ada van Reyes",
        "Bank",
        "Halden",
        "Bank of Halden",
    }


def test_dates_and_amounts_keep_their_units():
    sentence = "built on 3 May 1921 for $2.5 million, it is 1,204 metres long and has twelve arches"
    spans = [sentence[start:end] for _, start, end in find_typed_ranges(sentence)]
    assert spans == ["3 May 1921", "$2.5 million", "1,204 metres", "twelve"]


def test_definition_ends_at_a_clause_boundary():
    sentence = f"Glimmer (it is a trade name) is a soft green mineral that polishes {'very ' * 12}large mirrors."
    assert sentence[slice(*find_definition(sentence))] == "soft green mineral"


def test_english_text_is_indexed_with_its_entity_links(prose_store):
    graph, excerpts = read_excerpts(prose_store)
    assert len(excerpts) == 8
    (mara,) = (excerpt for excerpt in excerpts if graph.get_name(excerpt.source) == "Mara Lind")
    assert {name: graph.get_name(node) for name, node in mara.links.items()} == {
        "Mara Lind": "Mara Lind",
        "Tarnow": "Tarnow",
    }


def test_documents_are_added_answered_from_and_survive_a_reindex(mutable_store, tmp_path):
    (tmp_path / "notes.md").write_text(NOTES)
    localqa.load(tmp_path / "notes.md", mutable_store, add=True)
    for _ in range(2):
        with localqa.open(mutable_store) as kb:
            assert kb.ask("What is the office cat called?").answers[0].value == "Biscuit"
            (passage,) = kb.ask("When did Piet Okafor design the Copper Bridge?").answers[0].passages
            assert (passage.text, "notes.md" in passage.source) == ("He designed the Copper Bridge in 1971.", True)
            assert kb.ask("What was Otto Brandl's dog called?").answers[0].value == "Pixel"
        graph, excerpts = read_excerpts(mutable_store)
        assert len(excerpts) == 11
        assert [graph.get_value(excerpt.subject) for excerpt in excerpts if "Copper" in excerpt.sentences[0]] == [
            "http://example.org/Piet"
        ]
        localqa.reindex(mutable_store)


def test_a_byte_order_mark_and_line_ends_change_nothing(mutable_store, tmp_path):
    for number, content in enumerate((NOTES.encode(), b"\xef\xbb\xbf" + NOTES.replace("\n", "\r\n").encode())):
        (tmp_path / "notes.md").write_bytes(content)
        assert bool(localqa.load(tmp_path / "notes.md", mutable_store, add=True).sources) == (number == 0)


def test_document_directory_loads_and_rdf_named_txt_stays_rdf(tmp_path):
    (directory := tmp_path / "notes").mkdir()
    (directory / "a.TXT").write_text('The kiln was lit in 1911.\n\nIts "door" \\ weighs two tonnes.')
    (tmp_path / "dump.txt").write_text("# made by hand\n<urn:a> <urn:b> <urn:c> .\n")
    assert localqa.load([directory, tmp_path / "dump.txt"], tmp_path / "kb").triples == 4
    assert sorted(excerpt.sentences[0] for excerpt in read_excerpts(tmp_path / "kb")[1]) == [
        'Its "door" \\ weighs two tonnes.',
        "The kiln was lit in 1911.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"caf\xe9 au lait", "not UTF-8"), (b"a\0b", "binary"), (b"# Title\n\n", "holds no text")],
)
def test_a_bad_document_is_refused_in_one_line(tmp_path, content, message):
    (tmp_path / "bad.md").write_bytes(content)
    with pytest.raises(localqa.DumpError, match=rf"^bad\.md .*{message}"):
        localqa.load(tmp_path / "bad.md", tmp_path / "kb")

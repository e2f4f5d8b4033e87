import json

import pytest

import localqa
from localqa.corpus.annotate import link_answers

EX = "http://example.org/"
PAIRS = [
    {"question": "Who directed Salt Road?", "answers": ["It was made by Ines Varga."]},
    {"question": "Where was the director of Glass Harbour born?", "answer_regex": "Tarn[oó]w"},
    {"question": "Which football club does Otto Brandl support?", "answers": ["Halden"]},
    {"question": "What was Otto Brandl's dog called?", "answers": ["Pixel"]},
]


def write_jsonl(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def test_pairs_get_entities_graded_paths_and_passages(prose_kb, tmp_path):
    corpus = prose_kb.annotate(write_jsonl(tmp_path / "pairs.jsonl", PAIRS))
    sentence, two_steps, unrelated, text_only = corpus.annotations
    assert ([term.label for term in sentence.entities], sentence.answers[0].value) == (["Salt Road"], EX + "Ines")
    assert [step.predicate.value for step in two_steps.paths[0].steps] == [EX + "director", EX + "birthPlace"]
    assert [item.grade for item in (sentence, two_steps, text_only)] == ["correct", "correct", None]
    assert unrelated.grade in ("related", "incorrect")
    assert text_only.passage.text[slice(*text_only.passage.highlight)] == "Pixel"
    assert list(corpus.counts().values())[:4] == [1, 1, 3, 4]


def test_formal_relations_are_excluded(make_store, tmp_path):
    store = make_store("""@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :a rdfs:label "Orla Quinn" ; rdfs:seeAlso :b ; :mentor :b . :b rdfs:label "Bram Stoll" .""")
    with localqa.open(store) as kb:
        pairs = write_jsonl(
            tmp_path / "pairs.jsonl", [{"question": "Who is Orla Quinn's mentor?", "answers": ["Bram Stoll"]}]
        )
        assert [path.steps[0].predicate.label for path in kb.annotate(pairs).annotations[0].paths] == ["mentor"]
        with pytest.raises(localqa.InputError, match="no text"):
            kb.extract(pairs)


def test_training_gets_nodes_for_answers_given_as_text(prose_kb):
    linker = prose_kb._pipeline.linker
    linked = [link_answers(linker.link_question(row["question"]), row) for row in PAIRS]
    assert linked == [[EX + "Ines"], [EX + "Tarnow"], ["Halden"], ["Pixel"]]


def test_extracted_facts_are_new_quote_their_sentence_and_are_marked_once_loaded(mutable_store, tmp_path):
    domain = write_jsonl(tmp_path / "domain.jsonl", [{"question": "Where was Mara Lind born?", "answers": ["Tarnow"]}])
    with localqa.open(mutable_store) as kb:
        extraction = kb.extract(domain)
    (fact,) = extraction.facts
    assert [term.value for term in (fact.step.subject, fact.step.predicate, fact.step.object)] == [
        EX + "Yusuf",
        EX + "birthPlace",
        EX + "Tarnow",
    ]
    assert fact.passage.text == "He was born in Tarnow."
    (tmp_path / "facts.ttl").write_text(extraction.to_turtle(), encoding="utf-8")
    localqa.load(tmp_path / "facts.ttl", mutable_store, add=True)
    with localqa.open(mutable_store) as kb:
        answers = kb.ask("Who was born in Tarnow?").answers
        marks = {answer.label: answer.paths[0][0].extracted for answer in answers}
        assert marks == {"Ines Varga": False, "Mara Lind": False, "Yusuf Demir": True}
        assert [step.predicate.label for step in kb.facts("Yusuf Demir").facts if step.extracted] == ["birth place"]
        assert kb.extract(domain).facts == ()


def test_missing_relation_is_labelled_with_its_trigger(mutable_store, tmp_path):
    (tmp_path / "notes.txt").write_text("Mara Lind was trained by Jon Aho.\n\nPiet Okafor was trained by Otto Brandl.")
    localqa.load(tmp_path / "notes.txt", mutable_store, add=True)
    with localqa.open(mutable_store) as kb:
        facts = kb.extract(
            write_jsonl(tmp_path / "d.jsonl", [{"question": "Who trained Mara Lind?", "answers": ["Jon Aho"]}])
        ).facts
    assert {(item.step.subject.label, item.step.predicate.label, item.step.object.label) for item in facts} >= {
        ("Mara Lind", "trained by", "Jon Aho")
    }


def test_the_commands_print_counts_and_never_overwrite(prose_store, run_cli, tmp_path):
    pairs, output = write_jsonl(tmp_path / "pairs.jsonl", [*PAIRS, {"answers": ["x"]}]), tmp_path / "corpus.jsonl"
    process = run_cli("annotate", pairs, "-o", output, "--store", prose_store)
    assert (process.returncode, "2-step path" in process.stdout, "Skipped line 5" in process.stderr) == (0, True, True)
    second_process = run_cli("extract", "--domain", pairs, "-o", output, "--store", prose_store)
    assert (second_process.returncode, "exists" in second_process.stderr) == (2, True)
    assert [json.loads(line)["question"] for line in output.read_text().splitlines()] == [
        row["question"] for row in PAIRS
    ]
    assert "extracted:sentence" in run_cli("extract", "--domain", pairs, "--store", prose_store).stdout

"""User overrides and training take effect immediately, are stored as text, and persist across reloads."""

import json
import shutil
from importlib.resources import files

import numpy as np
import pytest
from world import HEADER, get_labels

import localqa
from localqa.models.network import MLPEnsemble
from localqa.rank.adaptation import read_adaptation
from localqa.rank.decision import RANKING_FEATURES
from localqa.rank.model import INPUT_NAMES, load_pretrained_model
from localqa.store.taught import TRAINED_FILE, get_taught_directory

MACHINES = ("Anvil", "Bellows", "Crucible", "Dynamo", "Ember", "Furnace", "Gantry", "Hopper", "Ingot", "Jigsaw")
STAFF = ("Ada", "Bram", "Cleo", "Dirk", "Edda", "Finn", "Gita", "Hugo", "Ines", "Joss")
OPERATORS = dict(zip(MACHINES, STAFF, strict=True))
# The relation names are opaque, so only an override or training can link them.
WORKSHOP = HEADER + "\n".join(
    f"ex:{machine} a ex:Machine ; ex:zq1 ex:{operator} ; ex:zq2 ex:{STAFF[index - 1]} ."
    f"ex:{operator} a ex:Person ; ex:office ex:Room{index} ."
    for index, (machine, operator) in enumerate(OPERATORS.items())
)
TRAINING = {f"Who babysits {machine}?": OPERATORS[machine] for machine in MACHINES[:-1]}


@pytest.fixture(scope="module")
def base_store(make_store):
    return make_store(WORKSHOP)


@pytest.fixture
def store(base_store, tmp_path):
    return shutil.copytree(base_store, tmp_path / "store")


VERSION_1_FEATURES = files("localqa.store.migrations").joinpath("version_1_features.txt").read_text().split()


@pytest.fixture
def kb(store):
    with localqa.open(store) as kb:
        yield kb


def teach_first_alternative(kb, question):
    alternative = kb.ask(question).alternatives[0]
    kb.teach_correction(question, alternative.reading)
    return list(alternative.preview)


def test_an_alias_applies_immediately(kb):
    assert kb.ask("What is the office of the Guvnor?").status == "no_answer"
    kb.teach_alias("Guvnor", "Cleo")
    assert get_labels(kb.ask("What is the office of the guvnor?")) == ["Room2"]
    assert kb.facts("guvnor").item.label == "Cleo"


@pytest.mark.parametrize(
    ("wording", "path", "question", "answer"),
    [
        ("who babysits $x", ["zq1"], "Who babysits Dynamo?", "Dirk"),
        ("what does $x babysit", ["^http://example.org/zq1"], "What does Dirk babysit?", "Dynamo"),
        ("Where is $x's sitter?", ["zq1", "office"], "where is Dynamo's sitter", "Room3"),
    ],
)
def test_a_template_applies_immediately(kb, wording, path, question, answer):
    kb.teach_template(wording, path)
    result = kb.ask(question)
    assert get_labels(result) == [answer]
    assert result.template.endswith("(taught)")


def test_later_template_takes_precedence_and_is_listed(kb):
    kb.teach_template("who babysits $x", ["zq1"])
    kb.teach_template("who babysits $x", ["zq2"])
    assert get_labels(kb.ask("Who babysits Dynamo?")) == ["Cleo"]
    assert [(template.wording, template.path, template.origin) for template in kb.templates("BABYSITS")] == [
        ("who babysits $x", "zq2", "taught")
    ]


def test_pretrained_templates_can_be_searched(demo_kb):
    templates = demo_kb.templates("directed", limit=3)
    assert [template.origin for template in templates] == ["shipped"] * 3
    assert (templates[0].path, 0.5 < templates[0].probability <= 1) == ("director", True)


def test_a_correction_changes_the_answer(kb):
    before = get_labels(kb.ask("What is the zq1 of Dynamo?"))
    expected = teach_first_alternative(kb, "What is the zq1 of Dynamo?")
    assert get_labels(kb.ask("what is the zq1 of dynamo")) == expected != before


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("teach_alias", ("Guvnor", "Zorblax"), "doesn't know the name"),
        ("teach_alias", ("!?", "Cleo"), "a letter or a digit"),
        ("teach_template", ("who babysits it", ["zq1"]), r"needs one \$x"),
        ("teach_template", ("who babysits $x", ["nanny"]), "no relation “nanny”"),
        ("teach_template", ("who babysits $x", ["zq1"] * 4), "one to 3 relations"),
        ("teach_correction", ("Who babysits Dynamo?", "00000000"), "no reading"),
    ],
)
def test_invalid_override_is_rejected_and_not_stored(kb, method, arguments, message):
    with pytest.raises(localqa.InputError, match=message):
        getattr(kb, method)(*arguments)
    assert not (kb.store / "taught" / "lessons.jsonl").exists()


def test_overrides_persist_across_a_reload_of_a_changed_graph(store, tmp_path):
    with localqa.open(store) as kb:
        kb.teach_alias("Old Smoky", "Furnace")
        kb.teach_template("who babysits $x", ["zq1"])
        expected = teach_first_alternative(kb, "What is the zq1 of Dynamo?")
    (tmp_path / "new.ttl").write_text(WORKSHOP + " ex:Abacus ex:age 3 ; ex:zq1 ex:Joss .")
    localqa.load([tmp_path / "new.ttl"], store=store, replace=True)
    with localqa.open(store) as kb:
        assert get_labels(kb.ask("Who babysits Old Smoky?")) == ["Finn"]
        assert get_labels(kb.ask("Who babysits Abacus?")) == ["Joss"]
        assert get_labels(kb.ask("What is the zq1 of Dynamo?")) == expected


def write_lessons(store, text):
    (store / "taught").mkdir(exist_ok=True)
    (store / "taught" / "lessons.jsonl").write_bytes(text.encode())


def test_lessons_can_be_written_in_an_editor(store):
    write_lessons(store, '\ufeff\r\n{"kind": "alias", "alias": "Guvnor", "iri": "http://example.org/Cleo"}')
    with localqa.open(store) as kb:
        kb.teach_alias("Gaffer", "Dirk")
    with localqa.open(store) as kb:
        assert [kb.facts(name).item.label for name in ("Guvnor", "Gaffer")] == ["Cleo", "Dirk"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Guvnor = Cleo", "is not an alias"),
        ('{"kind": "alias", "alias": "Guvnor"}', "is not an alias"),
        ('{"kind": "alias", "alias": ["Guvnor"], "iri": "http://example.org/Cleo"}', "is not an alias"),
        ('{"version": 99, "kind": "alias"}', "was written by a newer"),
    ],
)
def test_invalid_line_is_reported_by_number(store, line, message):
    write_lessons(store, f"\n{line}\n")
    with pytest.raises(localqa.StoreError, match=f"line 2 {message}"):
        localqa.open(store)


def test_training_on_labels_in_csv_generalizes_to_a_new_name_and_persists_across_a_reload(store, base_store, tmp_path):
    rows = ["Question,Answers", *map(",".join, TRAINING.items())]
    (tmp_path / "pairs.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    with localqa.open(store) as kb:
        report = kb.train(tmp_path / "pairs.csv")
        assert get_labels(kb.ask("Who babysits Jigsaw?")) == ["Joss"]
    assert (report.pairs, report.held_out, report.after, report.skipped) == (9, 1, 1.0, ())
    localqa.load([base_store.parent / "graph.ttl"], store=store, replace=True)
    with localqa.open(store) as kb:
        assert get_labels(kb.ask("Who babysits Jigsaw?")) == ["Joss"]
        assert [(template.path, template.origin) for template in kb.templates("who babysits $x")] == [
            ("zq1", "trained")
        ]


def test_training_on_iris_in_json_lines_skips_a_bad_row_by_its_line(kb, tmp_path):
    rows = [
        json.dumps({"question": text, "answers": [f"http://example.org/{name}"]}) for text, name in TRAINING.items()
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join([*rows[:2], '{"question": ', *rows[2:]]))
    report = kb.train(tmp_path / "pairs.jsonl")
    assert (report.pairs, [message[:7] for message in report.skipped]) == (9, ["line 3:"])
    assert get_labels(kb.ask("Who babysits Jigsaw?")) == ["Joss"]


def test_training_without_answers_is_refused(kb, tmp_path):
    (tmp_path / "pairs.txt").write_text("Who babysits Jigsaw?\n")
    with pytest.raises(localqa.InputError, match="no questions with `answers`"):
        kb.train(tmp_path / "pairs.txt")


def test_a_store_trained_before_features_were_added_keeps_its_networks(store, tmp_path):
    (tmp_path / "pairs.csv").write_text("\n".join(["question,answers", *map(",".join, TRAINING.items())]))
    with localqa.open(store) as kb:
        kb.train(tmp_path / "pairs.csv")
    file, pretrained = get_taught_directory(store) / TRAINED_FILE, load_pretrained_model()
    content = json.loads(file.read_text())
    ranker_names = [name for name in VERSION_1_FEATURES if not name.startswith("ranking.")][:224]
    old_names = {"ranker": ranker_names, "decider": [*ranker_names, *RANKING_FEATURES]}
    old_rows = {name: list(map(INPUT_NAMES[name].index, names)) for name, names in old_names.items()}
    for name, rows in old_rows.items():
        for layer in ("first", "direct"):
            content["networks"][name][layer] = np.array(content["networks"][name][layer])[:, rows].tolist()
    file.write_text(json.dumps(content | {"version": 1, "features": 1}))
    model = read_adaptation(store).model
    for name, rows in old_rows.items():
        old = MLPEnsemble({layer: np.array(values) for layer, values in content["networks"][name].items()})
        attribute = "confidence_model" if name == "decider" else name
        features = np.random.default_rng(0).random((5, getattr(pretrained, attribute).input_count))
        assert getattr(model, attribute).score(features) == pytest.approx(old.score(features[:, rows]), abs=1e-4)


@pytest.mark.parametrize(
    ("question", "reading"),
    [
        ("Where was the director of Avatar born?", "910d708e"),
        ("Which is the second longest film directed by James Cameron?", "4ea89d7d"),
        ("Who is the spouse of Bill Clinton?", "415bfc3f"),
        ("Who was the CEO of Microsoft in 2005?", "3a54ad60"),
    ],
)
def test_a_version_1_correction_is_migrated_to_its_plan(demo_store, tmp_path, question, reading):
    store = shutil.copytree(demo_store, tmp_path / "store")
    file = get_taught_directory(store) / "lessons.jsonl"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"version": 1, "kind": "correction", "question": question, "reading": reading}))
    with localqa.open(store) as kb:
        result = kb.ask(question)
        assert (result.confidence, kb.list_stale_lessons()) == (1, ())
    old, migrated = map(json.loads, file.read_text().splitlines())
    assert (old["reading"], migrated["reading"], migrated["version"]) == (reading, result.reading, 2)


def reload_graph(store, tmp_path, turtle_text):
    (tmp_path / "new.ttl").write_text(turtle_text)
    localqa.load([tmp_path / "new.ttl"], store=store, replace=True)


def test_correction_survives_relabelled_entities_and_relations(store, tmp_path):
    question = "What is the zq1 of Dynamo?"
    with localqa.open(store) as kb:
        teach_first_alternative(kb, question)
        expected = kb.ask(question)
    new_labels = {"Dynamo": "Generator", "zq1": "operator", "zq2": "inspector"}
    reload_graph(
        store, tmp_path, WORKSHOP + "".join(f' ex:{old} rdfs:label "{new}" .' for old, new in new_labels.items())
    )
    with localqa.open(store) as kb:
        result = kb.ask(question)
        assert kb.list_stale_lessons() == ()
    assert "Generator" in result.interpretation
    assert (get_labels(result), result.reading, result.confidence) == (get_labels(expected), expected.reading, 1)


def test_stale_overrides_are_kept_and_reported_until_they_apply_again(store, tmp_path, run_cli):
    question = "What is the zq1 of Dynamo?"
    with localqa.open(store) as kb:
        kb.teach_alias("Old Smoky", "Furnace")
        kb.teach_template("who babysits $x", ["zq1"])
        expected = teach_first_alternative(kb, question)
    stored = (file := get_taught_directory(store) / "lessons.jsonl").read_bytes()
    reload_graph(store, tmp_path, HEADER + "ex:Dynamo ex:age 3 .")
    with localqa.open(store) as kb:
        alias, template, correction = messages = kb.list_stale_lessons()
        assert "no longer applies" in " ".join(kb.ask(question).notes)
    assert ("Old Smoky" in alias, "who babysits $x" in template, question in correction) == (True, True, True)
    assert json.loads(run_cli("info", "--json", "--store", store).stdout)["stale_lessons"] == list(messages)
    assert correction in run_cli("info", "--store", store).stdout
    reload_graph(store, tmp_path, WORKSHOP)
    with localqa.open(store) as kb:
        assert (kb.list_stale_lessons(), get_labels(kb.ask(question)), file.read_bytes()) == ((), expected, stored)


def test_replaced_override_is_not_reported_as_stale(store, tmp_path):
    with localqa.open(store) as kb:
        kb.teach_alias("Old Smoky", "Furnace")
        kb.teach_alias("old smoky", "Dynamo")
    reload_graph(store, tmp_path, HEADER + "ex:Dynamo ex:age 3 .")
    with localqa.open(store) as kb:
        assert kb.list_stale_lessons() == ()


def test_version_1_correction_that_matches_no_plan_is_kept_and_reported(store):
    line = json.dumps({"version": 1, "kind": "correction", "question": "What is the zq1 of Dynamo?", "reading": "0"})
    write_lessons(store, line)
    with localqa.open(store) as kb:
        assert len(kb.list_stale_lessons()) == 1
        assert get_labels(kb.ask("What is the zq1 of Dynamo?")) == ["Dirk"]
    assert (get_taught_directory(store) / "lessons.jsonl").read_text() == line

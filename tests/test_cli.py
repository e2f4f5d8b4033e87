"""The commands, run as a user runs them, on a small graph."""

import csv
import gzip
import io
import json
import shutil

import pytest

FILMS = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Quarry a :Film ; rdfs:label "Quarry" ; :director :Ines ; :composer :Olaf .
:Lantern a :Film ; rdfs:label "Lantern" ; :director :Ines .
:Meadow a :Film ; rdfs:label "Meadow" ; :director :Olaf .
:Ines a :Person ; rdfs:label "Ines Varga" ; :birthPlace :Szeged .
:Olaf a :Person ; rdfs:label "Olaf Brandt" ; :birthPlace :Kiel .
:Szeged a :City ; rdfs:label "Szeged" .
:Kiel a :City ; rdfs:label "Kiel\\u001B[2J" .
:Atoll a :Island ; rdfs:label "Atoll" .
"""
TWO_HOPS = "What is the birth place of the director of Quarry?"
UNKNOWN = "Who is the director of Zzyzx Qwop?"


@pytest.fixture(scope="module")
def store(make_store):
    return make_store(FILMS)


@pytest.fixture
def writable_store(store, tmp_path):
    return shutil.copytree(store, tmp_path / "store")


def parse_replies(process):
    return [json.loads(line) for line in process.stdout.splitlines()]


def assert_one_line_error(process, text):
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1), process.stderr
    assert text in process.stderr


def test_ask_prints_the_answer_its_path_and_derivation(run_cli, store, tmp_path):
    process = run_cli("ask", TWO_HOPS, "--explain", "--export", tmp_path / "a.csv", "--store", store)
    assert process.returncode == 0
    assert process.stdout.startswith("Szeged")
    for part in ("Quarry —director→ Ines Varga —birth place→ Szeged", "graph.ttl", "Links:", "SELECT"):
        assert part in process.stdout
    assert [row["label"] for row in csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text()))] == ["Szeged"]


def test_format_prints_the_table_alone_or_nothing(run_cli, store):
    process = run_cli("ask", TWO_HOPS, "--format", "csv", "--store", store)
    assert (process.returncode, process.stdout.splitlines()[1:], "Read as" in process.stderr) == (0, ["Szeged"], True)
    process = run_cli("ask", UNKNOWN, "--format", "parquet", "--store", store)
    assert (process.returncode, process.stdout, "No answer" in process.stderr) == (1, "", True)


def test_no_answer_exits_with_1_and_a_reason(run_cli, store):
    process = run_cli("ask", UNKNOWN, "--json", env={"LOCALQA_STORE": str(store)})
    (reply,) = parse_replies(process)
    assert (process.returncode, reply["status"], reply["answers"]) == (1, "no_answer", [])
    assert reply["reason"]


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["ask", " "], "empty"),
        (["ask", "x" * 50_000], "the limit is"),
        (["ask", "--batch", "absent.txt"], "absent.txt"),
        (["ask", "Who?", "--batch", "-"], "no QUESTION"),
        (["ask", "Who?", "--limit", "0"], "--limit"),
        (["ask", "Who?", "--export", "answers.doc"], ".csv"),
        (["ask", "Who?", "--json", "--format", "csv"], "either"),
        (["ask", "--batch", "-", "--format", "csv"], "text or JSON"),
        (["ask", "Who?", "--row", "1", "--format", "tsv"], "--row needs"),
        (["facts", "Zzyzx"], "Zzyzx"),
        (["sparql", "CLEAR ALL"], "read-only"),
        (["sparql", "--file", "absent.rq"], "absent.rq"),
        (["sparql", "ASK {}", "--csv", "--json"], "either"),
        (["export", "a.nt", "-o", "b.nt"], "either"),
        (["load", "~no-such-user/a.nt"], "No such file"),
        (["eval", "absent.jsonl"], "absent.jsonl"),
        (["demo"], "other data"),
        (["tui"], "needs a terminal"),
        ([], "needs a terminal"),
        (["aks"], "aks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_usage_error_gets_one_line_and_exit_code_2(run_cli, store, arguments, text):
    assert_one_line_error(run_cli("--store", store, *arguments), text)


@pytest.mark.parametrize("arguments", [["ask", "Who?"], ["ask", "--batch", "-", "-j", "2"], ["sparql", "ASK {}"], []])
def test_a_missing_store_says_how_to_build_one(run_cli, tmp_path, arguments):
    assert_one_line_error(run_cli(*arguments, "--store", tmp_path / "absent"), "localqa load")


def test_a_batch_replies_to_every_line_in_order_with_any_number_of_jobs(run_cli, store, tmp_path):
    lines = [json.dumps({"id": 7, "question": TWO_HOPS}), '{"question": ', "", UNKNOWN, "x" * 50_000] * 4
    (tmp_path / "q.gz").write_bytes(gzip.compress("\r\n".join(lines).encode("utf-8-sig")))
    serial = run_cli("ask", "--batch", "-", "--json", "--store", store, stdin="\n".join(lines))
    parallel = run_cli("ask", "--batch", tmp_path / "q.gz", "--json", "--jobs", 2, "--store", store)
    first, second = ([reply | {"elapsed_ms": 0} for reply in parse_replies(process)] for process in (serial, parallel))
    assert (serial.returncode, parallel.returncode, first) == (0, 0, second)
    assert [reply["status"] for reply in first] == ["answered", "error", "no_answer", "error"] * 4
    assert (first[0]["id"], first[0]["answers"][0]["value"]) == (7, "http://example.org/Szeged")
    assert first[1]["reason"].startswith("line 2:")


def test_limit_truncates_the_answers(run_cli, store):
    (reply,) = parse_replies(
        run_cli("ask", "Which films have director Ines Varga?", "--limit=1", "--json", "--store", store)
    )
    assert (len(reply["answers"]), reply["truncated"]) == (1, True)


def test_facts_have_both_directions_and_no_control_characters(run_cli, store):
    text = run_cli("facts", "olaf", "brandt", "--store", store).stdout
    assert "Olaf Brandt ←director— Meadow" in text
    assert "Olaf Brandt —birth place→ Kiel" in text
    assert "\x1b" not in text
    (page,) = parse_replies(run_cli("facts", "Olaf Brandt", "--limit", 1, "--offset", 1, "--json", "--store", store))
    assert (len(page["facts"]), page["offset"]) == (1, 1)


def test_paths_connect_two_names_or_exit_with_1(run_cli, store):
    assert (
        "Szeged ←birth place— Ines Varga ←director— Lantern"
        in run_cli("paths", "Szeged", "Lantern", "--store", store).stdout
    )
    process = run_cli("paths", "Szeged", "Atoll", "--json", "--store", store)
    assert (process.returncode, parse_replies(process)[0]["paths"]) == (1, [])


def test_sparql_prints_a_table_csv_or_json(run_cli, store):
    query = "SELECT ?name ?p { <http://example.org/Szeged> ?p ?name FILTER isLiteral(?name) }"
    assert run_cli("sparql", query, "--store", store).stdout == "name    p\nSzeged  rdfs:label\n"
    as_csv = run_cli("sparql", "-", "--csv", "--store", store, stdin="\ufeff" + query).stdout
    assert as_csv == "name,p\nSzeged,http://www.w3.org/2000/01/rdf-schema#label\n"
    assert parse_replies(run_cli("sparql", query, "--json", "--store", store))[0]["head"] == {"vars": ["name", "p"]}


def test_eval_scores_by_group_and_lists_failures(run_cli, store, tmp_path):
    rows = ["question,answers,kind", f"{TWO_HOPS},szeged,chain", f"{TWO_HOPS},Kiel,chain", f"{UNKNOWN},null,absent"]
    (tmp_path / "gold.csv").write_text("\n".join(rows))
    arguments = ("eval", tmp_path / "gold.csv", "--by", "kind", "--stages", "--store", store)
    (metrics,) = parse_replies(run_cli(*arguments, "--json"))
    assert (metrics["scores"]["chain"]["f1"], metrics["scores"]["absent"]["declined"]) == (0.5, 1)
    assert [(failure["line"], failure["given"]) for failure in metrics["failures"]] == [(3, "Szeged")]
    assert metrics["stages"]["all"]["top_f1"] == 0.5
    assert "expected: Kiel\n  given: Szeged" in run_cli(*arguments).stdout


def test_eval_scores_gold_rows_and_skips_an_invalid_field(run_cli, store):
    fields = [{"rows": [["Szeged"]]}, {"rows": [["Szeged", None]], "ordered": True}, {"answers": "x", "tolerance": "?"}]
    lines = "\n".join(json.dumps({"question": TWO_HOPS} | gold) for gold in fields)
    process = run_cli("eval", "-", "--json", "--store", store, stdin=lines)
    (metrics,) = parse_replies(process)
    assert (metrics["scores"]["all"]["f1"], metrics["failures"][0]["expected"]) == (0.5, "Szeged; -, in this order")
    assert 'line 3: "tolerance"' in process.stderr


def test_alias_and_template_apply_immediately(run_cli, writable_store):
    env = {"LOCALQA_STORE": str(writable_store)}
    assert run_cli("teach", "alias", "Big Pit", "Quarry", env=env).returncode == 0
    assert run_cli("teach", "template", "who blorped $x", "composer", env=env).returncode == 0
    assert run_cli("ask", "Who blorped Big Pit?", env=env).stdout.startswith("Olaf Brandt")
    assert "who blorped $x" in run_cli("templates", "blorped", env=env).stdout


def test_an_alternative_can_be_selected_and_stored(run_cli, writable_store):
    env, question = {"LOCALQA_STORE": str(writable_store)}, "Who made Quarry?"
    alternative_answer = parse_replies(run_cli("ask", question, "--json", env=env))[0]["alternatives"][0]["preview"][0]
    assert run_cli("ask", question, "--reading", 1, env=env).stdout.startswith(alternative_answer)
    assert run_cli("teach", "correction", question, 1, env=env).returncode == 0
    assert run_cli("ask", question, env=env).stdout.startswith(alternative_answer)


def test_train_reports_f1_and_invalid_rows(run_cli, writable_store, tmp_path):
    directors = {"Quarry": "Ines Varga", "Lantern": "Ines Varga", "Meadow": "Olaf Brandt"}
    rows = [f"{ask} {film}?,{name}" for ask in ("Who blorped", "Which one blorped") for film, name in directors.items()]
    (tmp_path / "pairs.csv").write_text("\n".join(["question,answers", "one,two,three", *rows]))
    process = run_cli("train", tmp_path / "pairs.csv", "--store", writable_store)
    assert process.returncode == 0, process.stderr
    assert "line 2" in process.stderr
    assert "Trained on" in process.stdout


def test_demo_builds_its_store_once_and_does_not_modify_the_default_store(run_cli, store, tmp_path):
    env = {"LOCALQA_STORE": str(store), "XDG_DATA_HOME": str(tmp_path)}
    first, second = run_cli("demo", env=env), run_cli("demo", "Who directed Titanic?", env=env)
    assert "Titanic —director→ James Cameron —place of birth→ Kapuskasing" in first.stdout
    assert ("Building" in first.stderr, second.stderr) == (True, "")
    assert second.stdout.startswith("James Cameron")
    assert run_cli("facts", "Quarry", env=env).returncode == 0
    assert f"--store {tmp_path}/localqa/demo" in first.stderr


def test_demo_takes_the_options_that_its_reply_suggests(run_cli, demo_store):
    def ask_demo(*options):
        return parse_replies(run_cli("demo", "Who starred in Titanic?", "--json", "--store", demo_store, *options))[0]

    first = ask_demo("--limit", 1)
    assert (len(first["answers"]), first["truncated"]) == (1, True)
    assert ask_demo("--reading", 1)["reading"] == first["alternatives"][0]["reading"]


def test_the_shell_completes_commands(run_cli):
    assert "_LOCALQA_COMPLETE" in run_cli("completion", "zsh").stdout
    env = {"_LOCALQA_COMPLETE": "bash_complete", "COMP_WORDS": "localqa te", "COMP_CWORD": "1"}
    assert run_cli(env=env).stdout.split() == ["plain,templates", "plain,teach"]

"""The `load`, `info`, `export` and `reindex` commands."""

import gzip
import json
import shutil

import pytest
from loading_helpers import AWKWARD, export_triples, generate_ntriples, write_file

import localqa
from localqa.cli.load_progress import format_progress


def test_load_from_a_pipe_then_info_and_export(tmp_path, run_cli):
    text, store = (AWKWARD / "12-turtle-bad-iri.ttl").read_text(), tmp_path / "kb"
    loaded = run_cli("load", "-", "--store", store, stdin=text)
    assert loaded.stdout.startswith("Loaded 4 triples")
    assert "Set aside 1 bad line: see" in loaded.stderr
    assert not json.loads(run_cli("load", "-", "--add", "--json", "--store", store, stdin=text).stdout)["changed"]
    info = json.loads(run_cli("info", "--json", "--store", store).stdout)
    assert (info["format"], info["triples"], info["rejected"], info["vocabularies"]) == (1, 4, 1, ["wikidata"])
    assert "standard input" in run_cli("info", "--store", store).stdout
    assert {line[:-2] for line in run_cli("export", "--store", store).stdout.splitlines()} == export_triples(store)


def test_dry_run(tmp_path, run_cli):
    output = run_cli(
        "load", write_file(tmp_path / "a.nt", generate_ntriples(10)), "--dry-run", "--store", tmp_path / "kb"
    ).stdout
    assert "10 kept" in output and "Disk" in output and "Time" in output


def test_a_missing_dump_gives_a_one_line_error(tmp_path, run_cli):
    result = run_cli("load", tmp_path / "gone.nt", "--store", tmp_path / "kb")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert not (tmp_path / "kb").exists()


@pytest.mark.parametrize(
    "options",
    [
        {"memory": "lots"},
        {"memory": "1MB"},
        {"jobs": 0},
        {"keep": "some"},
        {"add": True, "replace": True},
        {"add": True, "update": True},
    ],
)
def test_invalid_options(tmp_path, options):
    with pytest.raises(localqa.InputError):
        localqa.load(AWKWARD / "24-ranks.ttl", tmp_path, **options)


@pytest.mark.parametrize("memory", ["0.5 GiB", 6e8])
def test_the_smallest_budget_loads(tmp_path, memory):
    assert localqa.load(AWKWARD / "24-ranks.ttl", tmp_path, memory=memory, jobs=1).triples == 13


def test_an_export_loads_as_the_same_graph_and_overwrites_nothing(tmp_path):
    localqa.load(AWKWARD.glob("1[79]*"), tmp_path / "first")
    localqa.export_graph(file := tmp_path / "graph.nt.gz", tmp_path / "first")
    with pytest.raises(localqa.InputError, match="exists"):
        localqa.export_graph(file, tmp_path / "first")
    assert gzip.decompress(file.read_bytes()).count(b"\n") == localqa.load(file, tmp_path / "second").triples
    assert export_triples(tmp_path / "second") == export_triples(tmp_path / "first")


@pytest.mark.parametrize(("suffix", "magic"), [("bz2", b"BZh"), ("xz", b"\xfd7zXZ"), ("zst", b"\x28\xb5\x2f\xfd")])
def test_an_export_is_compressed_by_its_suffix(tmp_path, suffix, magic):
    localqa.load(AWKWARD / "24-ranks.ttl", tmp_path / "first")
    localqa.export_graph(file := tmp_path / f"graph.nt.{suffix}", tmp_path / "first")
    assert file.read_bytes().startswith(magic)
    assert localqa.load(file, tmp_path / "second").triples == 13


def test_reindex_rebuilds_missing_indexes_from_the_graph(tmp_path, run_cli):
    report = localqa.load(AWKWARD / "16-mul-labels.nt", tmp_path)
    shutil.rmtree(report.generation / "index")
    assert json.loads(run_cli("reindex", "--json", "--store", tmp_path).stdout)["index"] == report.manifest.index
    with localqa.open(tmp_path) as kb:
        assert kb.ask("Where was I. Marrow born?").answers[0].label == "Tarnwick"


def test_progress_shows_rate_and_time_left():
    assert (
        format_progress(localqa.Progress("Reading", 10**9, 4 * 10**9, "bytes", 10**7)) == "25%, 10 MB/s, 5 minutes left"
    )

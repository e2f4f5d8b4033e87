"""No data is lost on interruption, a full disk, concurrent loads, foreign directories or read-only media."""

import bz2
import gzip
import json
import shutil
import signal
import subprocess
import sys

import pytest
from loading_helpers import AWKWARD, export_triples, generate_ntriples, write_file

import localqa
from localqa.loaders import estimate, graph, limits, locking
from localqa.loaders.read import compression
from localqa.store.layout import POINTER
from localqa.store.leases import pin_current_generation

ORIGINAL_DUMP = AWKWARD / "16-mul-labels.nt"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return localqa.load(ORIGINAL_DUMP, tmp_path_factory.mktemp("original")).store


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original, tmp_path / "kb")


def stop_at(stage, fraction):
    def raise_interrupt(report):
        if report.stage == stage and report.done >= fraction * (report.total or 0):
            raise KeyboardInterrupt

    return raise_interrupt


def replace_in_subprocess(dump, store, setup):
    load = f"localqa.load({str(dump)!r}, {str(store)!r}, replace=True, progress=callback)"
    script = f"import localqa, os, resource\n{setup}\n{load}"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.parametrize(
    "compress", [bytes, gzip.compress, lambda data: bz2.compress(data, 1)], ids=["plain", "gz", "bz2"]
)
def test_reading_resumes_where_it_stopped(store, original, tmp_path, monkeypatch, compress):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 50_000)
    monkeypatch.setattr(compression, "PIECE_BYTES", 20_000)
    dump = write_file(tmp_path / "a.nt", compress(b"bad\n" + generate_ntriples(8000) + b"worse\n"))
    reports = []

    def stop_after_three_parts(report):
        reports.append(report)
        if len(reports) == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        localqa.load(dump, store, replace=True, progress=stop_after_three_parts)
    assert export_triples(store) == export_triples(original)
    parts = {file: file.stat().st_mtime_ns for file in store.rglob("*.kept")}
    with pytest.raises(KeyboardInterrupt):
        localqa.load(dump, store, replace=True, progress=stop_at("Selecting", 0))
    assert len(parts) == 3
    assert {file: file.stat().st_mtime_ns for file in parts} == parts
    report = localqa.load(dump, store, replace=True)
    assert (report.triples, report.sources[0].read) == (8000, 8000)
    assert [json.loads(line)["line"] for line in report.rejects_file.read_text().splitlines()] == [1, 8002]
    assert not (store / "building").exists()


def test_writing_resumes_after_its_last_segment(store, tmp_path, monkeypatch):
    monkeypatch.setattr(graph, "MAX_UNMERGED_TRIPLES", 10)
    dump, reports = write_file(tmp_path / "a.nt", generate_ntriples(100)), []
    with pytest.raises(KeyboardInterrupt):
        localqa.load(dump, store, replace=True, progress=stop_at("Writing the graph", 1))
    assert localqa.load(dump, store, replace=True, progress=reports.append).triples == 100
    written = [report for report in reports if report.stage == "Writing the graph" and report.done]
    assert (written[0].done, written[0].rate) == (50, 0)
    assert not {"Selecting", "Indexing"} & {report.stage for report in reports}


@pytest.mark.parametrize("stage", ["Reading", "Writing the graph", "Finishing"])
def test_after_a_kill_the_store_is_unchanged_and_the_load_resumes(store, original, tmp_path, stage):
    dump = write_file(tmp_path / "a.nt", generate_ntriples(3000))
    setup = f"callback = lambda p: p.stage == {stage!r} and (p.done or not p.unit) and os.kill(os.getpid(), 9)"
    assert replace_in_subprocess(dump, store, setup).returncode == -signal.SIGKILL
    assert export_triples(store) == export_triples(original)
    assert localqa.load(dump, store, replace=True).triples == 3000


@pytest.mark.parametrize("max_file_bytes", [20_000, 300_000])
def test_after_a_failed_write_the_store_is_unchanged(store, original, tmp_path, max_file_bytes):
    dump = write_file(tmp_path / "a.nt", generate_ntriples(20_000))
    result = replace_in_subprocess(
        dump, store, f"callback = None; resource.setrlimit(resource.RLIMIT_FSIZE, ({max_file_bytes},) * 2)"
    )
    assert "StoreError: The disk" in result.stderr.splitlines()[-1]
    assert export_triples(store) == export_triples(original)
    assert localqa.load(dump, store, replace=True).triples == 20_000


def test_a_load_that_exceeds_disk_or_memory_does_not_start(store, tmp_path, monkeypatch):
    monkeypatch.setattr(estimate, "get_free_disk", lambda _: 100_000)
    with pytest.raises(localqa.StoreError, match=r"needs about .* MB of disk, but 100 kB is free"):
        localqa.load(write_file(tmp_path / "a.nt", generate_ntriples(5000)), store, replace=True)
    monkeypatch.undo()
    monkeypatch.setattr(estimate, "get_installed_memory", lambda: 100_000)
    with pytest.raises(localqa.StoreError, match="of memory"):
        localqa.load(tmp_path / "a.nt", store, replace=True)
    assert not (store / "building").exists()


def test_a_dry_run_estimates_from_a_sample_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 100_000)
    monkeypatch.setattr(compression, "PIECE_BYTES", 5_000)
    load_estimate = localqa.load(
        write_file(tmp_path / "a.nt", generate_ntriples(30_000)), tmp_path / "kb", dry_run=True
    )
    assert load_estimate.kept == pytest.approx(30_000, rel=0.1)
    assert load_estimate.fits and load_estimate.seconds > 0
    assert not (tmp_path / "kb").exists()


def test_a_second_loader_is_refused(store, run_cli):
    with locking.lock_store(store):
        refused, reader = (
            run_cli("load", ORIGINAL_DUMP, "--replace", "--store", store),
            run_cli("info", "--store", store),
        )
    assert (refused.returncode, reader.returncode) == (2, 0)
    assert "Another load" in refused.stderr


def test_a_generation_stays_while_it_has_a_reader(store, tmp_path):
    (store / "taught").mkdir()
    taught, leased = write_file(store / "taught" / "notes", "mine"), pin_current_generation(store)
    unleased = localqa.load(write_file(tmp_path / "a.nt", generate_ntriples(1)), store, replace=True).generation
    localqa.load(write_file(tmp_path / "a.nt", generate_ntriples(2)), store, replace=True)
    assert ((leased / "graph").exists(), unleased.exists(), taught.read_text()) == (True, False, "mine")


def test_other_dumps_need_a_flag_and_the_same_dumps_are_not_loaded_again(store, original, tmp_path):
    with pytest.raises(localqa.StoreError, match=r"other dumps \(16-mul-labels.nt\).*--add.*--replace"):
        localqa.load(write_file(tmp_path / "a.nt", generate_ntriples(1)), store)
    with pytest.raises(localqa.DumpError, match="no triple"):
        localqa.load(write_file(tmp_path / "a.nt", "# nothing\n"), store, replace=True)
    assert localqa.load(shutil.copy(ORIGINAL_DUMP, tmp_path / "renamed.nt"), store).sources == ()
    assert export_triples(store) == export_triples(original)
    assert localqa.load(ORIGINAL_DUMP, store, keep="all").manifest.keep == "all"


def test_a_directory_that_is_not_a_store_is_not_modified(tmp_path):
    (tmp_path / "building").mkdir()
    for target in (tmp_path, write_file(tmp_path / "building" / "thesis.txt", "mine")):
        with pytest.raises(localqa.StoreError, match=r"not a (localqa )?store"):
            localqa.load(ORIGINAL_DUMP, target, replace=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["building", "thesis.txt"]


def test_a_failed_first_load_leaves_nothing(tmp_path):
    with pytest.raises(localqa.DumpError):
        localqa.load(AWKWARD / "07-truncated.nt", tmp_path / "kb")
    assert not (tmp_path / "kb").exists()


@pytest.mark.parametrize(
    "content", ["", "[]", '{"format": 1, "current": "../x"}', '{"format": 1, "current": "generation-9"}']
)
def test_a_damaged_store_is_reported_and_can_be_replaced(store, content):
    write_file(store / POINTER, content)
    for open_store in (pin_current_generation, lambda store: localqa.load(ORIGINAL_DUMP, store)):
        with pytest.raises(localqa.StoreError, match="damaged"):
            open_store(store)
    assert localqa.load(ORIGINAL_DUMP, store, replace=True).triples == 7


def test_a_newer_store_is_never_replaced(store):
    write_file(store / POINTER, '{"format": 99}')
    with pytest.raises(localqa.StoreError, match="newer localqa"):
        localqa.load(ORIGINAL_DUMP, store, replace=True)


def test_a_copy_is_read_without_a_single_write(store):
    def get_file_metadata():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in store.rglob("*")}

    for path in (*store.rglob("*"), store):
        path.chmod(0o555 if path.is_dir() else 0o444)
    before = get_file_metadata()
    with localqa.open(store) as kb:
        assert kb.ask("Who wrote The Salt Road?").answers[0].label == "Ilse Marrow"
    assert len(export_triples(store)) == 7
    assert get_file_metadata() == before


@pytest.mark.parametrize(("pattern", "repair"), [("graph/MANIFEST-*", "--replace"), ("index/terms.txt", "reindex")])
def test_an_incomplete_copy_is_refused(tmp_path, pattern, repair):
    dump, store = write_file(tmp_path / "a.nt", generate_ntriples(10)), tmp_path / "kb"
    file = max(localqa.load(dump, store).generation.glob(pattern))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(localqa.StoreError, match=repair):
        localqa.open(store)
    if repair == "reindex":
        localqa.reindex(store)
    else:
        localqa.load(dump, store, replace=True)
    with localqa.open(store) as kb:
        assert len(kb.sparql("SELECT * { ?s ?p ?o }").rows) == 10

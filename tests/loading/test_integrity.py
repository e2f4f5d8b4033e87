"""Checksums, leases and library versions."""

import json
import shutil
import struct
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from loading_helpers import AWKWARD, export_triples, generate_ntriples, write_file
from packaging.requirements import Requirement

import localqa
from localqa.store import integrity

DUMP = AWKWARD / "16-mul-labels.nt"
QUESTION = "Who wrote The Salt Road?"


@pytest.fixture(scope="module")
def original_store(tmp_path_factory):
    return localqa.load(DUMP, tmp_path_factory.mktemp("original")).store


@pytest.fixture
def store(original_store, tmp_path):
    return shutil.copytree(original_store, tmp_path / "kb")


def invert_file_bytes(store, pattern):
    """Invert all bytes of the largest matching file. Its size is unchanged."""
    file = max(store.glob(f"generation-*/{pattern}"), key=lambda file: file.stat().st_size)
    file.write_bytes(bytes(byte ^ 0xFF for byte in file.read_bytes()))


def ask_question(store):
    with localqa.open(store) as kb:
        return kb.ask(QUESTION).answers[0].label


def test_one_changed_bit_in_any_file_is_detected(store):
    (generation,) = store.glob("generation-*")
    names = list(integrity.read_file_records(generation, *integrity.PARTS))
    assert {name.partition("/")[0] for name in names} == set(integrity.PARTS)
    for name in names:
        content = (generation / name).read_bytes()
        (generation / name).write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        assert integrity.find_damaged_files(generation, *integrity.PARTS) == [name]
        (generation / name).write_bytes(content)


@pytest.mark.parametrize(
    ("pattern", "repair"),
    [("index/labels.txt", "localqa reindex"), ("graph/*.sst", "--replace"), ("sources/*", "--replace")],
)
def test_info_verify_names_the_repair(store, run_cli, pattern, repair):
    invert_file_bytes(store, pattern)
    result = run_cli("info", "--verify", "--store", store)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "checksum" in result.stderr and repair in result.stderr
    localqa.load(DUMP, store, replace=True) if repair == "--replace" else localqa.reindex(store)
    assert "no damage" in run_cli("info", "--verify", "--store", store).stdout


def test_a_small_index_is_verified_on_opening(store):
    (file,) = store.glob("generation-*/index/labels.txt")
    file.write_bytes(file.read_bytes().replace(b"Ilse", b"Else"))
    with pytest.raises(localqa.StoreError, match=r"labels\.txt does not match its checksum.*localqa reindex"):
        localqa.open(store)


def test_a_large_index_is_verified_when_reading_fails(store, monkeypatch):
    monkeypatch.setattr(integrity, "MAX_VERIFIED_ON_OPEN_BYTES", 0)
    invert_file_bytes(store, "index/labels.txt")
    with localqa.open(store) as kb:
        for read in (lambda: kb.ask(QUESTION), lambda: kb.facts("The Salt Road"), lambda: kb.complete("Ilse")):
            with pytest.raises(localqa.StoreError, match=r"labels\.txt does not match its checksum.*localqa reindex"):
                read()


def test_an_error_in_an_intact_store_is_not_reported_as_damage(store):
    with localqa.open(store) as kb, pytest.raises(TypeError):
        kb.complete(None)


def test_a_damaged_graph_fails_with_the_repair(store):
    for file in store.glob("generation-*/graph/*.sst"):
        file.write_bytes(bytes(8) + file.read_bytes()[8:])  # The first data block, which opening does not read.
    for read in (export_triples, ask_question, localqa.reindex):
        with pytest.raises(localqa.StoreError, match=r"damaged.*--replace"):
            read(store)


def test_an_addition_rebuilds_a_damaged_index_and_does_not_hide_a_damaged_graph(store, tmp_path):
    invert_file_bytes(store, "index/labels.txt")
    report = localqa.load(write_file(tmp_path / "a.nt", generate_ntriples(1)), store, add=True)
    assert ask_question(store) == "Ilse Marrow"
    table = min(report.generation.glob("graph/*.sst"))
    table.write_bytes(bytes(8) + table.read_bytes()[8:])
    (draft := tmp_path / "draft" / "graph").mkdir(parents=True)
    (draft / table.name).hardlink_to(table)
    integrity.record_checksums(draft.parent, report.generation)
    assert integrity.find_damaged_files(draft.parent, "graph") == [f"graph/{table.name}"]


def test_a_store_without_checksums_is_not_called_verified(store, run_cli):
    (file,) = store.glob("generation-*/sizes.json")
    file.write_text(json.dumps({"format": 1, "sizes": json.loads(file.read_text())["sizes"]}))
    assert "has no checksums" in run_cli("info", "--verify", "--store", store).stdout
    assert ask_question(store) == "Ilse Marrow"


def test_closing_releases_the_generation(store, tmp_path):
    first, second = localqa.open(store), localqa.open(store)
    first.close()
    localqa.load(write_file(tmp_path / "a.nt", generate_ntriples(1)), store, add=True)
    assert second.ask(QUESTION).answers[0].label == "Ilse Marrow"
    second.close()
    report = localqa.load(write_file(tmp_path / "b.nt", generate_ntriples(2)), store, add=True)
    assert list(store.glob("generation-*")) == [report.generation]
    with pytest.raises(localqa.StoreError, match="Open the store again"):
        second.ask(QUESTION)


def test_the_manifest_records_library_versions(store):
    with localqa.open(store) as kb:
        libraries = kb.info()["libraries"]
    assert libraries.items() >= {name: version(name) for name in ("localqa", "pyoxigraph", "polars", "duckdb")}.items()


def compute_masked_crc32c(data):
    checksum = 0xFFFFFFFF
    for byte in data:
        checksum ^= byte
        for _ in range(8):
            checksum = checksum >> 1 ^ (0x82F63B78 if checksum & 1 else 0)
    checksum ^= 0xFFFFFFFF
    return ((checksum >> 15 | checksum << 17) + 0xA282EAD8) & 0xFFFFFFFF


def write_storage_version(store, storage_version):
    """Set Oxigraph's `oxversion` key, with a RocksDB write-ahead log that has one put."""
    batch = struct.pack("<QI", 1 << 30, 1) + b"\x01\x09oxversion\x08" + storage_version.to_bytes(8)
    header = struct.pack("<IHB", compute_masked_crc32c(b"\x01" + batch), len(batch), 1)
    (graph,) = store.glob("generation-*/graph")
    (graph / "999999.log").write_bytes(header + batch)


@pytest.mark.parametrize(
    ("storage_version", "message"), [(0, "an older Oxigraph storage version"), (99, "Oxigraph storage version 99")]
)
def test_another_storage_version_is_not_reported_as_damage(store, tmp_path, storage_version, message):
    write_storage_version(store, storage_version)
    with localqa.open(store) as kb:
        for read in (
            lambda: kb.ask(QUESTION),
            lambda: kb.sparql("ASK {}"),
            lambda: localqa.reindex(store),
            lambda: localqa.load(write_file(tmp_path / "a.nt", generate_ntriples(1)), store, add=True),
        ):
            with pytest.raises(localqa.StoreError, match=message) as error:
                read()
            assert "damaged" not in str(error.value).replace(str(store), "")
    assert localqa.load(DUMP, store, replace=True).triples == 7


def test_polars_is_bounded_to_the_tested_minor_version():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    (specifier,) = (entry.specifier for entry in map(Requirement, project["dependencies"]) if entry.name == "polars")
    major, minor = map(int, version("polars").split(".")[:2])
    assert [f"{major}.{minor + offset}" in specifier for offset in (-1, 0, 1)] == [False, True, False]

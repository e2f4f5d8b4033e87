"""Which source a file name refers to, and the refusals that prevent duplicated or lost data."""

import gzip
import json
import shutil
import tarfile
import zipfile

import pytest
from loading_helpers import export_triples, generate_ntriples, write_file

import localqa
from localqa.loaders import limits


@pytest.fixture
def store(tmp_path):
    return tmp_path / "kb"


def write_dump(file, count, start=0):
    file.parent.mkdir(parents=True, exist_ok=True)
    return write_file(file, generate_ntriples(count, start))


def test_the_commands(tmp_path, store, run_cli):
    localqa.load([file := write_dump(tmp_path / "a.nt", 3), write_dump(tmp_path / "b.nt", 1, 2)], store)
    write_dump(file, 3, 1)
    for flags in ([], ["--add"]):
        refused = run_cli("load", file, *flags, "--store", store)
        assert (refused.returncode, refused.stderr.count("\n"), "--update" in refused.stderr) == (2, 1, True)
        assert "Use --add" not in refused.stderr
    assert "added 1 triple and removed 1" in run_cli("load", file, "--update", "--store", store).stdout
    assert localqa.load(file, store, update=True).to_dict()["changed"] is False
    reply = json.loads(run_cli("remove", file, "--json", "--store", store).stdout)
    assert (reply["removed"], reply["triples"], reply["removed_sources"], file.exists()) == (2, 1, ["a.nt"], True)
    assert run_cli("remove", "b.nt", "--store", store).stdout.startswith("Removed 1 triple")


def test_files_with_one_name_in_different_directories_are_different_sources(tmp_path, store):
    localqa.load(write_dump(tmp_path / "data/2023/a.nt", 1), store)
    with pytest.raises(localqa.InputError, match=r"nothing to update.*--add.*2023/a\.nt"):
        localqa.load(write_dump(tmp_path / "data/2024/a.nt", 2, 10), store, update=True)
    assert localqa.load(tmp_path / "data/2024/a.nt", store, add=True).triples == 3
    with pytest.raises(localqa.InputError, match=r"Several sources are named a\.nt"):
        localqa.remove("a.nt", store)
    moved = (tmp_path / "data").rename(tmp_path / "moved")
    write_dump(moved / "2024/a.nt", 4, 20)
    assert localqa.load(moved / "2024/a.nt", store, update=True).triples == 5
    write_dump(moved / "new.nt", 2, 30)
    assert localqa.load(moved, store, update=True).triples == 7
    assert localqa.remove(moved, store).triples == 0


def test_a_renamed_or_compressed_file_is_the_same_source(tmp_path, store):
    localqa.load(file := write_dump(tmp_path / "a.nt", 1), store)
    file = file.rename(tmp_path / "b.nt")
    assert localqa.load(file, store, add=True).sources == ()
    with pytest.raises(localqa.StoreError, match="--update"):
        localqa.load(write_dump(file, 2, 10), store, add=True)
    assert (
        localqa.load(
            write_file(tmp_path / "b.nt.gz", gzip.compress(generate_ntriples(3, 20))), store, update=True
        ).triples
        == 3
    )


def test_identical_files_are_removed_one_at_a_time(tmp_path, store):
    files = [write_dump(tmp_path / name, 2) for name in ("a.nt", "b.nt", "c.nt")]
    localqa.load(files[:2], store)
    localqa.load(files[2], store, add=True)
    assert localqa.load(write_dump(files[0], 1, 10), store, update=True).triples == 3
    assert [localqa.remove(file, store).triples for file in files[1:]] == [3, 1]


def test_two_files_can_swap_their_content(tmp_path, store):
    localqa.load(files := [write_dump(tmp_path / "a.nt", 1), write_dump(tmp_path / "b.nt", 2, 10)], store)
    localqa.load([write_dump(files[0], 2, 10), write_dump(files[1], 1)], store, update=True)
    assert localqa.remove(files[0], store).triples == 1


def test_an_archive_is_updated_and_removed_as_one_file(tmp_path, store):
    def write_archive(**members):
        with zipfile.ZipFile(tmp_path / "dumps.zip", "w") as archive:
            for name, content in members.items():
                archive.writestr(f"{name}.nt", content)
        return tmp_path / "dumps.zip"

    localqa.load(
        write_archive(same=generate_ntriples(1), edited=generate_ntriples(2, 10), deleted=generate_ntriples(4, 20)),
        store,
    )
    report = localqa.load(write_archive(same=generate_ntriples(1), edited=generate_ntriples(8, 30)), store, update=True)
    assert (report.added, report.removed, report.triples) == (8, 6, 9)
    assert localqa.remove(tmp_path / "dumps.zip", store).triples == 0


def test_a_piped_source_is_removed_by_its_name_and_never_updated(tmp_path, store, run_cli):
    assert run_cli("load", "-", "--store", store, stdin=generate_ntriples(2).decode()).returncode == 0
    assert (
        "--update needs files"
        in run_cli("load", "-", "--update", "--store", store, stdin=generate_ntriples(1).decode()).stderr
    )
    assert localqa.remove("standard input", store).removed == 2


def test_removing_an_unknown_source_changes_nothing(tmp_path, store):
    with pytest.raises(localqa.StoreError, match="No store"):
        localqa.remove("a.nt", store)
    assert not store.exists()
    localqa.load(file := write_dump(tmp_path / "a.nt", 2), store)
    for names in ([file, "b.nt"], write_dump(tmp_path / "other/a.nt", 1), "", []):
        with pytest.raises(localqa.InputError, match="source"):
            localqa.remove(names, store)
    assert len(export_triples(store)) == 2


def assert_changes_are_refused(file, store, reason):
    old_triples = export_triples(store)
    for options in ({"add": True}, {"update": True}):
        with pytest.raises(localqa.StoreError, match=f"{reason}.*--replace"):
            localqa.load(file, store, **options)
    with pytest.raises(localqa.StoreError, match=f"{reason}.*--replace"):
        localqa.remove(file, store)
    assert export_triples(store) == old_triples


def test_a_source_that_is_too_large_to_track_is_refused(tmp_path, store, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRACKED_TRIPLES", 10)
    report = localqa.load([file := write_dump(tmp_path / "a.nt", 8), write_dump(tmp_path / "b.nt", 3)], store)
    assert [source.tracked for source in report.sources] == [False, True]
    assert_changes_are_refused(write_dump(file, 9), store, "at most 10 triples")


def test_a_released_store_refuses_changes_to_its_sources_and_tracks_new_ones(tmp_path, store, shared_data):
    with tarfile.open(shared_data / "released" / "6737a1d.tar.xz") as archive:
        archive.extractall(tmp_path / "released")
    shutil.move(tmp_path / "released" / "kb", store)
    with localqa.open(store) as kb:
        old_info, old_triples = kb.info(), export_triples(store)
    assert_changes_are_refused(write_dump(tmp_path / old_info["sources"][0]["name"], 1), store, "older localqa")
    file = write_file(tmp_path / "new.nt", generate_ntriples(2) + f"{min(old_triples)} .\n".encode())
    assert localqa.load(file, store, add=True).added == 2
    report = localqa.remove(file, store)
    assert (export_triples(store), report.manifest.index) == (old_triples, old_info["index"])
    assert report.manifest.to_dict()["dropped"] == old_info["dropped"]

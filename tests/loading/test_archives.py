"""Zip and tar archives, and dumps that are given more than once."""

import bz2
import gzip
import io
import lzma
import random
import re
import tarfile
import zipfile
from compression import zstd

import pytest
from loading_helpers import StagedLoad, export_triples, generate_ntriples, write_file

import localqa
from localqa.loaders.read import archives, compression, streams

BLANK_NODES = b"<a:s> <a:p> [ <a:q> 1 ], _:b .\n"
MEMBERS = {
    "./a.nt": generate_ntriples(3),
    "data/b.ttl.gz": gzip.compress(BLANK_NODES),
    "data/README.md": b"# About",
    "meta.json": b'{"a": 1}',
    "__MACOSX/data/._b.ttl": b"\0\5",
}


def make_zip(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(output := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def make_tar(members, tar_format=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(output := io.BytesIO()), mode="w", format=tar_format) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                info.size = len(content)
            else:
                info.type, info.linkname, content = tarfile.SYMTYPE, str(content), b""
            archive.addfile(info, io.BytesIO(content))
    return output.getvalue()


PACKERS = {
    "x.zip": make_zip,
    "stored.ZIP": lambda members: make_zip(members, zipfile.ZIP_STORED),
    "x.zip.gz": lambda members: gzip.compress(make_zip(members)),
    "x.tar": make_tar,
    "gnu.tgz": lambda members: gzip.compress(make_tar(members, tarfile.GNU_FORMAT)),
    "x.tar.bz2": lambda members: bz2.compress(make_tar(members)),
    "x.tar.xz": lambda members: lzma.compress(make_tar(members)),
    "x.tar.zst": lambda members: zstd.compress(make_tar(members)),
    "no-suffix": make_zip,
    "nested.zip": lambda members: make_zip({"inner.tar.gz": gzip.compress(make_tar(members))}),
    "nested.tgz": lambda members: gzip.compress(make_tar({"inner.zip": make_zip(members)})),
}


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_gives_the_triples_of_its_extracted_files(tmp_path, name):
    expected = StagedLoad(
        write_file(tmp_path / "a.nt", generate_ntriples(3)), write_file(tmp_path / "b.ttl.gz", MEMBERS["data/b.ttl.gz"])
    ).triples
    assert len(expected) == 6
    assert StagedLoad(write_file(tmp_path / name, PACKERS[name](MEMBERS))).triples == expected


def test_an_archive_in_a_directory_is_loaded_reported_and_updated(tmp_path):
    (directory := tmp_path / "dumps").mkdir()
    archive = write_file(directory / "x.zip", make_zip(MEMBERS))
    write_file(directory / "photos.zip", make_zip({"a.png": b"\x89PNG"}))
    report = localqa.load(directory, store := tmp_path / "store")
    assert [source.name for source in report.sources] == ["x.zip/a.nt", "x.zip/data/b.ttl.gz"]
    assert sorted(file.name for file in report.skipped) == ["README.md", "meta.json", "photos.zip"]
    assert localqa.load(archive, store).sources == ()
    localqa.load(write_file(archive, make_zip({"a.nt": generate_ntriples(2, 7)})), store, update=True)
    assert export_triples(store) == StagedLoad(archive).triples
    assert len(export_triples(store)) == 2


def test_member_names_and_links_reach_no_other_file(tmp_path):
    outside = write_file(tmp_path / "outside.nt", generate_ntriples(5, 100))
    archive = write_file(
        tmp_path / "x.tar",
        make_tar({"link.nt": outside, "../up.nt": generate_ntriples(1), "/root.nt": generate_ntriples(1, 1)}),
    )
    assert len(StagedLoad(archive).triples) == 2
    assert set(tmp_path.iterdir()) == {outside, archive}


@pytest.mark.parametrize("name", ["x.zip", "stored.ZIP", "gnu.tgz", "nested.zip"])
def test_a_flipped_bit_or_truncation_never_changes_the_triples(tmp_path, name):
    content, generator = (
        PACKERS[name]({"a.nt": generate_ntriples(20), "b.nt": generate_ntriples(20, 20)}),
        random.Random(3),
    )
    expected = StagedLoad(write_file(tmp_path / name, content)).triples
    for _ in range(25):
        index, changed = generator.randrange(len(content)), bytearray(content)
        changed[index] ^= 1 << generator.randrange(8)
        for variant in (changed, content[:index]):
            try:
                assert StagedLoad(write_file(tmp_path / name, variant)).triples == expected
            except localqa.DumpError as error:
                assert str(error).startswith((name, str(tmp_path / name)))


@pytest.mark.parametrize(
    ("length", "suffix", "cause"), [(600, b"", "incomplete"), (1024, b"", "incomplete"), (1024, b"x" * 2048, "damaged")]
)
def test_a_tar_that_lacks_its_end_marker_is_refused(tmp_path, length, suffix, cause):
    with pytest.raises(localqa.DumpError, match=cause):
        StagedLoad(
            write_file(
                tmp_path / "x.tar",
                make_tar({"a.nt": generate_ntriples(2), "b.nt": generate_ntriples(2, 2)})[:length] + suffix,
            )
        )


def test_unusable_archives_name_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_MEMBERS", 4)
    content = make_zip({"a.nt": generate_ntriples(1)})
    inner = make_zip({"a.nt": generate_ntriples(1), "b.nt": generate_ntriples(2)})
    for variant, cause in (
        (make_zip({"README": b"hi"}), "holds no dump"),
        (make_zip({"b.zip": make_zip({"c.zip": content})}), "x.zip/b.zip/c.zip exceeds the limit of 2 levels"),
        (make_zip({"a.zip": inner, "b.zip": inner}), "limit of 4 archive members"),
        (re.sub(rb"(?s)(PK\x01\x02.{4})\0", b"\\1\x01", content), "a.nt is encrypted"),
        (re.sub(rb"(?s)(PK\x01\x02.{6})\x08", b"\\1\x09", content), "unsupported zip feature"),
        (make_zip({"a.nt": b"<html>"}), "x.zip/a.nt is a web page"),
    ):
        with pytest.raises(localqa.DumpError, match=cause):
            StagedLoad(write_file(tmp_path / "x.zip", variant))


def test_decompression_passes_do_not_grow_with_the_member_count(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(compression, "PIECE_BYTES", 5000)
    monkeypatch.setattr(streams, "WINDOW_BYTES", 200_000)
    monkeypatch.setattr(
        archives, "decompress", lambda *args, **kw: calls.append(1) or compression.decompress(*args, **kw)
    )
    members = {f"{99 - index}.nt": generate_ntriples(500, 500 * index) for index in range(30)}
    assert len(StagedLoad(write_file(tmp_path / "x.tgz", gzip.compress(make_tar(members)))).triples) == 15_000
    assert len(calls) == 3  # Format detection, listing and loading.


def test_copies_in_any_compression_load_once(tmp_path):
    files = [
        write_file(tmp_path / "x.ttl", BLANK_NODES),
        write_file(tmp_path / "x.ttl.gz", gzip.compress(BLANK_NODES)),
        write_file(tmp_path / "x.zip", make_zip({"x.ttl.bz2": bz2.compress(BLANK_NODES)})),
    ]
    report = localqa.load(tmp_path, store := tmp_path / "store")
    assert (report.triples, len(report.sources), len(report.sources[0].paths)) == (3, 1, 3)
    assert localqa.load(files[::-1], store).sources == ()


def test_files_that_only_start_alike_both_load(tmp_path):
    files = (
        write_file(tmp_path / "x.nt", generate_ntriples(2000)),
        write_file(tmp_path / "x.nt.gz", gzip.compress(generate_ntriples(1999) + generate_ntriples(1, 5000))),
    )
    assert len(StagedLoad(*files).triples) == 2001

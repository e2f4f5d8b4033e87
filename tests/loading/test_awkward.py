"""Each file in awkward/ gives the result in its README."""

import json

import pytest
from loading_helpers import AWKWARD, StagedLoad, export_triples

import localqa


@pytest.mark.parametrize(
    ("number", "triple_count", "rejected_lines"),
    [
        ("01", 2, [2, 3, 4]),
        ("02", 2, [2, 3, 4, 5]),
        ("03", 3, [2, 3, 4]),
        ("04", 6, [6]),
        ("05", 3, []),
        ("06-multi-s", 6, []),
        ("06-multi-m", 6, []),
        ("10", 3, [3]),
        ("11", 3, []),
        ("12", 4, [6]),
        ("13", 3, [2]),
        ("14", 10, []),
        ("15-date-p", 40, []),
        ("15-date-t", 2, []),
        ("16", 7, []),
        ("17", 5, []),
        ("18-redirects-w", 7, []),
        ("18-redirects-d", 8, []),
        ("19", 24, []),
        ("20", 8, []),
        ("21", 9, []),
        ("22", 4, []),
        ("23", 4, []),
        ("24", 15, []),
        ("26", 9, []),
        ("27", 11, []),
    ],
)
def test_counts(tmp_path, number, triple_count, rejected_lines):
    files = sorted(AWKWARD.glob(f"{number}*"))
    report = localqa.load(files, tmp_path, keep="all")
    rejects = [json.loads(line) for line in report.rejects_file.read_text().splitlines()] if rejected_lines else []
    assert (report.triples, len(export_triples(tmp_path)), report.rejected) == (
        triple_count,
        triple_count,
        len(rejected_lines),
    )
    assert [(reject["file"], reject["line"]) for reject in rejects] == [
        (files[0].name, line) for line in rejected_lines
    ]
    assert all(reject["reason"] and reject["text"] for reject in rejects)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("07-truncated.nt", "incomplete"),
        ("07-truncated.nt.gz", "incomplete"),
        ("07-truncated.nt.bz2", "incomplete"),
        ("08-damaged-second-stream.nt.bz2", "damaged"),
        ("09-error-page.nt.bz2", "a web page"),
    ],
)
def test_a_corrupt_file_is_an_error_and_leaves_the_store_unchanged(tmp_path, name, cause):
    localqa.load(AWKWARD / "16-mul-labels.nt", tmp_path)
    before = export_triples(tmp_path)
    for mode in ("add", "replace"):
        with pytest.raises(localqa.DumpError, match=f"{name} is {cause}"):
            localqa.load(AWKWARD / name, tmp_path, **{mode: True})
        assert export_triples(tmp_path) == before


@pytest.mark.parametrize(
    ("number", "text"),
    [
        ("03", r'"café \"open\""@en'),
        ("04", '"湖城"@lzh'),
        ("04", '"Tarnwick Town"@en-gb'),
        ("05", '> "Ilse Marrow"'),
        ("13", "North\u2028South\x85End"),
        ("22-iri-spelling-old", "/Mørby_(town)>"),
        ("22", "/Why_Mørby%3F>"),
    ],
)
def test_normalized_terms(number, text):
    assert any(text in triple for triple in StagedLoad(*AWKWARD.glob(f"{number}*")).triples)


def test_repairs_are_counted():
    assert StagedLoad(AWKWARD / "05-langstring-without-tag.nt").counts["repaired"] == 1


def test_entities():
    read = StagedLoad(AWKWARD / "25-entities.json")
    battle = next(
        line for line in StagedLoad(AWKWARD / "14-far-dates.nt").triples if "Q900000020" in line and "P585" in line
    )
    assert (read.counts["entities"], read.bad_lines) == (3, [4])
    assert battle in read.triples


def test_blank_nodes_belong_to_their_file_and_are_stable(tmp_path):
    first, second = sorted(AWKWARD.glob("23*"))
    localqa.load(first, tmp_path)
    localqa.load(second, tmp_path, add=True)
    assert localqa.load(first, tmp_path, add=True).added == 0
    assert export_triples(tmp_path) == StagedLoad(first, second).triples
    assert len({triple.split()[2] for triple in export_triples(tmp_path) if "P19" in triple}) == 2

"""An incremental build gives the same indexes and answers as a full one."""

import random
import shutil
from itertools import pairwise

import polars as pl
import pytest
from index_summary import summarize_index
from loading_helpers import AWKWARD, StagedLoad, export_triples, generate_ntriples, write_file

import localqa
from localqa.dumps import demo_files
from localqa.loaders import graph_edits
from localqa.loaders.index import describe, edges, encoding, name_tables, ragged, terms
from localqa.loaders.index.build import build_indexes
from localqa.loaders.index.predicates import classify_predicate
from localqa.loaders.index.removal import TripleRemoval
from localqa.loaders.text import index as text_index
from localqa.loaders.text import passages
from localqa.store import arrays

QUESTIONS = ("Where was the director of Titanic born?", "Who starred in Titanic?", "What is the capital of Canada?")
BATCH_SIZES = (
    (describe, "BATCH_NODES"),
    (edges, "BATCH_EDGES"),
    (encoding, "BATCH_TRIPLES"),
    (name_tables, "BATCH_ROWS"),
    (terms, "BATCH_TERMS"),
)


def make_frame(triples):
    rows = [triple.split(" ", 2) for triple in triples]
    return pl.LazyFrame(rows, schema=dict.fromkeys("spo", pl.String), orient="row")


def build_summary(triples, directory, *arguments):
    return build_indexes(make_frame(triples), directory, *arguments), summarize_index(directory)


def list_properties(triples):
    return {entry[1] for triple in triples if (entry := classify_predicate(triple.split(" ")[1][1:-1]))}


def set_low_thresholds(monkeypatch):
    """Make a small graph take the code paths of a large one."""
    for module, name in BATCH_SIZES:
        monkeypatch.setattr(module, name, 900)
    monkeypatch.setattr(passages, "BATCH_TEXTS", 5)
    monkeypatch.setattr(arrays, "MIN_BITMAP_VALUE_COUNT", 0)
    monkeypatch.setattr(ragged, "_BULK_SEARCH_RATIO", 2)
    monkeypatch.setattr(graph_edits, "LOOKUP_COST", 1)
    monkeypatch.setattr(text_index, "MAX_DELETED_FRACTION", 10)


@pytest.fixture(scope="module")
def triples():
    return sorted(StagedLoad(*demo_files(), *AWKWARD.glob("1[5-9]*"), *AWKWARD.glob("2[0-467]*")).triples)


@pytest.fixture(scope="module")
def expected(triples, tmp_path_factory):
    return build_summary(triples, tmp_path_factory.mktemp("full"))


@pytest.mark.parametrize(("seed", "fractions"), [(1, [0.5, 0.9]), (2, [0.99, 0.998]), (3, [0, 1])])
def test_an_index_extended_in_any_order_equals_a_full_build(triples, expected, tmp_path, monkeypatch, seed, fractions):
    if seed == 2:
        set_low_thresholds(monkeypatch)
    shuffled = random.Random(seed).sample(triples, len(triples))
    if seed == 1:  # A rank that is added after its statement.
        shuffled.sort(key=lambda triple: "DeprecatedRank" in triple)
    directory = None
    for index, (start, end) in enumerate(pairwise([int(fraction * len(triples)) for fraction in (0, *fractions, 1)])):
        added = make_frame(shuffled[start:end] + shuffled[: min(end, 5)])
        counts, directory = build_indexes(added, tmp_path / str(index), directory), tmp_path / str(index)
    assert (counts, summarize_index(directory)) == expected


@pytest.mark.parametrize(("seed", "fraction"), [(1, 0.01), (2, 0.3), (3, 0.95)])
def test_an_index_after_a_removal_equals_a_full_build(triples, expected, tmp_path, monkeypatch, seed, fraction):
    ranks = [triple for triple in triples if "DeprecatedRank" in triple]  # Removing one forces a full build.
    shuffled = [triple for triple in random.Random(seed).sample(triples, len(triples)) if triple not in ranks]
    removed_count = int(fraction * len(triples))
    removed, retained, added = shuffled[:removed_count], shuffled[removed_count:-20], shuffled[-20:] + shuffled[:5]
    build_indexes(make_frame(removed + retained), tmp_path / "old")
    expected_after_removal = build_summary(retained + added, tmp_path / "full")
    if seed == 2:
        set_low_thresholds(monkeypatch)
    unused_properties = frozenset(list_properties(removed) - list_properties(retained))
    removal = TripleRemoval(make_frame(removed).collect(), unused_properties)
    assert build_summary(added, tmp_path / "new", tmp_path / "old", removal) == expected_after_removal
    assert build_summary(removed + ranks, tmp_path / "restored", tmp_path / "new") == expected


def test_batch_sizes_do_not_change_the_index(triples, expected, tmp_path, monkeypatch):
    set_low_thresholds(monkeypatch)
    assert build_summary(triples, tmp_path) == expected


def test_loading_then_adding_gives_the_answers_of_one_load(triples, tmp_path, monkeypatch):
    set_low_thresholds(monkeypatch)
    shuffled = random.Random(5).sample(triples, len(triples))
    files = [write_file(tmp_path / f"{n}.nt", "".join(f"{triple} .\n" for triple in shuffled[n::2])) for n in (0, 1)]
    localqa.load(files[0], tmp_path / "added", keep="all")
    reports = localqa.load(files[1], tmp_path / "added", add=True), localqa.load(files, tmp_path / "both", keep="all")
    results = []
    for report in reports:
        with localqa.open(report.store) as kb:
            answers = [{answer.value for answer in kb.ask(question).answers} for question in QUESTIONS]
        results.append(
            (answers, report.triples, export_triples(report.store), summarize_index(report.generation / "index"))
        )
    assert results[0] == results[1]
    assert all(results[0][0])


def test_adding_a_dump_with_over_10000_distinct_words(tmp_path):
    label = '<http://example.org/{0}> <http://www.w3.org/2000/01/rdf-schema#label> "word{0}" .\n'
    localqa.load(write_file(tmp_path / "a.nt", label.format("first")), store := tmp_path / "kb")
    localqa.load(write_file(tmp_path / "b.nt", "".join(map(label.format, range(10_500)))), store, add=True)
    with localqa.open(store) as kb:
        assert [kb.complete(name)[0].label for name in ("wordfirst", "word10499")] == ["wordfirst", "word10499"]


def test_a_small_addition_shares_the_old_tables_and_counts_exactly(tmp_path):
    first = localqa.load(write_file(tmp_path / "a.nt", generate_ntriples(1000)), store := tmp_path / "kb")
    tables = {file.stat().st_ino for file in (first.generation / "graph").glob("*.sst") if file.stat().st_size > 5000}
    report = localqa.load(
        write_file(tmp_path / "b.nt", generate_ntriples(3, 999) + generate_ntriples(1, 1001)), store, add=True
    )
    assert (report.added, report.triples, len(export_triples(store))) == (2, 1002, 1002)
    assert tables and tables <= {file.stat().st_ino for file in (report.generation / "graph").glob("*.sst")}
    repeated = localqa.load(tmp_path / "b.nt", store, add=True)
    assert (repeated.generation, repeated.manifest) == (report.generation, report.manifest)


def test_adding_another_vocabulary_rebuilds_a_missing_index(tmp_path):
    shutil.rmtree(localqa.load(AWKWARD / "16-mul-labels.nt", tmp_path).generation / "index")
    report = localqa.load(AWKWARD / "18-redirects-dbpedia.nt", tmp_path, add=True)
    assert (report.triples, report.manifest.vocabularies) == (15, ("dbpedia", "wikidata"))

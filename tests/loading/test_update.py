"""After `--update` and `remove`, a store equals a fresh load of its remaining sources."""

import random
import signal
import subprocess
import sys

import pytest
from index_summary import summarize_index
from loading_helpers import AWKWARD, PREFIXES, StagedLoad, export_triples, generate_ntriples, parse_triples, write_file

import localqa
from localqa.dumps import demo_files
from localqa.loaders import limits
from localqa.loaders.index import removal
from localqa.loaders.text import index as text_index
from localqa.store.unit_conversions import read_stored_conversions

STAFF = """:ann a :Employee ; rdfs:label "{name}" ; :salary {salary} ; rdfs:comment "{comment}"@en ;
  :invoice [ a :Invoice ; :amount 100 ], [ a :Invoice ; :amount 250 ] .
"""
OLD_STAFF = STAFF.format(name="Ann Rook", salary=30000, comment="Her parrot is called Zanzibar.") + ":ann :desk 4 ."
NEW_STAFF = STAFF.format(name="Ann Vale", salary=90000, comment="Her parrot is called Quill.")


def write_turtle(file, turtle):
    return write_file(file, PREFIXES + turtle)


def summarize_store(report):
    manifest = report.manifest
    return {
        "graph": export_triples(report.store),
        "counts": (manifest.triples, manifest.index, manifest.rejected, manifest.subset),
        "dropped": {dropped.kind: dropped.triples for dropped in manifest.dropped},
        "sources": sorted(manifest.sources, key=lambda source: source.fingerprint),
        "rejects": sorted(report.rejects_file.read_text().splitlines()) if report.rejects_file else [],
        "unit_conversions": read_stored_conversions(report.generation),
        **summarize_index(report.generation / "index"),
    }


def assert_equals_fresh_load(report, files, **options):
    expected = localqa.load(files, report.store.with_name("fresh"), replace=True, **options)
    assert summarize_store(report) == summarize_store(expected)


@pytest.fixture(params=["incremental", "rebuilt"])
def index_strategy(request, monkeypatch):
    fraction = 1000 if request.param == "incremental" else 0
    monkeypatch.setattr(removal, "MAX_TOMBSTONE_FRACTION", fraction)
    monkeypatch.setattr(text_index, "MAX_DELETED_FRACTION", fraction)


def test_an_update_leaves_nothing_of_the_old_version(tmp_path, index_strategy):
    staff, other = (
        write_turtle(tmp_path / "staff.ttl", OLD_STAFF),
        write_file(tmp_path / "other.nt", generate_ntriples(5)),
    )
    localqa.load([staff, other], store := tmp_path / "kb")
    other_content = other.read_bytes()
    other.unlink()
    report = localqa.load(write_turtle(staff, NEW_STAFF), store, update=True)
    assert (report.added, report.removed, [source.name for source in report.removed_sources]) == (9, 10, ["staff.ttl"])
    with localqa.open(store) as kb:
        assert [answer.value for answer in kb.ask("What is the salary of Ann Vale?").answers] == ["90000"]
        assert kb.sparql("SELECT (SUM(?n) AS ?total) { ?s <http://example.org/amount> ?n }").rows[0][0].value == "350"
        assert kb.complete("Ann Rook") == ()
        assert [answer.value for answer in kb.ask("What is Ann Vale's parrot called?").answers] == ["Quill"]
    write_file(other, other_content)
    assert_equals_fresh_load(report, [staff, other])


def test_removing_a_document_and_its_extracted_facts(tmp_path, index_strategy):
    staff = write_turtle(tmp_path / "staff.ttl", OLD_STAFF)
    notes = write_file(tmp_path / "notes.md", "# Ann Rook\nAnn Rook was born in Tarnwick.\n")
    facts = write_turtle(
        tmp_path / "facts.ttl",
        """@prefix extracted: <urn:localqa:extracted:> . :ann :birthPlace :Tarnwick ; extracted:fact [
        extracted:predicate :birthPlace ; extracted:object :Tarnwick ; extracted:sentence "She was born there." ] .""",
    )
    localqa.load([staff, notes, facts], store := tmp_path / "kb")
    report = localqa.load(write_file(notes, "# Ann Rook\nAnn Rook was born in Eskdune.\n"), store, update=True)
    assert_equals_fresh_load(report, [staff, notes, facts])
    assert_equals_fresh_load(localqa.remove([notes, facts], store), [staff])
    with localqa.open(store) as kb:
        assert not {answer.label for answer in kb.ask("Where was Ann Rook born?").answers} & {"Tarnwick", "Eskdune"}


@pytest.mark.parametrize(("seed", "keep"), [(1, "all"), (2, "needed")])
def test_random_changes_equal_a_fresh_load(tmp_path, monkeypatch, seed, keep):
    """With `keep="needed"`, what is kept of one source depends on the others that were loaded with it."""
    monkeypatch.setattr(removal, "MAX_TOMBSTONE_FRACTION", 1000)
    monkeypatch.setattr(text_index, "MAX_DELETED_FRACTION", 1000)
    generator, store = random.Random(seed), tmp_path / "kb"
    awkward = StagedLoad(*AWKWARD.glob("1[5-9]*"), *AWKWARD.glob("2[0167]*")).triples
    pool = sorted(awkward) + generator.sample(sorted(StagedLoad(*demo_files()).triples), 300)

    def write_source(file):
        sample = generator.sample(pool, generator.choice([20, 200, 300]))
        extra_lines = f'_:b <http://example.org/in> "{file.name}" .\nbad line\n'
        return write_file(file, "".join(f"{triple} .\n" for triple in sample) + extra_lines)

    files = [write_source(tmp_path / f"{index}.nt") for index in range(4)]
    localqa.load(files, store, keep=keep)
    for operation in generator.sample(["update", "update", "remove", "remove"], 4):
        file = generator.choice(files)
        if operation == "remove":
            files.remove(file)
            report = localqa.remove(file, store)
        else:
            report = localqa.load(write_source(file), store, update=True)
        assert_equals_fresh_load(report, files, keep=keep)


def test_a_triple_stays_while_any_source_has_it_in_any_spelling(tmp_path, index_strategy):
    spellings = ('"+05"^^xsd:int', "5", '"005"^^xsd:integer')
    files = [write_turtle(tmp_path / f"{n}.ttl", f":a :size {size} ; :is :c{n} .") for n, size in enumerate(spellings)]
    localqa.load(files[:2], store := tmp_path / "kb")
    localqa.load(files[2], store, add=True)
    localqa.reindex(store)
    assert [localqa.remove(file, store).removed for file in files[:2]] == [1, 1]
    assert export_triples(store) == parse_triples(":a :size 5 ; :is :c2 .")
    report = localqa.remove(files[2], store)
    assert (report.removed, report.triples, export_triples(store)) == (2, 0, set())
    assert summarize_index(report.generation / "index")["nodes"] == set()
    assert_equals_fresh_load(localqa.load(files[0], store), files[:1])


@pytest.mark.parametrize("order", ["together", "large first", "small first"])
def test_a_triple_stays_if_an_untracked_source_has_it(tmp_path, monkeypatch, order):
    monkeypatch.setattr(limits, "MAX_TRACKED_TRIPLES", 10)
    size = '<urn:a> <urn:size> "{}"^^<http://www.w3.org/2001/XMLSchema#integer> .\n'
    large = write_file(tmp_path / "large.nt", generate_ntriples(20) + size.format("+7").encode())
    small = write_file(tmp_path / "small.nt", generate_ntriples(4, 18) + size.format("07").encode())
    for files in {"together": [[large, small]], "large first": [large, small], "small first": [small, large]}[order]:
        localqa.load(files, store := tmp_path / "kb", add=True)
    report = localqa.remove(small, store)
    assert (report.removed, report.triples) == (2, 21)
    assert export_triples(store) == export_triples(localqa.load(large, tmp_path / "fresh").store)
    assert len(summarize_index(report.generation / "index")["edges"]) <= 21 * 2 + 1


def test_an_update_may_outgrow_tracking(tmp_path, monkeypatch, index_strategy):
    monkeypatch.setattr(limits, "MAX_TRACKED_TRIPLES", 10)
    localqa.load(file := write_file(tmp_path / "a.nt", generate_ntriples(5)), store := tmp_path / "kb")
    assert_equals_fresh_load(localqa.load(write_file(file, generate_ntriples(20, 3)), store, update=True), [file])


def test_removing_a_deprecated_rank_restores_its_statement(tmp_path, monkeypatch):
    monkeypatch.setattr(removal, "MAX_TOMBSTONE_FRACTION", 1000)
    facts = write_turtle(tmp_path / "facts.ttl", "wd:Q1 p:P19 s:a . s:a ps:P19 wd:Q2 .")
    rank = write_turtle(tmp_path / "rank.ttl", "s:a wikibase:rank wikibase:DeprecatedRank .")
    localqa.load([facts, rank], store := tmp_path / "kb")
    assert_equals_fresh_load(localqa.remove(rank, store), [facts])


def test_removing_a_source_removes_its_unit_conversions(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRACKED_TRIPLES", 10)
    conversion = """wd:Q{0} p:P2370 s:{0} . s:{0} psv:P2370 v:{0} .
        v:{0} wikibase:quantityAmount {0} ; wikibase:quantityUnit wd:Q11573 . """
    large = write_turtle(tmp_path / "large.ttl", "".join(map(conversion.format, (901, 902, 903))))
    small = write_turtle(tmp_path / "small.ttl", conversion.format(904))
    localqa.load(large, store := tmp_path / "kb")
    assert len(read_stored_conversions(localqa.load(small, store, add=True).generation)) == 4
    conversions = read_stored_conversions(localqa.remove(small, store).generation)
    assert [conversion.factor for conversion in conversions.values()] == [901, 902, 903]


def test_an_update_keeps_the_subset(tmp_path):
    types = write_turtle(tmp_path / "types.ttl", ":a a :C . :b a :D .")
    sizes = write_turtle(tmp_path / "sizes.ttl", ":a :size 1 . :b :size 2 .")
    localqa.load([types, sizes], store := tmp_path / "kb", subset=(subset := localqa.Subset(["http://example.org/C"])))
    report = localqa.load(write_turtle(types, ":a a :D . :b a :C ."), store, update=True)
    assert export_triples(store) == parse_triples(":b a :C ; :size 2 .")
    assert_equals_fresh_load(report, [types, sizes], subset=subset)


@pytest.mark.parametrize("stage", ["Removing", "Indexing", "Finishing"])
def test_after_a_kill_the_store_is_unchanged_and_the_update_resumes(tmp_path, stage):
    localqa.load(file := write_file(tmp_path / "a.nt", generate_ntriples(300)), store := tmp_path / "kb")
    old_triples = export_triples(store)
    write_file(file, generate_ntriples(300, 10))
    callback = f"lambda p: p.stage == {stage!r} and (p.done or not p.unit) and os.kill(os.getpid(), 9)"
    script = f"import localqa, os; localqa.load({str(file)!r}, {str(store)!r}, update=True, progress={callback})"
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert export_triples(store) == old_triples
    assert_equals_fresh_load(localqa.load(file, store, update=True), [file])

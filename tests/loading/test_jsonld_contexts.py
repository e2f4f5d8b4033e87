"""JSON-LD contexts in other files."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loading_helpers import StagedLoad, export_triples, parse_triples, write_file
from test_archives import make_tar

import localqa
from localqa.loaders.read.jsonld_inlining import embed_contexts

VOCABULARY = {"@vocab": "http://example.org/"}
EXPECTED = parse_triples(':a :name "Åse" .')
URL = "https://example.org/context?v=1"


def write_json(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    return write_file(file, json.dumps(content))


def make_document(context, **properties):
    return {"@id": "http://example.org/a", "name": "Åse", "@context": context} | properties


@pytest.mark.parametrize(
    "context", ["c.jsonld", "./sub/chain%201.json", [None, "c.jsonld", {"x": "a:x"}], {"@import": "c.jsonld"}]
)
def test_a_context_beside_the_document_is_used(tmp_path, context):
    write_file(tmp_path / "c.jsonld", json.dumps({"@context": VOCABULARY}).encode("utf-8-sig"))
    write_json(tmp_path / "sub/chain 1.json", {"@context": ["../c.jsonld"]})
    assert StagedLoad(write_json(tmp_path / "a.jsonld", make_document(context))).triples == EXPECTED


def test_scoped_contexts_apply_and_an_external_base_does_not(tmp_path):
    part = {"@id": "http://example.org/part", "@context": "inner.jsonld"}
    write_json(tmp_path / "c.jsonld", {"@context": VOCABULARY | {"@base": "http://wrong.example/", "part": part}})
    write_json(tmp_path / "inner.jsonld", {"@context": {"name": "http://example.org/title"}})
    document = make_document([{"@base": "http://example.org/"}, "c.jsonld"], part={"@id": "b", "name": "B"})
    assert StagedLoad(write_json(tmp_path / "a.jsonld", document)).triples == EXPECTED | parse_triples(
        ':a :part :b . :b :title "B".'
    )


def test_a_context_key_in_a_literal_is_data(tmp_path):
    data, context = {"@context": "absent.jsonld"}, VOCABULARY | {"raw": {"@type": "@json"}}
    document = {"@context": context, "@id": "a:s", "raw": data, "text": json.dumps(data)}
    document["value"] = {"@value": data, "@type": "@json"}
    loaded = StagedLoad(write_json(tmp_path / "a.jsonld", document)).triples
    assert ["absent.jsonld" in triple for triple in loaded] == [True] * 3


@given(st.integers(1, 40), st.integers(0, 3000))
def test_inlining_does_not_depend_on_piece_boundaries(piece_size, padding):
    nodes = [{"p": "é" * padding + '"@context": "x"', "@context": "c", 'x"@context': "c"}, {"@context": ["c"]}]
    data = json.dumps(nodes, ensure_ascii=False, indent=1).encode()
    pieces = (data[start : start + piece_size**2] for start in range(0, len(data), piece_size**2))
    output = b"".join(embed_contexts(pieces, "file:///a", lambda *_: b'{"@context": {"p": "a:p"}}'))
    assert json.loads(output) == [node | {"@context": [{"p": "a:p"}]} for node in nodes]


def test_a_context_in_the_same_archive_is_used(tmp_path):
    members = {"data/a.jsonld": make_document("../c.json"), "c.json": {"@context": VOCABULARY}}
    archive = make_tar({name: json.dumps(content).encode() for name, content in members.items()})
    assert StagedLoad(write_file(tmp_path / "x.tar", archive)).triples == EXPECTED


def test_the_context_option_maps_a_url_to_a_file(tmp_path, run_cli):
    context_file = write_json(tmp_path / "other/lang=en.json", {"@context": VOCABULARY})
    document, store = write_json(tmp_path / "dump/a.jsonld", make_document(URL)), tmp_path / "store"
    with pytest.raises(localqa.DumpError, match=r"never fetched.*--context https://example.org/context\?v=1=FILE"):
        localqa.load(document, store)
    with pytest.raises(localqa.InputError, match="does not exist"):
        localqa.load(document, store, contexts={URL: tmp_path / "absent.json"})
    assert "URL=FILE" in run_cli("load", document, "--context", "x", "--store", store).stderr
    assert run_cli("load", document, "--context", f"{URL}={context_file}", "--store", store).returncode == 0
    assert export_triples(store) == EXPECTED


def test_a_file_outside_the_directory_is_read_only_if_named(tmp_path):
    outside = write_json(tmp_path / "c.jsonld", {"@context": VOCABULARY})
    (directory := tmp_path / "dump").mkdir()
    (directory / "link.json").symlink_to(outside)
    for reference in ("link.json", outside.as_uri(), str(outside), "%2E%2E/c.jsonld", "../c.jsonld"):
        document = write_json(directory / "a.jsonld", make_document(reference))
        with pytest.raises(localqa.DumpError, match="outside the dump's directory"):
            StagedLoad(document)
    assert StagedLoad(tmp_path).triples == EXPECTED
    assert localqa.load(document, tmp_path / "store", contexts={"../c.jsonld": outside}).triples == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "is missing"),
        ("{", "is not valid JSON"),
        ("{}", 'has no top-level "@context"'),
        ('{"@context": "c.json"}', "is in a cycle"),
        (json.dumps({"@context": {}, "padding": "x" * 2**23}), "takes its contexts past 16 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_context_is_named(tmp_path, content, cause):
    if content:
        write_file(tmp_path / "c.json", content)
    with pytest.raises(localqa.DumpError, match=f"a.jsonld refers to the JSON-LD context c.json, which {cause}"):
        StagedLoad(write_json(tmp_path / "a.jsonld", make_document(["c.json"] * 3)))


def test_a_changed_context_is_a_changed_source(tmp_path):
    write_json(tmp_path / "c.jsonld", {"@context": {"@vocab": "http://old.example/"}})
    localqa.load(document := write_json(tmp_path / "a.jsonld", make_document("c.jsonld")), store := tmp_path / "store")
    write_json(tmp_path / "c.jsonld", {"@context": VOCABULARY})
    localqa.load(document, store, update=True)
    assert export_triples(store) == EXPECTED

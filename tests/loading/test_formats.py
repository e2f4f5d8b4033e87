"""Every syntax and compression, intact and corrupt."""

import bz2
import gzip
import json
import lzma
import random
import re
import socket

import pyoxigraph as ox
import pytest
import rdflib
from loading_helpers import PREFIXES, StagedLoad, export_triples, generate_ntriples, parse_triples, write_file

import localqa
from localqa.loaders import limits
from localqa.loaders.read import bzip2, compression

GRAPH = r':a :name "Åse \"the\"\nfirst"@nb, "plain" ; :size 3 ; :knows :b . :b a :Person .'
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": compression.zstd.compress}
XML_TEMPLATE = '<?xml version="1.0"%s?>%s<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://example.org/">%s</r:RDF>'


def make_description(text):
    return f'<r:Description r:about="http://example.org/a"><name>{text}</name></r:Description>'


def serialize_graph(suffix):
    syntax = ox.RdfFormat.from_extension(suffix)
    graph = ox.NamedNode("http://example.org/g") if syntax.supports_datasets else None
    quads = [ox.Quad(*quad.triple, graph) for quad in ox.parse(PREFIXES + GRAPH, ox.RdfFormat.TURTLE)]
    return ox.serialize(quads, format=syntax, prefixes={"e": "http://example.org/"})


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 2000)
    monkeypatch.setattr(compression, "PIECE_BYTES", 700)


@pytest.mark.parametrize("suffix", ["nt", "nq", "ttl", "trig", "rdf", "jsonld"])
def test_each_syntax_under_any_name_with_a_byte_order_mark_and_crlf(tmp_path, suffix):
    text = serialize_graph(suffix)
    windows = b"\xef\xbb\xbf\r\n" + text.replace(b"\n", b"\n" if suffix == "rdf" else b"\r\n")
    for name, content in ((f"a.{suffix}", text), (f"B.{suffix.upper()}", windows), ("no-suffix", text)):
        read = StagedLoad(write_file(tmp_path / name, content))
        assert (read.triples, read.rejects) == (parse_triples(GRAPH), [])


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_streams_are_all_read_and_corruption_is_detected(tmp_path, suffix):
    first, second = (COMPRESSORS[suffix](generate_ntriples(50, start)) for start in (0, 50))
    assert len(StagedLoad(write_file(tmp_path / "misnamed.nt", first + second + b"\0" * 8)).triples) == 100
    for missing_bytes in (1, 5, len(second) // 2, len(second) - 2):
        with pytest.raises(localqa.DumpError, match="incomplete"):
            StagedLoad(write_file(tmp_path / f"cut.nt.{suffix}", first + second[:-missing_bytes]))
    with pytest.raises(localqa.DumpError, match="damaged"):
        StagedLoad(write_file(tmp_path / f"bad.nt.{suffix}", first + b"garbage" + second + first))


def test_bzip2_blocks_match_the_standard_library_and_can_be_resumed():
    data = random.Random(1).randbytes(450_000) + generate_ntriples(3000)
    compressed = bz2.compress(data, 1) + bz2.compress(b"") + bz2.compress(b"tail")

    def decompress_blocks(start):
        rest = [b"", compressed[start // 8 :]]
        return list(bzip2.decompress(lambda _: rest.pop(), start, 2))

    assert b"".join(block for block, _ in decompress_blocks(0)) == data + b"tail"
    assert len(decompress_blocks(0)) > 6
    assert decompress_blocks(decompress_blocks(0)[3][1]) == decompress_blocks(0)[3:]


def test_a_flipped_bit_never_changes_what_bzip2_gives(tmp_path):
    compressed, generator = bz2.compress(generate_ntriples(20)) * 2, random.Random(2)
    for _ in range(40):
        changed = bytearray(compressed)
        changed[generator.randrange(4, len(compressed))] ^= 1 << generator.randrange(8)
        try:
            assert len(StagedLoad(write_file(tmp_path / "a.nt.bz2", changed)).triples) == 20
        except localqa.DumpError as error:
            assert re.search("damaged|incomplete", str(error))


@pytest.mark.parametrize("suffix", ["nt", "ttl", "trig", "rdf", "jsonld"])
def test_a_truncated_document_is_incomplete(tmp_path, suffix):
    with pytest.raises(localqa.DumpError, match="is incomplete"):
        StagedLoad(write_file(tmp_path / f"a.{suffix}", serialize_graph(suffix)[:-14]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"name,age\nAda,36\n", "not RDF"),
        (b"Dear reader, hello", "not RDF"),
        (b"PK\x03\x04", "archive"),
        (b"7z\xbc\xaf", "7z or RAR"),
        (b"\x89PNG\0\0", "binary"),
        ("<a> <b> <c> .".encode("utf-16"), "UTF-16"),
        (b'{"name": 1}', "neither JSON-LD"),
        (b"<?xml version='1.0'?><a/>", "not RDF/XML"),
        (b"<html>gone</html>", "web page"),
        (gzip.compress(gzip.compress(b"x")), "twice"),
        (generate_ntriples(400) + b"<oops\n" * 700, "700 of 1,100 lines are bad. The first is line 401"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_rdf_is_named(tmp_path, content, cause):
    with pytest.raises(localqa.DumpError, match=cause):
        StagedLoad(write_file(tmp_path / "a.nt", content))


def test_only_the_invalid_turtle_triple_is_rejected(tmp_path):
    text = r'''@prefix : <http://example.org/> .
:a :p "one" ;
   :q "bad\q escape" ;
   :r "two", "three"@en_US,
      "four" ;
   :s "never closed ;
   :t undeclared:x ; :u """long.
;string""" .
:b :p <http://example.org/a b>, 1.5 .
'''
    read = StagedLoad(write_file(tmp_path / "a.ttl", text))
    assert read.triples == parse_triples(':a :p "one"; :r "two", "four"; :u "long.\\n;string" . :b :p 1.5 .')
    assert read.bad_lines == [3, 4, 6, 7, 9]


@pytest.mark.parametrize("header", [b"# lines\n", b"@prefix : <a:> .\n"])
@pytest.mark.parametrize("bad", [b"stray words", b'<a:s> <a:p> "cut', b"<a:s> <a:p> <a:o>", b"<a:s> <a:p", b"\xff\xfe"])
def test_only_the_invalid_line_of_a_ttl_file_is_rejected(tmp_path, header, bad):
    read = StagedLoad(
        write_file(tmp_path / "a.ttl", header + generate_ntriples(2) + bad + b"\n" + generate_ntriples(2, 2))
    )
    assert (len(read.triples), read.bad_lines) == (4, [4])


@pytest.mark.parametrize("graph", ["%s", "GRAPH :g {\n%s}\n"])
def test_turtle_chunks_keep_prefixes_long_strings_and_blank_nodes(tmp_path, small_chunks, graph):
    body = "".join(f':n{n} :says """one .\ntwo .\n""" ; # so.\n :has [ :size {n} ], _:shared .\n' for n in range(120))
    text = f"@prefix : <http://example.org/> .\n{graph % body}PREFIX : <http://example.org/2/>\n{graph % body}"
    read = StagedLoad(write_file(tmp_path / "a.ttl", text))
    assert (len(read.triples), read.rejects) == (960, [])
    assert sum(triple.startswith("<http://example.org/2/") for triple in read.triples) == 360
    assert len({triple.split()[2] for triple in read.triples if "/has>" in triple}) == 241
    assert StagedLoad(tmp_path / "a.ttl", jobs=1).triples == read.triples


def test_turtle_that_starts_with_plain_lines_loses_nothing(tmp_path, small_chunks):
    read = StagedLoad(
        write_file(
            tmp_path / "a.ttl",
            generate_ntriples(200) + b"<a:s> <a:p> 1 ;\n <a:q> 2 .\n<a:s> a <a:C> .\n" + generate_ntriples(90, 200),
        )
    )
    assert (len(read.triples), read.rejects) == (293, [])


def test_line_numbers_hold_across_chunks(tmp_path, small_chunks):
    read = StagedLoad(
        write_file(
            tmp_path / "a.nt.gz",
            gzip.compress(generate_ntriples(100) + b"x^bad\n\n" + generate_ntriples(100, 100) + b"\xff\n"),
        )
    )
    assert (len(read.triples), read.bad_lines) == (200, [101, 203])


def test_xml_may_declare_its_encoding_and_use_small_entities(tmp_path):
    text = XML_TEMPLATE % (' encoding="ISO-8859-1"', '<!DOCTYPE r [<!ENTITY e "caf">]>', make_description("&e;é"))
    assert StagedLoad(write_file(tmp_path / "a.owl", text.encode("latin-1"))).triples == parse_triples(
        ':a :name "café" .'
    )


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
@pytest.mark.parametrize("byte_order_mark", ["\ufeff", ""])
def test_xml_that_declares_utf16(tmp_path, small_chunks, encoding, byte_order_mark):
    name = "é😀" * 400
    text = byte_order_mark + XML_TEMPLATE % (' encoding="UTF-16"', "\r\n", make_description(name))
    assert StagedLoad(write_file(tmp_path / "a.rdf", text.encode(encoding))).triples == parse_triples(
        f':a :name "{name}" .'
    )


def test_jsonld_after_a_comment_is_not_read_as_turtle(tmp_path):
    with pytest.raises(localqa.DumpError, match="not valid JSON-LD at line 1"):
        StagedLoad(write_file(tmp_path / "a.jsonld", '// exported\n{"@id": "a:s", "a:p": 1}'))


def test_unlabelled_nodes_of_a_document_are_stable(tmp_path):
    file = write_file(tmp_path / "a.jsonld", json.dumps({"@id": "a:s", "a:p": [{"a:q": "_:" + "a" * 32}, {"a:q": 2}]}))
    assert StagedLoad(file).triples == StagedLoad(file).triples
    assert len(StagedLoad(file).triples) == 4
    assert any(triple.endswith(f'"_:{"a" * 32}"') for triple in StagedLoad(file).triples)


def test_nothing_is_fetched(tmp_path):
    secret = write_file(tmp_path / "secret.txt", "secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/x"
        for name, content in (
            ("a.jsonld", json.dumps({"@context": url, "@id": "a:s", "name": "x"})),
            ("b.jsonld", json.dumps({"@context": {"@version": 1.1, "@import": url}, "@id": "a:s", "name": "x"})),
            ("c.rdf", XML_TEMPLATE % ("", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{url}">]>', make_description("&e;"))),
            (
                "d.rdf",
                XML_TEMPLATE % ("", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]>', make_description("&e;")),
            ),
        ):
            with pytest.raises(localqa.DumpError, match="never fetched"):
                StagedLoad(write_file(tmp_path / name, content))
        assert StagedLoad(
            write_file(tmp_path / "e.rdf", XML_TEMPLATE % ("", f'<!DOCTYPE r SYSTEM "{url}">', make_description("x")))
        ).triples
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_limits(tmp_path, monkeypatch):
    nested_entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(localqa.DumpError, match="XML entity of over"):
        StagedLoad(
            write_file(
                tmp_path / "a.rdf",
                XML_TEMPLATE % ("", f'<!DOCTYPE r [<!ENTITY e0 "ha">{nested_entities}]>', make_description("&e9;")),
            )
        )
    with pytest.raises(localqa.DumpError, match=f"more than {limits.MAX_NESTING} deep"):
        StagedLoad(write_file(tmp_path / "a.jsonld", '{"a:p":' * 100_000 + "1" + "}" * 100_000))
    with pytest.raises(localqa.DumpError, match=f"more than {limits.MAX_NESTING} deep"):
        StagedLoad(write_file(tmp_path / "a.rdf", XML_TEMPLATE % ("", "", "<T><p>" * 50_000 + "</p></T>" * 50_000)))
    deep = '{"id":"Q2","x":' + "[" * 2_000_000 + "]" * 2_000_000 + "}"
    assert StagedLoad(write_file(tmp_path / "a.json", f'{{"id":"Q1"}}\n{deep}\n')).bad_lines == [2]
    nested = "<a:s> <a:p> " + "<<( <a:s> <a:p> " * 50_000 + "<a:o>" + " )>>" * 50_000 + " .\n"
    for name in ("a.nt", "a.ttl"):
        assert StagedLoad(write_file(tmp_path / name, generate_ntriples(2) + nested.encode())).bad_lines == [3]
    assert (
        len(
            StagedLoad(
                write_file(tmp_path / "a.ttl", "<a:s> <a:p> " + "[ <a:p> " * 5000 + "1" + "]" * 5000 + ".")
            ).triples
        )
        == 5001
    )
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", limits.MEGABYTE)
    with pytest.raises(localqa.DumpError, match="over 1 MB, which is the limit, at line 3"):
        StagedLoad(write_file(tmp_path / "a.nt", generate_ntriples(2) + b"<" * 3 * limits.MEGABYTE))


def test_an_rdflib_graph(tmp_path):
    graph = rdflib.Graph().parse(data=PREFIXES + GRAPH)
    graph.add((rdflib.URIRef("http://example.org/a b"), rdflib.RDFS.label, rdflib.Literal("bad")))
    report = localqa.load(graph, tmp_path)
    assert (export_triples(tmp_path), report.rejected) == (parse_triples(GRAPH), 1)
    assert localqa.load(graph, tmp_path, add=True).sources == ()


def test_a_directory_gives_its_dumps_and_lists_skipped_files(tmp_path):
    (directory := tmp_path / "dumps [1]" / "inner").mkdir(parents=True)
    for name, content in (
        ("a.nt", generate_ntriples(1)),
        ("B.TTL", generate_ntriples(1, 1)),
        ("README.md", "hi"),
        ("meta.json", '{"a":1}'),
    ):
        write_file(directory / name, content)
    report = localqa.load(directory.parent, directory / "store [*]")
    assert (report.triples, [file.name for file in report.skipped]) == (2, ["README.md", "meta.json"])
    assert localqa.load(directory.parent, directory / "store [*]").sources == ()


def test_a_dump_is_dated_by_its_header_or_name(tmp_path):
    dated = write_file(tmp_path / "a.nt", b"# started 2016-10-02T00:00:00Z\n" + generate_ntriples(1))
    named = write_file(tmp_path / "wikidata-20240115-all.nt", generate_ntriples(2))
    assert [dump.date.isoformat() for dump in StagedLoad(dated, named).dumps] == ["2016-10-02", "2024-01-15"]


def test_every_official_excerpt_loads(shared_data, tmp_path):
    files = [file for file in (shared_data / "formats").rglob("*.*") if file.is_file() and file.suffix != ".md"]
    report = localqa.load(files, tmp_path)
    assert (len(report.sources), report.rejected) == (len(files), 0)
    assert [source.name for source in report.sources if not source.read] == ["disambiguations_en.ttl.bz2"]

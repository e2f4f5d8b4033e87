"""Differential tests of the line parser, Turtle chunking and the entity reader against Oxigraph's strict parser."""

import json
import re
from datetime import date

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loading_helpers import AWKWARD, StagedLoad, write_file

import localqa
from localqa.loaders.read import entities, turtle
from localqa.loaders.read.entity_model import Value
from localqa.loaders.read.entity_values import format_datetime
from localqa.loaders.read.lines import decode_escapes, read_lines
from localqa.loaders.read.turtle_statements import find_last_statement_end
from localqa.loaders.select.terms import JULIAN

SPECIAL_FRAGMENTS = [
    *'<>"\\ #%@^.:/?[]{}|-_\t\r\0\x7féx9',
    "\ufffc",
    "\ue000",
    "\ufffe",
    "\U0001f600",
    "\u2028",
    "%2F",
    "//",
    ":80",
]
SPECIAL_FRAGMENTS += [
    r"\u00E9",
    r"\uD83C",
    r"\U0001F600",
    r"\U00110000",
    r"\u0022",
    r"\u0000",
    r"\n",
    r"\q",
    r"\'",
    "-x-a",
    "-GB",
]
SEEDS = [
    "<http://a.org/s> <http://a.org/p#q> <urn:x:y> .",
    '_:b1 <http://a.org/p> "some text"@en-latn .',
    '<http://a.org/s> <http://a.org/p> "5"^^<http://www.w3.org/2001/XMLSchema#string> .',
    '<http://a.org/s?x=1> <http://a.org/p> "a b" <http://a.org/g> .',
    "<mailto:a@b> <http://a.org/p> _:c _:g .",
]


@st.composite
def generate_mutations(draw, seeds):
    text = draw(st.sampled_from(seeds))
    for _ in range(draw(st.integers(0, 2))):
        index = draw(st.integers(0, len(text)))
        text = text[:index] + draw(st.sampled_from(["", *SPECIAL_FRAGMENTS])) + text[index + draw(st.integers(0, 1)) :]
    return text


def parse_strictly(text, syntax):
    try:
        return [str(quad.triple) for quad in ox.parse(text, syntax)]
    except SyntaxError:
        return None


@settings(max_examples=100)
@given(st.lists(generate_mutations(SEEDS), min_size=20, max_size=40), st.booleans())
def test_lines_are_validated_and_canonicalized_as_by_oxigraph(lines, quads):
    parsed = [parse_strictly(line, ox.RdfFormat.N_QUADS if quads else ox.RdfFormat.N_TRIPLES) for line in lines]
    batch = read_lines("\n".join(lines).encode(), quads=quads)
    assert [reject.line for reject in batch.rejects] == [
        number for number, triples in enumerate(parsed, 1) if triples is None
    ]
    actual = sorted(" ".join(row) for row in decode_escapes(batch.triples).iter_rows())
    assert actual == sorted(triple for triples in parsed for triple in triples or ())


STATEMENTS = [
    ':a :p "x.", 1.5, .5, 2 ;\n :q :b.c .\n',
    ":a :p '''one .\n\"two\" .\n''' .\n",
    '# note """ .\n',
    ':a :p """a ""\\""" .\n""" . # end\n',
    ":a :p <http://a.org/#x> ; # so .\n :q :e\\.\n.\n",
    ":b :p 3.\n",
    "PREFIX : <http://b.org/>\n",
    ':g { :a :p "}" }\n',
    ":a :p true ;; .\n",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(STATEMENTS), max_size=8), st.integers(0, 200), st.integers(0, 8))
def test_turtle_split_anywhere_with_an_invalid_statement_gives_the_valid_triples(statements, size, invalid_index):
    context = turtle.ParserState(None, {"": "http://a.org/"})
    expected = parse_strictly("PREFIX : <http://a.org/>\n" + "".join(statements), ox.RdfFormat.TRIG)
    data = "".join([*statements[:invalid_index], ':a :p "bad\\q" .\n', *statements[invalid_index:]]).encode()
    boundary = find_last_statement_end(data[:size])
    first = turtle.convert_turtle(data[:boundary], 1, context)
    second = turtle.convert_turtle(data[boundary:], 1, first.context)
    assert parse_strictly(first.ntriples + second.ntriples, ox.RdfFormat.N_QUADS) == expected
    assert len(first.rejects + second.rejects) == 1


def make_entity(text, datatype="string"):
    snak = {"snaktype": "value", "datatype": datatype, "datavalue": {"value": text}}
    return {"id": "Q1", "labels": {"en": {"value": text}}, "claims": {"P1": [{"mainsnak": snak, "id": text}]}}


@given(
    st.lists(st.sampled_from([*SPECIAL_FRAGMENTS, "\n", "> <a:p> <a:o> .\n"])).map("".join),
    st.sampled_from(["string", "url"]),
)
def test_text_in_an_entity_stays_text(text, datatype):
    written = entities.convert_entities(
        json.dumps(make_entity(text, datatype)).encode(), 1, False, False
    ).ntriples.splitlines()
    plain = entities.convert_entities(
        json.dumps(make_entity("x", datatype)).encode(), 1, False, False
    ).ntriples.splitlines()
    assert len(written) == len(plain)
    label = next(line for line in written if b"#label>" in line)
    assert next(ox.parse(label, ox.RdfFormat.N_TRIPLES)).object.value == text


@settings(max_examples=300)
@given(generate_mutations([line.rstrip(",") for line in (AWKWARD / "25-entities.json").read_text().splitlines()[1:3]]))
def test_a_mutated_entity_is_read_or_rejected(line):
    converted = entities.convert_entities(line.encode(), 1, False, True)
    assert converted.entity_count + len(converted.rejects) == 1
    assert bool(converted.ntriples) == bool(converted.entity_count)


@given(st.dates(date(1700, 3, 1), date(1800, 2, 27)))
def test_julian_days_of_the_eighteenth_century_are_eleven_behind(day):
    written = format_datetime(Value(time=f"+{day}T00:00:00Z", precision=11, calendarmodel=JULIAN))
    assert (date.fromisoformat(written[:10]) - day).days == 11


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "wrap", [lambda entity: entity, lambda entity: [entity], lambda entity: {"entities": {"Q1": entity}}]
)
def test_each_layout_of_an_entity_file(tmp_path, wrap, indent):
    text = json.dumps(wrap(make_entity("x")), indent=indent)
    assert StagedLoad(write_file(tmp_path / "a.json", text)).counts["entities"] == 1
    with pytest.raises(localqa.DumpError, match="incomplete"):
        StagedLoad(write_file(tmp_path / "a.json", text[:-9]))


@pytest.mark.parametrize("ending", [",\n", "\n", ""])
def test_a_json_dump_without_its_last_bracket_is_incomplete(tmp_path, ending):
    with pytest.raises(localqa.DumpError, match="incomplete"):
        StagedLoad(write_file(tmp_path / "a.json", "[\n" + json.dumps(make_entity("x")) + ending))


@pytest.mark.parametrize("item", ["Q42", "Q182397"])
def test_json_gives_the_triples_of_the_official_turtle(shared_data, item):
    def read_item_triples(suffix):
        triples = StagedLoad(shared_data / f"formats/wikidata/entitydata-{item}.{suffix}", keep="needed").triples
        item_triples = (triple for triple in triples if re.match(rf"(?i)<[^>]*(/{item}\b|/value/|wikipedia)", triple))
        return {re.sub(r"<[^<>]*(/value/\w{32}|genid/|:blank:)[^<>]*>", "_", triple) for triple in item_triples}

    assert len(read_item_triples("json")) > 300
    assert read_item_triples("json") == read_item_triples("ttl")

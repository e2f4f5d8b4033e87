import json
import shutil

import pytest
from loading_helpers import PREFIXES, export_triples, write_file

import localqa
from localqa.store.leases import pin_current_generation
from localqa.store.schema import WD
from localqa.store.unit_conversions import UNIT_CONVERSIONS, read_unit_conversions

METRE, KILOMETRE, KELVIN = "Q11573", "Q828224", "Q11579"
PROP = "http://www.wikidata.org/prop/"


def make_quantity(amount, unit):
    return f'[ wikibase:quantityAmount "{amount}"^^xsd:decimal ; wikibase:quantityUnit wd:{unit} ]'


def make_normalized_statement(name, amount, unit, si_amount, si_unit=METRE, role="statement"):
    return f"""wd:Q1 p:P2043 s:{name} . s:{name} <{PROP}{role}/value/P2043> {make_quantity(amount, unit)} ;
        <{PROP}{role}/value-normalized/P2043> {make_quantity(si_amount, si_unit)} .\n"""


def make_conversion_statement(name, unit, amount, si_unit=METRE, rank="Normal"):
    return f"""wd:{unit} p:P2370 s:{name} .
        s:{name} wikibase:rank wikibase:{rank}Rank ; psv:P2370 {make_quantity(amount, si_unit)} .\n"""


def read_conversions(store):
    conversions = read_unit_conversions(pin_current_generation(store) / "index")
    return {unit.removeprefix(WD): (factor, si.removeprefix(WD)) for unit, (factor, si) in conversions.items()}


def load_turtle(directory, turtle, name="dump.ttl", **options):
    localqa.load(write_file(directory / name, PREFIXES + turtle), directory / "store", **options)
    return directory / "store"


DUMP = "".join(
    [
        make_normalized_statement("rounded", "+5", "Q901", "+1.5"),
        make_normalized_statement("precise", "-7", "Q901", "-2.1336"),
        make_normalized_statement("zero", "0", "Q901", "0"),
        make_normalized_statement("qualifier", "2", "Q902", "+11944400000000000000000000", role="qualifier"),
        make_normalized_statement("in-table", "2", KILOMETRE, "2000"),
        make_normalized_statement("new-dimension", "3", "Q903", "300000", "Q904"),
        make_normalized_statement("temperature", "80", "Q905", "373.15", KELVIN),
        make_normalized_statement("repeated", "1", "Q906", "10", role="qualifier"),
        make_normalized_statement("repeated", "2", "Q906", "20", role="qualifier"),
        make_normalized_statement("not-a-number", "many", "Q907", "20"),
        make_normalized_statement("overridden", "1", "Q910", "1.2345"),
        make_conversion_statement("stated", "Q910", "+1.25"),
        make_conversion_statement("deprecated", "Q910", "9", rank="Deprecated"),
        make_conversion_statement("normal", "Q911", "3"),
        make_conversion_statement("preferred", "Q911", "4", rank="Preferred"),
        make_conversion_statement("first", "Q912", "365"),
        make_conversion_statement("second", "Q912", "366"),
        make_conversion_statement("negative", "Q913", "-1"),
    ]
)
EXPECTED = {
    "Q901": (0.3048, METRE),
    "Q902": (5.9722e24, METRE),
    "Q903": (1e5, "Q904"),
    "Q904": (1.0, "Q904"),
    "Q910": (1.25, METRE),
    "Q911": (4.0, METRE),
}


@pytest.mark.parametrize("keep", ["needed", "all"])
def test_only_unambiguous_factors_of_units_missing_from_the_table_are_stored(tmp_path, keep):
    store = load_turtle(tmp_path, DUMP, keep=keep)
    assert read_conversions(store) == EXPECTED
    assert any("value-normalized" in triple for triple in export_triples(store)) == (keep == "all")


def test_conversions_survive_add_and_reindex_and_keep_the_most_precise_factor(tmp_path):
    store = load_turtle(tmp_path, DUMP)
    added = make_normalized_statement("a", "10", "Q901", "3") + make_normalized_statement("b", "2", "Q920", "5")
    load_turtle(tmp_path, added, "added.ttl", add=True)
    assert read_conversions(store) == EXPECTED | {"Q920": (2.5, METRE)}
    shutil.rmtree(pin_current_generation(store) / "index")
    localqa.reindex(store)
    assert read_conversions(store) == EXPECTED | {"Q920": (2.5, METRE)}


def test_store_without_the_file_has_no_conversions_until_reindex_reads_its_statements(tmp_path):
    store = load_turtle(tmp_path, make_conversion_statement("stated", "Q910", "1.25"))
    (pin_current_generation(store) / UNIT_CONVERSIONS).unlink()
    assert read_conversions(store) == {}
    localqa.reindex(store)
    assert read_conversions(store) == {"Q910": (1.25, METRE)}


def test_json_dump_gives_the_factor_of_a_unit_outside_the_subset(tmp_path):
    def make_entity(entity_id, property_id, datatype, value_type, value):
        snak = {"snaktype": "value", "property": property_id, "datatype": datatype}
        snak["datavalue"] = {"type": value_type, "value": value}
        claim = {"id": f"{entity_id}$1", "type": "statement", "rank": "normal", "mainsnak": snak}
        return json.dumps({"type": "item", "id": entity_id, "claims": {property_id: [claim]}}) + "\n"

    unit = make_entity("Q910", "P2370", "quantity", "quantity", {"amount": "+201.168", "unit": WD + METRE})
    member = make_entity("Q1", "P31", "wikibase-item", "wikibase-entityid", {"entity-type": "item", "id": "Q5"})
    localqa.load(write_file(tmp_path / "dump.json", unit + member), tmp_path / "store", subset=localqa.Subset(["Q5"]))
    assert not any("Q910" in triple for triple in export_triples(tmp_path / "store"))
    assert read_conversions(tmp_path / "store") == {"Q910": (201.168, METRE)}


@pytest.mark.parametrize("content", ["{", '{"format": 1, "units": {"urn:a": ["x"]}}'])
def test_damaged_file_raises_a_store_error(tmp_path, content):
    (tmp_path / UNIT_CONVERSIONS).write_text(content)
    with pytest.raises(localqa.StoreError, match=f"damaged: {UNIT_CONVERSIONS}"):
        read_unit_conversions(tmp_path / "index")

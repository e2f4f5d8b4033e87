"""Nodes that hold an amount and its unit, as in schema.org, QUDT, GS1 and OM. They are found from their shape."""

import re

import polars as pl
from msgspec.structs import replace

from localqa.loaders.index.columns import extract_text, format_iris, is_literal
from localqa.loaders.index.conventions.draft import ProfileDraft, is_domain_predicate, is_fact_predicate
from localqa.loaders.index.conventions.triple_table import OBJECT, P, S
from localqa.loaders.index.conventions.vocabulary import CONVENTIONS
from localqa.store.profile import Derivation, PathStep, get_unit_fact_predicate
from localqa.store.schema import RDF
from localqa.store.spelling import get_name_from_iri
from localqa.store.vocabulary import load_units

AMOUNT_PATTERN, UNIT_PATTERN = (
    rf"(?i)[/#:]({'|'.join(CONVENTIONS['value_nodes'][part])})>$" for part in ("amount", "unit")
)
_UNIT_KEY = pl.when(is_literal(OBJECT)).then(extract_text(OBJECT)).otherwise(OBJECT.str.strip_chars("<>"))


def add_value_nodes(draft: ProfileDraft) -> None:
    table = draft.table
    amounts, units = (_find_by_local_name(draft, pattern) for pattern in (AMOUNT_PATTERN, UNIT_PATTERN))
    if not (amounts and units) or (nodes := _find_value_nodes(draft, amounts, units)).is_empty():
        return
    referring = table.find_predicates(OBJECT.is_in(nodes.implode()))
    for iri in sorted(filter(is_domain_predicate, {*referring, *draft.derivations})):
        paths = draft.get_derivation(iri).paths
        if len(paths) == 1 == len(paths[0]):
            pairs = table.evaluate_path(paths[0])
            targets = pairs.filter(~is_literal(OBJECT))["o"]
            if len(targets) and targets.is_in(nodes.implode()).all():
                used_units = tuple(name for name in units if table.read_pairs(name)["s"].is_in(targets.implode()).any())
                _add_quantity(draft, iri, pairs, amounts, used_units)


def _find_by_local_name(draft: ProfileDraft, pattern: str) -> tuple[str, ...]:
    return tuple(
        sorted(filter(is_fact_predicate, (iri for iri in draft.table.predicates if re.search(pattern, iri + ">"))))
    )


def _find_value_nodes(draft: ProfileDraft, amounts: tuple[str, ...], units: tuple[str, ...]) -> pl.Series:
    """A node with any other fact, such as a payment with its date, is an entity."""
    nodes = draft.table.read_pairs(*amounts).filter(is_literal(OBJECT))["s"]
    is_other_fact = S.is_in(nodes.implode()) & ~P.is_in(format_iris(*amounts, *units, RDF + "type"))
    entities = draft.table.triples.filter(is_other_fact).select(S).collect()["s"]
    return nodes.filter(~nodes.is_in(entities.implode()))


def _add_quantity(
    draft: ProfileDraft, iri: str, pairs: pl.DataFrame, amounts: tuple[str, ...], units: tuple[str, ...]
) -> None:
    """Derive `iri` as the amounts of its value nodes. `pairs` are its stored facts."""
    if not units:
        return
    entry_step, facts = draft.get_derivation(iri).paths[0][0], _read_facts(draft, pairs, amounts, units)
    counts = facts.group_by("unit").len().sort("len", "unit", descending=True)
    draft.extend_derivation(iri, (entry_step, PathStep(amounts)), mediator_predicates=amounts)
    draft.derivations[iri] = replace(draft.derivations[iri], unit_predicates=units, units=tuple(counts["unit"]))
    for index, key in enumerate(counts["unit"]):
        draft.annotations[get_unit_fact_predicate(iri, index)].append(facts.filter(unit=key).select(S, OBJECT))
        if key:
            draft.units[key] = _resolve_unit(key)
    noun = "currency" if any("currency" in name.lower() for name in units) else "unit"
    draft.add_relation(Derivation(((entry_step, PathStep(units)),), names=("{} " + noun,), base=iri))
    draft.mark_mediators(pairs.filter(~is_literal(OBJECT))["o"])
    draft.conventions.add("amounts with units")


def _read_facts(
    draft: ProfileDraft, pairs: pl.DataFrame, amounts: tuple[str, ...], units: tuple[str, ...]
) -> pl.DataFrame:
    """Return s, the amount o, and `unit`: the value of the first of `units` that the node has, or an empty string."""
    facts = pairs.select(S, node=OBJECT).join(draft.table.read_pairs(*amounts), left_on="node", right_on="s")
    for predicate in units:
        keys = draft.table.read_pairs(predicate).select(S.alias("node"), _UNIT_KEY.alias(predicate))
        facts = facts.join(keys, on="node", how="left")
    plain_facts = pairs.filter(is_literal(OBJECT)).with_columns(unit=pl.lit(""))
    return pl.concat([facts.select(S, OBJECT, unit=pl.coalesce(*units, pl.lit(""))), plain_facts])


def _resolve_unit(key: str) -> str:
    """Return the name in the unit table of a code, symbol, name or IRI; else the text to display for it."""
    is_iri, units = "://" in key, load_units()
    text = re.split("[/#]", key)[-1] if is_iri else key.strip()
    by_code = CONVENTIONS["qudt_units" if "//qudt.org/" in key else "unit_codes"].get(text)
    by_symbol = next((unit.names[0] for unit in units.values() if unit.symbol == text), None)
    name = get_name_from_iri(key) if is_iri else text
    # Case tells short symbols apart: "mW" is not "MW".
    folded = name.lower() if len(name) > 3 or name.lower() in CONVENTIONS["value_nodes"]["caseless_symbols"] else name
    return str(by_code or by_symbol or (folded if folded in units else name))

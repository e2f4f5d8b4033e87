"""Generate unanswerable questions that resemble the answerable ones."""

import json
import re
from dataclasses import replace

from pyoxigraph import Literal

from localqa.training.synthetic.chains import pick_first_hop
from localqa.training.synthetic.english import FRAMES
from localqa.training.synthetic.grammar import Hop, NumericAttribute
from localqa.training.synthetic.phrases import EntitySet
from localqa.training.synthetic.quantities import filter_by_value, make_threshold, pick_group_with_values
from localqa.training.synthetic.sampler import Draft, require
from localqa.training.synthetic.sets import filter_by_fact, pick_member_value
from localqa.training.synthetic.walker import Walker

_WORKS = ("film", "book", "game", "show", "album")
_LOCAL_NAME = re.compile(r"[A-Z]?[a-z]{4,}")
_VAGUE_WORDS = ("place", "date", "number", "year", "total", "city", "name")


def _ask_for_missing(walker: Walker, source: EntitySet) -> Draft:
    """Ask for a fact that `source` lacks. Locations are excluded: too many relations can state them."""
    relations: list[Hop | NumericAttribute] = [hop for hop in walker.hops if hop.kind != "location"]
    relation = walker.sampler.pick(
        item for item in [*relations, *walker.attributes] if item.source == source.entity_type
    )
    require(
        walker.get_applicable_hops(source) and len(walker.sampler.get_pool(source.entity_type, relation.route)) > 20
    )
    require(walker.sampler.draw_bool(0.3) or not relation.route.inverse)
    require(not _has_similar_property(walker, source, relation))
    draft = walker.ask(source, relation)
    require(not draft.answerable)
    return draft


def _has_similar_property(walker: Walker, source: EntitySet, relation: Hop | NumericAttribute) -> bool:
    """Return whether a raw infobox property with a similar name may hold the fact."""
    words = _LOCAL_NAME.findall(" ".join([relation.route.path, *relation.roles]))
    stems = [word.lower()[:5] for word in words if word.lower() not in _VAGUE_WORDS]
    if not relation.route.inverse and isinstance(relation, Hop) and relation.name.startswith("place of"):
        stems = [f"{stem}.?place" for stem in stems]
    test = f"FILTER(REGEX(STR(?p), {json.dumps('|'.join(stems) or '^$')}, 'i'))"
    return not walker.sampler.grammar.is_wikidata and walker.sampler.has_match(
        f"{source.patterns} {source.term} ?p ?o {test}"
    )


def generate_missing_fact(walker: Walker) -> Draft:
    return _ask_for_missing(
        walker,
        walker.pick_start(walker.sampler.pick(other_hop for other_hop in walker.hops if other_hop.source.class_name)),
    )


def generate_missing_second_hop(walker: Walker) -> Draft:
    entities, _ = pick_first_hop(walker)
    require(not entities.plural)
    return _ask_for_missing(walker, entities)


def generate_unknown_name(walker: Walker) -> Draft:
    """Generate a valid question whose subject is replaced by a name that is not in the graph."""
    sampler = walker.sampler
    relation = sampler.pick(walker.relations)
    require(relation.source.class_name and (relation.source.name in _WORKS or sampler.draw_bool(0.5)))
    entity = sampler.pick_source(relation)
    name = _generate_name(walker, walker.namer.get_label(entity), relation)
    require(not walker.namer.has_name(name))
    draft = walker.ask(walker.make_named_entity(entity, relation.source, name), relation)
    lookup = f"WHERE {{ ?named rdfs:label {Literal(name, language='en')} . "
    return replace(
        draft, sparql=draft.sparql.replace(f"<{entity}>", "?named").replace("WHERE { ", lookup), answerable=False
    )


def _generate_name(walker: Walker, label: str, relation: Hop | NumericAttribute) -> str:
    sampler = walker.sampler
    if relation.source.name in _WORKS:
        require(not re.search(r"\d|:| I+$", label))
        require(not any(walker.namer.has_name(sequel.format(label)) for sequel in FRAMES["sequel"]))
        return sampler.fill_frame("sequel", label)
    other = walker.namer.get_label(sampler.pick(sampler.get_pool(relation.source))).split()[-1]
    require(other.isalpha() and len(other) > 4)
    invented = other[:4].title() + sampler.fill_frame("name_ending")
    if relation.source.name == "person":
        return f"{label.split()[0]} {other if sampler.draw_bool(0.6) else invented}"
    return " ".join([invented, *label.partition(",")[0].split()[1:]])


def generate_impossible_threshold(walker: Walker) -> Draft:
    sampler = walker.sampler
    group, values = pick_group_with_values(walker)
    above = sampler.draw_bool(0.6)
    extreme = max(high for _, high in values.ranges.values()) if above else min(values.ranges.values())[0]
    step = sampler.rng.randint(2, 30) if values.attribute.is_date else extreme * sampler.rng.uniform(0.3, 0.8)
    near = extreme + step if above else extreme - step
    filtered_group = filter_by_value(walker, group, values, *make_threshold(sampler, values, near, above))
    require(not filtered_group.entities.members and not (values.attribute.is_date and near > 2030))
    return filtered_group.to_draft(sampler)


def generate_empty_conjunction(walker: Walker) -> Draft:
    sampler, group = walker.sampler, walker.pick_group(2)
    hop = sampler.pick(hop for hop in walker.get_applicable_hops(group.entities) if hop.kind != "location")
    unrelated = walker.make_named_entity(sampler.pick_source(hop), hop.source, "anything")
    restricted = filter_by_fact(walker, group, hop, pick_member_value(walker, unrelated, hop))
    require(not restricted.entities.members)
    return restricted.to_draft(sampler)

"""Generate questions that order, compare and aggregate numbers and dates."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from localqa.training.synthetic.chains import ask_next_hop, pick_first_hop
from localqa.training.synthetic.english import ENGLISH, FRAMES, Verb
from localqa.training.synthetic.grammar import NumericAttribute
from localqa.training.synthetic.phrases import Clause, Description, EntitySet, make_identification_question
from localqa.training.synthetic.sampler import Draft, GraphSampler, require
from localqa.training.synthetic.sets import pick_modified_group
from localqa.training.synthetic.walker import Walker

_TRAILING_THAN = re.compile(r" than$")


@dataclass(frozen=True)
class AttributeValues:
    """The values of an attribute over a set of entities: years, or numbers in SI units."""

    attribute: NumericAttribute
    variable: str
    patterns: str
    ranges: dict[str, tuple[float, float]]  # each entity's minimum and maximum value

    def rank_entities(self, highest: bool, count: int) -> list[str]:
        """Return the top `count` entities. Reject the sample if ties or multiple values could change their order."""
        order = sorted(self.ranges, key=lambda entity: (self.ranges[entity][highest], entity), reverse=highest)
        require(len(order) > count)
        for previous, following in pairwise(order[: count + 1]):
            high, low = (previous, following) if highest else (following, previous)
            require(self.ranges[high][0] > self.ranges[low][1])
        return order[:count]


def select_attribute_values(sampler: GraphSampler, entities: EntitySet, attribute: NumericAttribute) -> AttributeValues:
    value = sampler.make_variable()
    patterns = _make_value_patterns(sampler, entities.term, attribute, value)
    rows = sampler.select_rows(
        f"SELECT {value} {entities.term * bool(entities.patterns)} WHERE {{ {entities.patterns} {patterns} }}"
    )
    ranges: dict[str, tuple[float, float]] = {}
    for number, *owner in rows:
        member = owner[0] if owner else entities.members[0]
        low, high = ranges.get(member, (float(number), float(number)))
        ranges[member] = (min(low, float(number)), max(high, float(number)))
    require(ranges)
    return AttributeValues(attribute, value, patterns, ranges)


def _make_value_patterns(sampler: GraphSampler, owner: str, attribute: NumericAttribute, value: str) -> str:
    path, raw = attribute.route.path, f"{value}raw"
    if attribute.is_date:
        paths = "|".join(
            alternative.path
            for alternative in (attribute.route, *attribute.alternatives)
            if not alternative.path.startswith("dbp:")
        )
        number = f'xsd:integer(REPLACE(STR({raw}), "^(-?[0-9]+).*", "$1"))'
        return f"{owner} {paths} {raw} . BIND({number} AS {value}) FILTER(BOUND({value}))"
    patterns, number = f"{owner} {path} {raw} .", f"xsd:double(STR({raw}))"
    if sampler.grammar.is_wikidata and (sizes := ENGLISH["unit_items"].get(attribute.quantity)):
        name, node, unit = path.removeprefix("wdt:"), f"{value}node", f"{value}unit"
        patterns += f" {owner} p:{name}/psv:{name} {node} ."
        patterns += f" {node} wikibase:quantityAmount {raw} ; wikibase:quantityUnit {unit} ."
        number += " * " + "".join(f"IF({unit} = wd:{item}, {size}, " for item, size in sizes.items())
        number += "?unknown" + ")" * len(sizes)
    return f"{patterns} BIND({number} AS {value}) FILTER(BOUND({value}))"


def pick_group_with_values(walker: Walker, dates: bool | None = None) -> tuple[Description, AttributeValues]:
    sampler = walker.sampler
    attribute = sampler.pick(attribute for attribute in walker.attributes if dates in (None, attribute.is_date))
    group = pick_modified_group(walker) if sampler.draw_bool(0.15) else walker.pick_group(3, attribute.source)
    require(attribute in walker.get_applicable_attributes(group.entities))
    values = select_attribute_values(sampler, group.entities, attribute)
    require(len(values.ranges) >= max(2, len(group.entities.members) / 3))
    return group, values


def _pick_class_with_values(walker: Walker) -> tuple[Description, AttributeValues]:
    attribute = walker.sampler.pick(walker.attributes)
    group = walker.describe_class(attribute.source)
    return group, select_attribute_values(walker.sampler, group.entities, attribute)


def _select_top_entities(
    sampler: GraphSampler, group: Description, values: AttributeValues, offset: int = 0, limit: int = 1
) -> EntitySet:
    """Select a slice of the ranking, such as "the second longest river in X" or "the three oldest ..."."""
    highest = sampler.draw_bool(0.5 if values.attribute.is_date else 0.75)
    members = values.rank_entities(highest, offset + limit)[offset:]
    word, term = sampler.pick(values.attribute.superlatives[highest]), group.entities.term
    require(not (offset and word.startswith("~") and "the " not in word) and not (offset and word == "last"))
    key = f"DESC(MAX({values.variable}))" if highest else f"MIN({values.variable})"
    window = f"GROUP BY {term} ORDER BY {key} LIMIT {limit}" + f" OFFSET {offset}" * bool(offset)
    patterns = f"{{ SELECT {term} WHERE {{ {group.entities.patterns} {values.patterns} }} {window} }}"
    text = _verbalize_ranking(sampler, group, values.attribute, word, offset, limit)
    return EntitySet(group.entities.entity_type, term, patterns, tuple(members), text, plural=limit > 1)


def _verbalize_ranking(
    sampler: GraphSampler, group: Description, attribute: NumericAttribute, word: str, offset: int, limit: int
) -> str:
    ordinal = f"{FRAMES['ordinals'][offset]} " if offset else ""
    number = (
        sampler.fill_frame("top", sampler.pick((str(limit), FRAMES["numbers"][limit - 1]))) + " " if limit > 1 else ""
    )
    if word.startswith("~"):
        return f"{group.to_definite_phrase(sampler, limit > 1, number)} {word[1:].replace('the ', f'the {ordinal}')}"
    phrase = group.to_definite_phrase(
        sampler, limit > 1, f"{number}{ordinal}{'' if offset and word == 'first' else word + ' '}"
    )
    if not attribute.is_date and sampler.draw_bool(0.15):
        return f"{phrase} by {sampler.pick(attribute.roles)}"
    return phrase if group.clauses or group.creator else sampler.fill_frame("whole_class", phrase)


def _ask_for(sampler: GraphSampler, entities: EntitySet) -> Draft:
    return Draft(
        make_identification_question(sampler, entities.text, entities.entity_type.name == "person", entities.plural),
        entities.to_select_query(),
    )


def generate_superlative(walker: Walker, dates: bool | None = None) -> Draft:
    return _ask_for(walker.sampler, _select_top_entities(walker.sampler, *pick_group_with_values(walker, dates)))


def generate_class_superlative(walker: Walker) -> Draft:
    sampler = walker.sampler
    offset, limit = sampler.pick(((0, 1), (0, 1), (0, 1), (1, 1), (0, 3)))
    entities = _select_top_entities(sampler, *_pick_class_with_values(walker), offset, limit)
    return ask_next_hop(walker, entities) if limit == 1 and sampler.draw_bool(0.3) else _ask_for(sampler, entities)


def generate_trailing_superlative(walker: Walker) -> Draft:
    """Generate a question such as "Of all rivers, which is the longest?"."""
    sampler = walker.sampler
    group, values = _pick_class_with_values(walker) if sampler.draw_bool(0.5) else pick_group_with_values(walker)
    ranked = _select_top_entities(sampler, Description(group.entities, ""), values)
    require(ranked.text.startswith("the ") and len(ranked.text.split()) <= 3 and " by " not in ranked.text)
    wh = "who" if group.entities.entity_type.name == "person" else "which"
    word = ranked.text.removeprefix("the ").strip()
    return Draft(
        sampler.fill_frame(
            "of_all", group.to_bare_phrase(sampler), word, wh=wh, noun=group.to_bare_phrase(sampler, False)
        ),
        ranked.to_select_query(),
    )


def generate_class_comparative(walker: Walker) -> Draft:
    sampler = walker.sampler
    group, values = _pick_class_with_values(walker)
    top_ranges = sorted(values.ranges.values(), reverse=True)[:100]
    filtered_group = filter_by_value(
        walker, group, values, *make_threshold(sampler, values, sampler.pick(top_ranges)[0], above=True)
    )
    if sampler.draw_bool(0.3):
        return Draft(
            f"how many {filtered_group.to_predicate_phrase(sampler, True)}", filtered_group.entities.to_count_query()
        )
    return filtered_group.to_draft(sampler)


def generate_hop_after_superlative(walker: Walker) -> Draft:
    return ask_next_hop(walker, _select_top_entities(walker.sampler, *pick_group_with_values(walker)))


def generate_ordinal(walker: Walker) -> Draft:
    sampler = walker.sampler
    offset, limit = sampler.pick(((1, 1), (1, 1), (2, 1), (3, 1), (0, 2), (0, 3), (0, 3), (0, 5)))
    return _ask_for(sampler, _select_top_entities(sampler, *pick_group_with_values(walker), offset, limit))


def make_threshold(sampler: GraphSampler, values: AttributeValues, near: float, above: bool) -> tuple[Clause, str]:
    """Return a round threshold close to `near`, as a clause and a filter. No entity's range may contain it."""
    attribute = values.attribute
    limit, phrase = (near, str(int(near))) if attribute.is_date else _round_amount(sampler, attribute, near)
    require(not any(low <= limit <= high for low, high in values.ranges.values()) and limit > 0)
    if attribute.is_date:
        clause = Clause(f"{'after' if above else 'before'} {phrase}", attribute.verbs)
    elif (adjectives := [verb for verb in attribute.comparatives[above] if verb.phrase.startswith("is ")]) and (
        attribute.quantity != "count" and sampler.draw_bool(0.5)
    ):
        clause = Clause(phrase, tuple(adjectives))
    else:
        clause = Clause(sampler.fill_frame("above" if above else "below", phrase), attribute.verbs)
    return clause, f"FILTER({values.variable} {'>' if above else '<'} {limit:.10g})"


def _round_amount(sampler: GraphSampler, attribute: NumericAttribute, near: float) -> tuple[float, str]:
    unit, size = sampler.pick(ENGLISH["units"][attribute.quantity].items())
    amount = float(f"{near / size:.{2 if attribute.quantity == 'stature' else sampler.pick((1, 2))}g}")
    require(amount >= 1 and (amount.is_integer() or attribute.quantity != "count"))
    forms = [f"{amount:.12g}", f"{amount:,.12g}"] + [f"{amount / 1e6:g} million"] * 4 * (1e6 <= amount < 1e9)
    return amount * size, f"{sampler.pick(forms)} {unit}".strip()


def filter_by_value(
    walker: Walker, group: Description, values: AttributeValues, clause: Clause, test: str
) -> Description:
    entities = walker.filter_entities(group.entities, f"{values.patterns} {test}")
    return replace(group, entities=entities, clauses=(*group.clauses, clause))


def generate_comparative(walker: Walker, dates: bool = False) -> Draft:
    sampler = walker.sampler
    group, values = pick_group_with_values(walker, dates)
    near = sampler.pick(sorted(values.ranges.values()))[0] + sampler.rng.randint(-3, 3) * dates
    if dates and sampler.draw_bool(0.4):
        clause, test = _pick_period(sampler, values, int(near))
    else:
        clause, test = make_threshold(sampler, values, near, sampler.draw_bool(0.65))
    filtered_group = filter_by_value(walker, group, values, clause, test)
    require(0 < len(filtered_group.entities.members) < len(values.ranges))
    if sampler.draw_bool(0.15):
        return Draft(
            f"how many {filtered_group.to_predicate_phrase(sampler, True)}", filtered_group.entities.to_count_query()
        )
    return filtered_group.to_draft(sampler)


def _pick_period(sampler: GraphSampler, values: AttributeValues, year: int) -> tuple[Clause, str]:
    decade, later = year - year % 10, year + sampler.rng.randint(3, 20)
    periods = [(f"in {year}", year, year)] * 2
    periods += [(f"in the {decade}s", decade, decade + 9), (f"between {year} and {later}", year, later)]
    phrase, start, end = sampler.pick(periods)
    require(
        year > 1000 and all((start <= low <= end) == (start <= high <= end) for low, high in values.ranges.values())
    )
    return Clause(phrase, values.attribute.verbs), f"FILTER({values.variable} >= {start} && {values.variable} <= {end})"


def generate_entity_comparative(walker: Walker) -> Draft:
    sampler = walker.sampler
    group, values = pick_group_with_values(walker)
    entity, above = sampler.pick_popular(sampler.sort_by_popularity(values.ranges)), sampler.draw_bool(0.6)
    low, high = values.ranges[entity]
    require(low == high and sum(range_min <= low <= range_max for range_min, range_max in values.ranges.values()) == 1)
    other = walker.make_named_entity(entity, group.entities.entity_type)
    operand = select_attribute_values(sampler, other, values.attribute)
    test = f"{{ {operand.patterns} }} FILTER({values.variable} {'>' if above else '<'} {operand.variable})"
    filtered_group = filter_by_value(
        walker, group, values, Clause(other.text, values.attribute.comparatives[above]), test
    )
    require(filtered_group.entities.members)
    return filtered_group.to_draft(sampler)


def _pick_pair_with_values(walker: Walker) -> tuple[EntitySet, EntitySet, EntitySet, AttributeValues]:
    """Return two named entities, the pair as one set, and their values."""
    sampler = walker.sampler
    attribute = sampler.pick(walker.attributes)
    first, second = walker.pick_start(attribute), walker.pick_start(attribute)
    pair = EntitySet(
        attribute.source, "?x", f"VALUES ?x {{ {first.term} {second.term} }}", first.members + second.members
    )
    return first, second, pair, select_attribute_values(sampler, pair, attribute)


def generate_choice(walker: Walker) -> Draft:
    sampler = walker.sampler
    first, second, pair, values = _pick_pair_with_values(walker)
    highest = sampler.draw_bool(0.6)
    values.rank_entities(highest, 1)
    phrase = _TRAILING_THAN.sub("", sampler.pick(values.attribute.comparatives[highest]).phrase)
    verb = Verb(re.sub(" after$", " later", re.sub(" before$", " first", phrase))).to_statement("")
    wh = (
        "who"
        if pair.entity_type.name == "person"
        else sampler.pick(("which", "which one", f"which {pair.entity_type.nouns[0]}"))
    )
    order = f"ORDER BY {'DESC' if highest else 'ASC'}({values.variable}) LIMIT 1"
    query = f"SELECT ?x WHERE {{ {pair.patterns} {values.patterns} }} {order}"
    return Draft(sampler.fill_frame("choice", first.text, second.text, wh=wh, verb=verb), query)


def generate_comparison_check(walker: Walker, truth: bool) -> Draft:
    sampler = walker.sampler
    first, second, _, values = _pick_pair_with_values(walker)
    above = (values.rank_entities(True, 1)[0] in first.members) == truth
    first_values, second_values = (
        select_attribute_values(sampler, first, values.attribute),
        select_attribute_values(sampler, second, values.attribute),
    )
    question = sampler.pick(values.attribute.comparatives[above]).to_question(first.text, second.text)
    test = f"FILTER({first_values.variable} {'>' if above else '<'} {second_values.variable})"
    return Draft(question, f"ASK {{ {{ {first_values.patterns} }} {{ {second_values.patterns} }} {test} }}")


def generate_value_check(walker: Walker, truth: bool) -> Draft:
    sampler = walker.sampler
    attribute = sampler.pick(walker.attributes)
    source = walker.pick_start(attribute)
    values = select_attribute_values(sampler, source, attribute)
    actual = values.ranges[source.members[0]][0]
    if attribute.is_date and sampler.draw_bool(0.4):
        clause, test = _pick_period(sampler, values, int(actual) + (0 if truth else sampler.rng.randint(-15, 15)))
    else:
        near = actual + sampler.rng.randint(-25, 25) if attribute.is_date else actual * sampler.rng.uniform(0.6, 1.4)
        clause, test = make_threshold(sampler, values, near, sampler.draw_bool(0.6))
    query = f"ASK {{ {values.patterns} {test} }}"
    require(sampler.run_ask_query(query) == truth)
    return Draft(
        sampler.pick(verb for verb in clause.subject_verbs if verb.is_finite).to_question(source.text, clause.other),
        query,
    )


def generate_stored_count(walker: Walker) -> Draft:
    """Generate a "how many" question whose answer is a stored number, not a count."""
    sampler = walker.sampler
    source = pick_first_hop(walker)[0] if sampler.draw_bool(0.3) else walker.pick_start(sampler.pick(walker.attributes))
    attribute = sampler.pick(
        attribute for attribute in walker.get_applicable_attributes(source) if attribute.quantity == "count"
    )
    require(not source.plural)
    question_patterns = [
        question_pattern for question_pattern in attribute.question_patterns if question_pattern.startswith("how m")
    ]
    return walker.ask_with_pattern(source, question_patterns, (attribute.route, *attribute.alternatives))


def generate_aggregate(walker: Walker) -> Draft:
    """Aggregate only entities with one value each in the same unit, so that stored numbers need no conversion."""
    sampler = walker.sampler
    group, values = pick_group_with_values(walker, dates=False)
    entities, attribute = group.entities, values.attribute
    function = "AVG" if attribute.quantity in ("height", "stature") else sampler.pick(("SUM", "AVG"))
    value_pattern = attribute.route.make_pattern(entities.term, "?n")
    stored = f"SELECT DISTINCT {entities.term} ?n WHERE {{ {entities.patterns} {value_pattern} }}"
    rows = sampler.select_rows(stored)
    require(
        len(rows) == len(values.ranges) and all(float(number) and entity in values.ranges for entity, number in rows)
    )
    require(len({f"{values.ranges[member][0] / float(number):.4g}" for member, number in rows}) == 1)
    question = sampler.fill_frame(
        function.lower(), f"the {group.to_bare_phrase(sampler)}", role=sampler.pick(attribute.roles)
    )
    return Draft(question, f"SELECT ({function}(?n) AS ?total) WHERE {{ {stored} }}")

"""Generate questions that combine, count or test entity sets."""

from collections.abc import Callable
from dataclasses import replace

from localqa.training.synthetic.chains import ask_next_hop, pick_first_hop
from localqa.training.synthetic.english import to_plural
from localqa.training.synthetic.grammar import Hop
from localqa.training.synthetic.phrases import Clause, Description, EntitySet, verbalize_role
from localqa.training.synthetic.sampler import MAX_ANSWER_COUNT, Draft, require
from localqa.training.synthetic.walker import Walker, make_clause

_ORIGINS = ("citizenship", "country of origin", "country")
_WORKS = ("film", "film", "book", "game", "show", "car")
_KINDS = ("occupation", "genre")


def pick_member_value(walker: Walker, entities: EntitySet, hop: Hop) -> str:
    """Pick a value that a member of `entities` reaches by `hop`, biased towards popular ones."""
    sampler = walker.sampler
    member = sampler.pick(entity for entity in entities.members if entity in sampler.get_degrees(hop.route))
    values = sampler.select_values("?x", hop.route.make_pattern(f"<{member}>", "?x"))
    return sampler.pick_popular(
        sampler.sort_by_popularity(
            entity for entity in values if "://" in entity and sampler.matches_type(entity, hop.target)
        )
    )


def filter_by_fact(walker: Walker, group: Description, hop: Hop, value: str, negated: bool = False) -> Description:
    """Keep the members that reach `value` by `hop`, or those that don't if `negated`."""
    entities = group.entities
    require(f"<{value}>" not in entities.patterns)
    test = hop.route.make_pattern(entities.term, f"<{value}>")
    filtered_entities = walker.filter_entities(entities, f"FILTER {'NOT ' * negated}EXISTS {{ {test} }}")
    alternative_matches = {
        member
        for alternative in hop.alternatives
        for member in walker.sampler.select_values("?x", alternative.make_pattern("?x", f"<{value}>"), 2000)
    }
    require(
        alternative_matches.isdisjoint(
            filtered_entities.members if negated else set(entities.members) - set(filtered_entities.members)
        )
    )
    clause = Clause(walker.namer.pick_name(value, hop.target), hop.source_verbs, hop.target_verbs, negated=negated)
    return replace(group, entities=filtered_entities, clauses=(*group.clauses, clause))


def _pick_restricted_group(walker: Walker, negated: bool = False) -> Description:
    group = walker.pick_group()
    hop = walker.sampler.pick(
        hop for hop in walker.get_applicable_hops(group.entities) if hop.source_verbs or hop.target_verbs
    )
    restricted = filter_by_fact(walker, group, hop, pick_member_value(walker, group.entities, hop), negated)
    require(0 < len(restricted.entities.members) < len(group.entities.members))
    return restricted


def generate_conjunction(walker: Walker) -> Draft:
    restricted = _pick_restricted_group(walker)
    if len(restricted.entities.members) == 1 and walker.sampler.draw_bool(0.12):
        return ask_next_hop(walker, restricted.to_entity_set(walker.sampler))
    return restricted.to_draft(walker.sampler)


def generate_negation(walker: Walker) -> Draft:
    return _pick_restricted_group(walker, negated=True).to_draft(walker.sampler)


def _pick_two_sources(walker: Walker) -> tuple[Description, Hop, EntitySet, EntitySet]:
    """Pick two entities whose targets by one hop overlap, and describe the targets of the first."""
    sampler = walker.sampler
    hop = sampler.pick(hop for hop in walker.hops if hop.target.class_name)
    first = walker.pick_start(hop, 2)
    group = walker.describe(first, hop)
    peers = sampler.select_values("?x", hop.route.make_pattern("?x", f"<{sampler.pick(group.entities.members)}>"))
    matching_peers = (
        peer for peer in peers if peer not in first.members and "://" in peer and sampler.matches_type(peer, hop.source)
    )
    return (
        group,
        hop,
        first,
        walker.make_named_entity(sampler.pick_popular(sampler.sort_by_popularity(matching_peers)), hop.source),
    )


def generate_intersection(walker: Walker) -> Draft:
    group, hop, first, second = _pick_two_sources(walker)
    entities = walker.filter_entities(
        group.entities, f"FILTER EXISTS {{ {hop.route.make_pattern(second.term, group.entities.term)} }}"
    )
    require(entities.members)
    pair = replace(first, text=walker.sampler.fill_frame("both", first.text, second.text), plural=True)
    return Description(entities, group.noun, (make_clause(hop, pair),)).to_draft(walker.sampler)


def generate_union(walker: Walker) -> Draft:
    group, hop, first, second = _pick_two_sources(walker)
    if walker.sampler.draw_bool(0.5):
        second = walker.pick_start(hop)
    require(first.term != second.term)
    variable, text = walker.sampler.make_variable(), walker.sampler.fill_frame("either", first.text, second.text)
    patterns = f"VALUES {variable} {{ {first.term} {second.term} }}"
    union_group = walker.describe(EntitySet(hop.source, variable, patterns, first.members + second.members, text), hop)
    require(len(union_group.entities.members) > len(group.entities.members))
    return union_group.to_draft(walker.sampler)


def pick_modified_group(walker: Walker) -> Description:
    """Pick a group restricted by a modifier or a narrower noun: "Danish films", "horror films", "composers"."""
    sampler, group = walker.sampler, walker.pick_group(2)
    hop = sampler.pick(
        other_hop
        for other_hop in walker.get_applicable_hops(group.entities)
        if other_hop.name in _ORIGINS + _KINDS and not other_hop.route.inverse
    )
    value = pick_member_value(walker, group.entities, hop)
    entities = filter_by_fact(walker, group, hop, value).entities
    require(entities.members and (entities.members != group.entities.members or sampler.draw_bool(0.3)))
    return replace(group, entities=entities, noun=_build_modified_noun(walker, group.noun, hop, value))


def _build_modified_noun(walker: Walker, noun: str, hop: Hop, value: str) -> str:
    if hop.name in _ORIGINS:
        return f"{walker.namer.pick_demonym(value)} {noun}"
    if hop.name == "occupation":
        return walker.namer.get_occupation_label(value)
    label = walker.namer.get_label(value).lower()
    return " ".join([*(word for word in label.split() if word not in (*hop.source.words, "music", "video")), noun])


def generate_class_constraint(walker: Walker) -> Draft:
    return pick_modified_group(walker).to_draft(walker.sampler)


def generate_nationality_and_kind(walker: Walker) -> Draft:
    """Generate a question without an entity name, such as "Danish composers"."""
    sampler = walker.sampler
    origin = sampler.pick(hop for hop in walker.hops if hop.name in _ORIGINS and hop.route.inverse)
    country = sampler.pick_source(origin)
    group = walker.describe(walker.make_named_entity(country, origin.source), origin)
    if kinds := [
        hop for hop in walker.get_applicable_hops(group.entities) if hop.name in _KINDS and not hop.route.inverse
    ]:
        value = pick_member_value(walker, group.entities, kinds[0])
        noun = _build_modified_noun(walker, group.noun, kinds[0], value)
        group = replace(filter_by_fact(walker, group, kinds[0], value), noun=noun)
    question = sampler.fill_frame("list", f"{walker.namer.pick_demonym(country)} {to_plural(group.noun)}")
    return Draft(question, group.entities.to_select_query())


def generate_in_region(walker: Walker) -> Draft:
    sampler = walker.sampler
    hop = sampler.pick(hop for hop in walker.hops if hop.source.name == "city" and hop.target.class_name)
    return walker.describe(walker.pick_region(hop), hop).to_draft(sampler)


def generate_count(walker: Walker) -> Draft:
    sampler = walker.sampler
    complex_groups: list[Callable[[Walker], Description]] = [
        _pick_restricted_group,
        pick_modified_group,
        _describe_second_hop,
    ]
    group = walker.pick_group() if sampler.draw_bool(0.5) else sampler.pick(complex_groups)(walker)
    require(0 < len(group.entities.members) <= 5 * MAX_ANSWER_COUNT)
    question = f"how many {group.to_predicate_phrase(sampler, True)}" if sampler.draw_bool(0.75) else None
    return Draft(
        question or sampler.fill_frame("count", group.to_bare_phrase(sampler)), group.entities.to_count_query()
    )


def generate_role_count(walker: Walker) -> Draft:
    sampler = walker.sampler
    hop = sampler.pick(
        other_hop
        for other_hop in sampler.grammar.hops
        if other_hop.roles and other_hop.target.name not in ("city", "place", "country")
    )
    source = walker.pick_start(hop, 2)
    question = sampler.fill_frame("count_role", source.text, roles=to_plural(sampler.pick(hop.roles)))
    return Draft(question, walker.follow(source, hop.route, hop.alternatives, hop.target).to_count_query())


def _describe_second_hop(walker: Walker) -> Description:
    entities, _ = pick_first_hop(walker)
    return walker.describe(entities, walker.sampler.pick(walker.get_applicable_hops(entities)))


def _pick_class(walker: Walker) -> Description:
    entity_types = walker.sampler.grammar.entity_types
    return walker.describe_class(
        entity_types["person"] if walker.sampler.draw_bool(0.15) else walker.sampler.pick(entity_types.values())
    )


def generate_class_count(walker: Walker) -> Draft:
    """Generate a question such as "How many rivers are there?" or "How many films have a composer?"."""
    sampler, group = walker.sampler, _pick_class(walker)
    if sampler.draw_bool(0.4):
        return Draft(sampler.fill_frame("count", group.to_bare_phrase(sampler)), group.entities.to_count_query())
    hop = sampler.pick(
        hop
        for hop in walker.get_applicable_hops(group.entities)
        if hop.roles and not hop.route.inverse and not hop.alternatives
    )
    having = walker.filter_entities(group.entities, hop.route.make_pattern("?x", "?any"))
    return Draft(f"how many {group.to_bare_phrase(sampler)} have a {sampler.pick(hop.roles)}", having.to_count_query())


def generate_top_by_count(walker: Walker) -> Draft:
    sampler = walker.sampler
    group = _pick_class(walker) if sampler.draw_bool(0.3) else walker.pick_group()
    hop = sampler.pick(
        hop for hop in walker.get_applicable_hops(group.entities) if hop.is_multivalued or hop.name == "award"
    )
    reached = walker.follow(group.entities, hop.route, (), hop.target)
    if hop.roles and sampler.draw_bool(0.6):
        predicate = f"has the most {to_plural(sampler.pick(hop.roles))}"
    else:
        reached = walker.filter_by_type(reached, hop.target)
        verb = sampler.pick(verb for verb in hop.source_verbs if verb.allows_object_gap)
        predicate = verb.to_statement(f"the most {to_plural(sampler.pick(hop.target.nouns))}")
    query = _build_top_by_count_query(walker, group.entities.term, reached.term, reached.patterns)
    return Draft(f"which {group.to_bare_phrase(sampler, plural=False)} {predicate}", query)


def generate_top_value_by_count(walker: Walker) -> Draft:
    """Generate a question such as "Who directed the most films starring X?"."""
    sampler, group = (
        walker.sampler,
        walker.pick_group(6, walker.sampler.grammar.entity_types[walker.sampler.pick(_WORKS)]),
    )
    hop = sampler.pick(
        hop for hop in walker.get_applicable_hops(group.entities) if not hop.route.inverse and hop.target_verbs
    )
    require(hop.route.path not in group.entities.patterns)
    reached = walker.follow(group.entities, hop.route, (), hop.target)
    wh = "who" if hop.target.name == "person" else f"which {sampler.pick(hop.target.nouns)}"
    predicate = sampler.pick(
        verb for verb in hop.target_verbs if verb.allows_object_gap and not verb.phrase.startswith("is ")
    )
    query = _build_top_by_count_query(walker, reached.term, group.entities.term, reached.patterns)
    return Draft(f"{wh} {predicate.to_statement(f'the most {group.to_bare_phrase(sampler)}')}", query)


def _build_top_by_count_query(walker: Walker, group_variable: str, counted: str, patterns: str) -> str:
    count_expression = f"COUNT(DISTINCT {counted})"
    ranking = f"WHERE {{ {patterns} }} GROUP BY {group_variable} ORDER BY DESC({count_expression})"
    counts = [int(row[0]) for row in walker.sampler.select_rows(f"SELECT ({count_expression} AS ?n) {ranking}", 2)]
    require(len(counts) == 2 and counts[0] > max(counts[1], 2))
    return f"SELECT {group_variable} {ranking} LIMIT 1"


def generate_fact_check(walker: Walker, truth: bool) -> Draft:
    """Generate a boolean question. A false fact is never just missing: the graph has other values."""
    sampler = walker.sampler
    source = pick_first_hop(walker)[0] if sampler.draw_bool(0.15) else walker.pick_start(sampler.pick(walker.hops))
    hop = sampler.pick(hop for hop in walker.get_applicable_hops(source) if not hop.route.inverse)
    actual = walker.follow(source, hop.route, hop.alternatives, hop.target)
    value = pick_member_value(walker, source, hop) if truth else _pick_wrong_value(walker, source, hop)
    require(not source.plural and (value in actual.members) == truth and value not in source.members)
    question = _verbalize_fact_check(walker, source, hop, walker.namer.pick_name(value, hop.target))
    return Draft(question, f"ASK {{ {source.patterns} {hop.route.make_pattern(source.term, f'<{value}>')} }}")


def _pick_wrong_value(walker: Walker, source: EntitySet, hop: Hop) -> str:
    """Pick a hard negative: the fact reversed, or the value of a similar relation (producer for director)."""
    sampler = walker.sampler
    if hop.source == hop.target and (
        subjects := sampler.select_values("?x", hop.route.make_pattern("?x", f"<{source.members[0]}>"))
    ):
        return sampler.pick(subjects)
    neighbours = [
        other for other in walker.get_applicable_hops(source) if other.target == hop.target and other.name != hop.name
    ]
    if neighbours and sampler.draw_bool(0.5):
        return pick_member_value(walker, source, sampler.pick(neighbours))
    return pick_member_value(walker, walker.make_named_entity(sampler.pick_source(hop), hop.source, "anything"), hop)


def _verbalize_fact_check(walker: Walker, source: EntitySet, hop: Hop, value: str) -> str:
    sampler = walker.sampler
    questions = [verb.to_question(source.text, value) for verb in hop.source_verbs if verb.is_finite]
    questions += [verb.to_question(value, source.text) for verb in hop.target_verbs if verb.is_finite]
    questions += [
        f"{sampler.pick(('is', 'was'))} {value} {verbalize_role(sampler, role, source)}" for role in hop.roles[:1]
    ]
    return sampler.pick(questions)

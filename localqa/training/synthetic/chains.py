"""Generate questions that follow relations: one to three hops, kinship, containment, shared values and homonyms."""

from dataclasses import replace

from localqa.store.schema import DBO, DESCRIPTIONS, TYPES, WDT
from localqa.training.graph_names import get_labels
from localqa.training.name_questions import is_askable, make_question_from_name
from localqa.training.semantic_mentions import split_words
from localqa.training.synthetic.english import FRAMES, Verb
from localqa.training.synthetic.grammar import Hop, Route
from localqa.training.synthetic.phrases import Clause, Description, EntitySet
from localqa.training.synthetic.sampler import Draft, require
from localqa.training.synthetic.walker import Walker


def generate_one_hop(walker: Walker) -> Draft:
    relation = walker.sampler.pick(walker.relations)
    return walker.ask(walker.pick_start(relation), relation)


def generate_paraphrase(walker: Walker) -> Draft:
    sampler = walker.sampler
    entry = sampler.pick(sampler.grammar.question_patterns.values())
    routes = sampler.grammar.get_routes(entry)
    require(routes)
    place_type = sampler.grammar.entity_types["place"]
    entity = sampler.pick_popular(sampler.get_pool(place_type, routes[0]))
    return walker.ask_with_pattern(walker.make_named_entity(entity, place_type), entry.questions, routes)


def generate_from_label(walker: Walker) -> Draft:
    """Ask for a random relation by its label."""
    sampler = walker.sampler
    entity_type = sampler.pick(
        entity_type for entity_type in sampler.grammar.entity_types.values() if entity_type.class_name
    )
    source = walker.make_named_entity(sampler.pick_popular(sampler.get_pool(entity_type)), entity_type)
    inverse = sampler.draw_bool(0.2)
    edges = Route("?p", inverse=inverse).make_pattern(source.term, "?y")
    predicates = {row[0] for row in sampler.select_rows(f"SELECT ?p WHERE {{ {edges} }}", 2000)}
    predicate = sampler.pick(sorted(iri for iri in predicates if iri.startswith((WDT, DBO)) and "wikiPage" not in iri))
    label = split_words(sampler.pick(get_labels(sampler.graph, predicate)))
    require(is_askable(label) and predicate not in TYPES + DESCRIPTIONS)
    entities = walker.follow(source, Route(f"<{predicate}>", inverse=inverse), (), entity_type)
    question = make_question_from_name(label, inverse, sampler.rng)
    require(
        "who" not in question.split()
        or set(entities.members) <= sampler.get_members(sampler.grammar.entity_types["person"])
    )
    return Draft(question.replace("$x", source.text), entities.to_select_query())


def ask_next_hop(walker: Walker, entities: EntitySet, previous_hop: Hop | None = None) -> Draft:
    """Ask for any relation of `entities` except the reverse of `previous_hop`."""
    hops = [hop for hop in walker.get_applicable_hops(entities) if not _is_reverse_hop(hop, previous_hop)]
    attributes = walker.get_applicable_attributes(entities)
    if attributes and walker.sampler.draw_bool(0.25):
        return walker.ask(entities, walker.sampler.pick(attributes))
    return walker.ask(entities, walker.sampler.pick(hops))


def _is_reverse_hop(hop: Hop, previous_hop: Hop | None) -> bool:
    return previous_hop is not None and hop.route.path == previous_hop.route.path and hop.route != previous_hop.route


def pick_first_hop(walker: Walker) -> tuple[EntitySet, Hop]:
    sampler = walker.sampler
    hop = sampler.pick(hop for hop in walker.hops if hop.target.class_name or sampler.draw_bool(0.2))
    entities = walker.make_noun_phrase(walker.pick_start(hop), hop)
    require(not entities.plural or sampler.draw_bool(0.5))
    return entities, hop


def generate_two_hops(walker: Walker) -> Draft:
    return ask_next_hop(walker, *pick_first_hop(walker))


def generate_three_hops(walker: Walker) -> Draft:
    entities, first = pick_first_hop(walker)
    second = walker.sampler.pick(
        other_hop
        for other_hop in walker.get_applicable_hops(entities)
        if other_hop.target.class_name and not _is_reverse_hop(other_hop, first)
    )
    require(first.roles or second.roles)  # two nested relative clauses are unnatural
    second_targets = walker.make_noun_phrase(entities, second)
    require(not (entities.plural and second_targets.plural) or walker.sampler.draw_bool(0.3))
    return ask_next_hop(walker, second_targets, second)


def generate_kinship(walker: Walker) -> Draft:
    hop = walker.sampler.pick(hop for hop in walker.sampler.grammar.hops if hop.kind == "kinship")
    source = walker.pick_start(hop)
    return (
        ask_next_hop(walker, walker.make_noun_phrase(source, hop))
        if walker.sampler.draw_bool(0.25)
        else walker.ask(source, hop)
    )


def generate_containment(walker: Walker) -> Draft:
    hop = walker.sampler.pick(hop for hop in walker.sampler.grammar.hops if hop.kind == "containment")
    return walker.ask(walker.pick_start(hop), hop)


def _pick_value_sharers(walker: Walker) -> tuple[Description, Hop]:
    """Describe the other entities that share a value with a named entity."""
    sampler = walker.sampler
    hop = sampler.pick(hop for hop in walker.hops if not hop.route.inverse and hop.source_verbs)
    reverse_hop = sampler.pick(
        other_hop
        for other_hop in walker.hops
        if _is_reverse_hop(other_hop, hop) and (other_hop.source, other_hop.target) == (hop.target, hop.source)
    )
    source = walker.pick_start(hop)
    shared = walker.follow(source, hop.route, hop.alternatives, hop.target)
    require(len(shared.members) == 1 or hop.target.name == "person")
    sharers = walker.filter_by_type(
        walker.follow(shared, reverse_hop.route, reverse_hop.alternatives, reverse_hop.target), reverse_hop.target
    )
    others = walker.filter_entities(sharers, f"FILTER({sharers.term} != {source.term})")
    if hop.roles and sampler.draw_bool(0.6):
        role = sampler.pick(hop.roles)
        clause = Clause(source.text, tuple(Verb(frame.format(role=role)) for frame in FRAMES["shared_role"]))
    else:
        clause = Clause(
            sampler.fill_frame("shared_object", source.text, noun=sampler.pick(hop.target.nouns)), hop.source_verbs
        )
    return Description(others, sampler.pick(hop.source.nouns), (clause,)), reverse_hop


def generate_shared(walker: Walker) -> Draft:
    others, _ = _pick_value_sharers(walker)
    require(others.entities.members)
    return replace(others, noun=f"other {others.noun}" if walker.sampler.draw_bool(0.4) else others.noun).to_draft(
        walker.sampler
    )


def generate_hop_after_shared(walker: Walker) -> Draft:
    others, reverse_hop = _pick_value_sharers(walker)
    require(0 < len(others.entities.members) <= 30)
    return ask_next_hop(walker, others.to_entity_set(walker.sampler), reverse_hop)


def generate_homonym(walker: Walker) -> Draft:
    """Ask about a less popular homonym, disambiguated by its type or its country."""
    sampler, namer = walker.sampler, walker.namer
    hop = sampler.pick(hop for hop in walker.hops if hop.source.class_name)
    entity = sampler.pick(sampler.get_pool(hop.source, hop.route))
    label = namer.get_label(entity).partition(", ")[0]
    homonyms = namer.get_homonyms(entity, label)
    require(not namer.is_dominant(entity, homonyms) and any(sampler.popularity[homonym] for homonym in homonyms))
    if hop.source.name != "city":
        return walker.ask(walker.make_named_entity(entity, hop.source, namer.add_type_hint(entity, hop.source)), hop)
    in_country = "wdt:P17" if sampler.grammar.is_wikidata else "dbo:country"
    country = sampler.pick(sampler.select_values("?x", f"<{entity}> {in_country} ?x"))
    require(
        hop.target.name != "country"
        and not any(sampler.has_match(f"<{homonym}> {in_country} <{country}>") for homonym in homonyms)
    )
    return walker.ask(
        walker.make_named_entity(entity, hop.source, sampler.fill_frame("place_hint", label, namer.get_label(country))),
        hop,
    )


def generate_two_attributes(walker: Walker) -> Draft:
    sampler = walker.sampler
    first = sampler.pick(walker.relations)
    source = walker.pick_start(first)
    second = sampler.pick(relation for relation in walker.relations if walker.is_applicable(relation, source))
    require(first.name != second.name)
    for relation in (first, second):
        require(0 < len(walker.follow(source, relation.route, relation.alternatives, source.entity_type).members) <= 3)
    union_pattern = " UNION ".join(
        f"{{ {relation.route.make_pattern(source.term, '?x')} }}" for relation in (first, second)
    )
    question = sampler.fill_frame("pair", source.text, sampler.pick(first.roles), sampler.pick(second.roles))
    return Draft(question, f"SELECT DISTINCT ?x WHERE {{ {union_pattern} }}")

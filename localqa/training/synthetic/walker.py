"""Walk the graph from named entities, building the query and its English together."""

from collections.abc import Sequence
from dataclasses import replace

from localqa.training.synthetic.english import FRAMES
from localqa.training.synthetic.grammar import EntityType, Hop, NumericAttribute, Route
from localqa.training.synthetic.naming import EntityNamer
from localqa.training.synthetic.phrases import (
    Clause,
    Description,
    EntitySet,
    make_identification_question,
    verbalize_role,
)
from localqa.training.synthetic.sampler import Draft, GraphSampler, require

_MAX_INTERMEDIATE_COUNT = 25
_MAX_CLASS_SIZE = 8000
_WH_WORDS = ("wh", "how", "in wh")
_PATTERN_PROBABILITY = 0.45
_CREATOR_PROBABILITY = 0.45
_WORKS_PROBABILITY = 0.15
_REGION_PROBABILITY = 0.4
_MIN_OCCUPATION_SIZE = 15
_SEVERAL_PROBABILITY = 0.3  # "several" hops nearly always yield a valid group, and would dominate the sample


def make_clause(hop: Hop, source: EntitySet) -> Clause:
    return Clause(source.text, hop.target_verbs, hop.source_verbs, source.plural)


class Walker:
    def __init__(self, sampler: GraphSampler) -> None:
        self.sampler, self.namer = sampler, EntityNamer(sampler)
        self.hops = [hop for hop in sampler.grammar.hops if not hop.is_composed]
        self.attributes = sampler.grammar.attributes
        self.relations: list[Hop | NumericAttribute] = [*self.hops, *self.attributes]

    def make_named_entity(self, entity: str, entity_type: EntityType, text: str = "") -> EntitySet:
        return EntitySet(entity_type, f"<{entity}>", "", (entity,), text or self.namer.pick_name(entity, entity_type))

    def pick_start(self, relation: Hop | NumericAttribute, min_count: int = 1) -> EntitySet:
        return self.make_named_entity(self.sampler.pick_source(relation, min_count), relation.source)

    def select_entities(self, entity_type: EntityType, variable: str, patterns: str) -> EntitySet:
        return EntitySet(
            entity_type, variable, patterns.strip(), tuple(self.sampler.select_values(variable, patterns, None))
        )

    def filter_entities(self, entities: EntitySet, patterns: str) -> EntitySet:
        return self.select_entities(entities.entity_type, entities.term, f"{entities.patterns} {patterns}")

    def follow(
        self, source: EntitySet, route: Route, alternatives: Sequence[Route], entity_type: EntityType
    ) -> EntitySet:
        """Follow `route` from `source`. Reject the sample if one of `alternatives` reaches other entities."""
        sampler, variable = self.sampler, self.sampler.make_variable()
        require(not sampler.is_hub(source.members, route))
        reached = self.select_entities(
            entity_type, variable, f"{source.patterns} {route.make_pattern(source.term, variable)}"
        )
        for alternative in alternatives:
            others = sampler.select_values(
                variable, f"{source.patterns} {alternative.make_pattern(source.term, variable)}"
            )
            # Accept literals, which only restate an answer.
            require(all(other in reached.members or (reached.members and "://" not in other) for other in others))
        if not source.patterns and source.members[0] in reached.members:
            return self.filter_entities(reached, f"FILTER({variable} != {source.term})")
        return reached

    def filter_by_type(self, entities: EntitySet, entity_type: EntityType) -> EntitySet:
        """Keep the members of `entity_type`. Reject the sample if the result depends on untyped entities."""
        outside = [member for member in entities.members if not self.sampler.matches_type(member, entity_type)]
        if not outside:
            return entities
        require(
            entity_type.test and len(outside) < len(entities.members) and all("://" in member for member in outside)
        )
        typed = [self.sampler.is_typed(member) for member in outside]
        require(all(typed) or not any(typed))
        return (
            self.filter_entities(entities, f"FILTER EXISTS {{ {entities.term} {entity_type.test} }}")
            if any(typed)
            else entities
        )

    def describe(self, source: EntitySet, hop: Hop) -> Description:
        """Describe the targets of `hop` by a clause: "films directed by X"."""
        require(hop.target_verbs or hop.source_verbs)
        entities = self.filter_by_type(self.follow(source, hop.route, hop.alternatives, hop.target), hop.target)
        noun = self.sampler.pick(hop.target.nouns)
        is_creator = hop.route.inverse and hop.name in FRAMES["creator_relations"] and not source.patterns
        if is_creator and self.sampler.draw_bool(_CREATOR_PROBABILITY):
            return Description(entities, noun, creator=source.text)
        return Description(entities, noun, (make_clause(hop, source),))

    def describe_by_role(self, source: EntitySet, hop: Hop) -> EntitySet:
        """Describe the targets of `hop` by their role: "the director of X"."""
        entities = self.follow(source, hop.route, hop.alternatives, hop.target)
        plural = len(entities.members) > 1
        # Multiple birthplaces are usually one location at several levels of containment.
        require(not (plural and hop.target.name in ("city", "place") and hop.name != "twin town" and not source.plural))
        return replace(
            entities, text=verbalize_role(self.sampler, self.sampler.pick(hop.roles), source, plural), plural=plural
        )

    def make_noun_phrase(self, source: EntitySet, hop: Hop) -> EntitySet:
        """Return the targets of `hop` with a noun phrase, as the source of a further hop."""
        use_role = hop.roles and (self.sampler.draw_bool(0.85) or not (hop.target_verbs or hop.source_verbs))
        entities = (
            self.describe_by_role(source, hop) if use_role else self.describe(source, hop).to_entity_set(self.sampler)
        )
        require(
            0 < len(entities.members) <= _MAX_INTERMEDIATE_COUNT and all("://" in member for member in entities.members)
        )
        require(any(self.sampler.matches_type(member, hop.target) for member in entities.members))
        return entities

    def pick_group(self, min_count: int = 3, entity_type: EntityType | None = None) -> Description:
        """Pick at least `min_count` entities that share a relation to one named entity."""
        hops = [hop for hop in self.sampler.grammar.hops if hop.is_multivalued and hop.target.class_name]
        hops = [hop for hop in hops if entity_type in (None, hop.target)]
        works = [hop for hop in hops if hop.name in FRAMES["creator_relations"]]
        hop = self.sampler.pick(works if works and self.sampler.draw_bool(_WORKS_PROBABILITY) else hops)
        require(hop.kind != "several" or self.sampler.draw_bool(_SEVERAL_PROBABILITY))
        is_regional = hop.source.name == "city" and self.sampler.draw_bool(_REGION_PROBABILITY)
        group = self.describe(self.pick_region(hop) if is_regional else self.pick_start(hop, min_count), hop)
        require(len(group.entities.members) >= min_count)
        return group

    def describe_class(self, entity_type: EntityType) -> Description:
        """Describe all members of `entity_type`, without an entity name: "rivers"."""
        if entity_type.name == "person":
            return self._describe_occupation(entity_type)
        require(entity_type.class_name and len(members := self.sampler.get_members(entity_type)) < _MAX_CLASS_SIZE)
        entities = EntitySet(
            entity_type, "?x", self.sampler.make_class_pattern("?x", entity_type), tuple(sorted(members))
        )
        return Description(entities, self.sampler.pick(entity_type.nouns))

    def _describe_occupation(self, person: EntityType) -> Description:
        """Describe all people with one occupation or its subclasses: "writers"."""
        sampler = self.sampler
        hop = next(hop for hop in self.hops if hop.name == "occupation")
        occupation = sampler.pick_popular(
            sampler.get_pool(hop.target, replace(hop.route, inverse=True), _MIN_OCCUPATION_SIZE)
        )
        kinds = (
            f"?job wdt:P279* <{occupation}> ." if sampler.grammar.is_wikidata else f"VALUES ?job {{ <{occupation}> }}"
        )
        return Description(
            self.select_entities(person, "?x", f"{kinds} {hop.route.make_pattern('?x', '?job')}"),
            self.namer.get_occupation_label(occupation),
        )

    def pick_region(self, hop: Hop) -> EntitySet:
        """Return all locations in a region under the region's name: a person born in its towns is "born in" it."""
        sampler, variable = self.sampler, self.sampler.make_variable()
        require(sampler.grammar.is_wikidata and hop.route.inverse and hop.source.name == "city")
        region = sampler.pick(sampler.select_values("?x", f"<{sampler.pick_source(hop)}> wdt:P131+ ?x"))
        require(not sampler.matches_type(region, sampler.grammar.entity_types["country"]))
        places = self.select_entities(hop.source, variable, f"{variable} wdt:P131* <{region}> .")
        return replace(places, text=self.namer.pick_name(region))

    def get_applicable_hops(self, entities: EntitySet) -> list[Hop]:
        return [hop for hop in self.hops if self.is_applicable(hop, entities)]

    def get_applicable_attributes(self, entities: EntitySet) -> list[NumericAttribute]:
        return [attribute for attribute in self.attributes if self.is_applicable(attribute, entities)]

    def is_applicable(self, relation: Hop | NumericAttribute, entities: EntitySet) -> bool:
        return relation.source == entities.entity_type and not self.sampler.get_degrees(
            relation.route
        ).keys().isdisjoint(entities.members)

    def ask(self, source: EntitySet, relation: Hop | NumericAttribute) -> Draft:
        """Generate a question for `relation` as the last hop, in a random form."""
        sampler = self.sampler
        if relation.question_patterns and not source.plural and sampler.draw_bool(_PATTERN_PROBABILITY):
            return self.ask_with_pattern(source, relation.question_patterns, (relation.route, *relation.alternatives))
        if isinstance(relation, NumericAttribute):
            return self._ask_attribute(source, relation)
        if relation.roles and (sampler.draw_bool(0.5) or not (relation.target_verbs or relation.source_verbs)):
            entities = self.describe_by_role(source, relation)
            question = make_identification_question(
                sampler, entities.text, relation.target.name == "person", entities.plural
            )
            return Draft(question, entities.to_select_query(), bool(entities.members))
        return self.describe(source, relation).to_draft(sampler)

    def ask_with_pattern(self, source: EntitySet, question_patterns: Sequence[str], routes: Sequence[Route]) -> Draft:
        """Fill a pattern with `source`. Only wh-questions accept a noun phrase; a type noun filters the answers."""
        question_pattern = self.sampler.pick(
            option for option in question_patterns if not source.patterns or _allows_noun_phrase(option)
        )
        entities = self.follow(source, routes[0], routes[1:], source.entity_type)
        words = set(question_pattern.split())
        require(len(entities.members) < 2 or words.isdisjoint(FRAMES["present_words"]))
        for entity_type in self.sampler.grammar.entity_types.values():
            if entity_type.class_name and words & entity_type.words:
                entities = self.filter_by_type(entities, entity_type)
        return Draft(question_pattern.replace("$x", source.text), entities.to_select_query(), bool(entities.members))

    def _ask_attribute(self, source: EntitySet, attribute: NumericAttribute) -> Draft:
        sampler = self.sampler
        entities = self.follow(source, attribute.route, attribute.alternatives, source.entity_type)
        if attribute.is_date and sampler.draw_bool(0.7):
            verb = sampler.pick(attribute.verbs)
            question = f"when {verb.to_question(source.text, plural=source.plural).strip()}"
        else:
            question = make_identification_question(
                sampler, verbalize_role(sampler, sampler.pick(attribute.roles), source), is_person=False
            )
        return Draft(question, entities.to_select_query(), bool(entities.members))


def _allows_noun_phrase(question_pattern: str) -> bool:
    return question_pattern.startswith(_WH_WORDS) and "$x'" not in question_pattern and "the $x" not in question_pattern

"""Choose an unambiguous name for an entity."""

import re
from collections import defaultdict

from localqa.store.schema import DEMONYMS
from localqa.store.spelling import fold, get_name_from_iri, make_name_key
from localqa.training.graph_names import get_aliases, get_labels
from localqa.training.synthetic.english import FRAMES
from localqa.training.synthetic.grammar import EntityType, Route
from localqa.training.synthetic.sampler import GraphSampler, RejectedSampleError, require

_BRACKETS = re.compile(r" \(.*\)$")
_VALID_NAME = re.compile(r"(?!List of|Category)[\w][\w .,'’&:!–-]{1,48}")
_NEEDS_ARTICLE = re.compile(
    r"(United |Netherlands|Philippines|(Soviet|European) Union|(Battle|University|Order) of"
    r"|.* (Prize|Award|Medal|War)\b)"
)
_ONE_ADJECTIVE = re.compile(r"[A-Z][a-z]+(an|ish|ese|ch|ss|i|ek|ic)")
_MIN_POPULARITY_RATIO = 2.0  # relative to every homonym
_MIN_SURNAME_POPULARITY, _ALIAS_PROBABILITY, _SURNAME_PROBABILITY, _HINT_PROBABILITY = 30, 0.08, 0.15, 0.05
_REDIRECTS = Route("dbo:wikiPageRedirects", inverse=True)


class EntityNamer:
    def __init__(self, sampler: GraphSampler) -> None:
        self._sampler = sampler
        self._entities_by_name: dict[str, list[str]] = defaultdict(list)
        self._entities_by_surname: dict[str, list[str]] = defaultdict(list)
        redirects = sampler.get_degrees(Route(_REDIRECTS.path))
        for entity, label in sampler.select_rows("SELECT ?x ?label WHERE { ?x rdfs:label ?label }"):
            if entity not in redirects:
                self._index_label(entity, _BRACKETS.sub("", label))

    def _index_label(self, entity: str, label: str) -> None:
        self._entities_by_name[make_name_key(label.partition(", ")[0])].append(entity)
        if entity in self._sampler.popularity:
            self._entities_by_surname[label.rpartition(" ")[2]].append(entity)

    def get_label(self, entity: str) -> str:
        label = _BRACKETS.sub("", next(iter(get_labels(self._sampler.graph, entity)), ""))
        require(_VALID_NAME.fullmatch(label) and not label.isdigit())
        return label

    def get_occupation_label(self, occupation: str) -> str:
        label = self.get_label(occupation).lower()
        require(label.endswith(tuple(FRAMES["job_endings"])) and " of " not in label)  # not "activism"
        return label

    def has_name(self, name: str) -> bool:
        return make_name_key(name) in self._entities_by_name

    def get_homonyms(self, entity: str, name: str) -> list[str]:
        return [other for other in self._entities_by_name.get(make_name_key(name), ()) if other != entity]

    def pick_name(self, entity: str, entity_type: EntityType | None = None) -> str:
        """Return the label, or sometimes a surname or alias, with a type hint if homonyms make it ambiguous."""
        sampler, label = self._sampler, self.get_label(entity)
        short = label.partition(", ")[0] if entity_type and entity_type.name == "city" else label
        if self.is_dominant(entity, self.get_homonyms(entity, short)):
            if (
                entity_type
                and entity_type.class_name
                and entity_type.name not in ("person", "country")
                and sampler.draw_bool(_HINT_PROBABILITY)
            ):
                return self.add_type_hint(entity, entity_type) if entity_type.nouns[0] not in fold(short) else short
            return self._pick_variant(entity, short, entity_type)
        if ", " in label:
            return label
        if entity_type is None:
            raise RejectedSampleError
        return self.add_type_hint(entity, entity_type)

    def add_type_hint(self, entity: str, entity_type: EntityType) -> str:
        """Return a phrase such as "the film X", if `entity` is the most popular of its type with that name."""
        sampler, label = self._sampler, self.get_label(entity)
        same_type_homonyms = [
            other for other in self.get_homonyms(entity, label) if other in sampler.get_members(entity_type)
        ]
        require(
            entity_type.name != "person"
            and entity in sampler.get_members(entity_type)
            and self.is_dominant(entity, same_type_homonyms)
        )
        return sampler.fill_frame("hint", label, noun=sampler.pick(entity_type.nouns))

    def is_dominant(self, entity: str, homonyms: list[str]) -> bool:
        popularity = self._sampler.popularity
        return all(
            popularity[entity] > _MIN_POPULARITY_RATIO * popularity[homonym]
            for homonym in homonyms
            if homonym != entity
        )

    def pick_demonym(self, country: str) -> str:
        path = "|".join(f"<{predicate}>" for predicate in DEMONYMS)
        return self._sampler.pick(
            filter(_ONE_ADJECTIVE.fullmatch, self._sampler.select_values("?x", f"<{country}> {path} ?x"))
        )

    def _pick_variant(self, entity: str, label: str, entity_type: EntityType | None) -> str:
        sampler, surname = self._sampler, label.rpartition(" ")[2]
        if (
            entity_type
            and entity_type.name == "person"
            and sampler.popularity[entity] > _MIN_SURNAME_POPULARITY
            and sampler.draw_bool(_SURNAME_PROBABILITY)
        ):
            homonyms = self._entities_by_surname[surname] + self.get_homonyms(entity, surname)
            if label.count(" ") == 1 and len(surname) > 4 and self.is_dominant(entity, homonyms):
                return surname
        if sampler.draw_bool(_ALIAS_PROBABILITY) and (aliases := self._find_aliases(entity)):
            label = sampler.pick(aliases)
        return f"the {label}" if _NEEDS_ARTICLE.match(label) and not label.startswith("The ") else label

    def _find_aliases(self, entity: str) -> list[str]:
        redirects = map(
            get_name_from_iri, self._sampler.select_values("?x", _REDIRECTS.make_pattern(f"<{entity}>", "?x"))
        )
        label_words = set(fold(self.get_label(entity)).split())
        # Redirects also come from an entity's parts and relatives, so accept only variants of the label.
        variants = [name for name in redirects if set(fold(name).split()) < label_words and " " in name]
        names = get_aliases(self._sampler.graph, entity) + variants
        plain = [name for name in names if name.isascii() and 3 < len(name) < 28 and _VALID_NAME.fullmatch(name)]
        return [name for name in plain if name[0].isupper() and not self.get_homonyms(entity, name)]

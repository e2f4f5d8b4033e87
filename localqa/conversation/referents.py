"""Choose an anaphor's referent among the answers and the linked entities of recent turns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from localqa.conversation.anaphors import Anaphor
from localqa.conversation.turn import Turn
from localqa.result import Item, Result
lazy from localqa.knowledge_base import KnowledgeBase

MAX_INSPECTED_ANSWER_COUNT = 25
MAX_INSPECTED_FACT_COUNT = 200
MAX_SHOWN_NAME_COUNT = 3
_GENDERS = {"male": "male", "man": "male", "female": "female", "woman": "female"}
_TYPE = re.compile(r"instance of|type|is a")
_PERSON_CLASS = re.compile(r"human|person|people")
_ROLE_CLASS = re.compile(r"(?:er|or|ist|ee|ian|ant|ent|man|staff)$")
_PERSON_RELATION = re.compile(r"^(?:born|birth|death|spouse)|\bof (?:birth|death|citizenship)$")

EntitySet = tuple[Item, ...]


class Agreement(IntEnum):
    NO = 0
    POSSIBLE = 1
    LIKELY = 2


@dataclass(frozen=True, slots=True)
class _EntityFeatures:
    is_person: bool
    may_be_person: bool
    gender: str | None
    classes: str


def find_referents(kb: KnowledgeBase, anaphor: Anaphor, turns: Sequence[Turn], selected: str | None) -> list[EntitySet]:
    """The possible referents of `anaphor`, the most probable first. `turns` starts with the latest turn."""
    if anaphor.position is not None:
        listed = next((answers for turn in turns if len(answers := _get_answer_entities(turn.result)) > 1), ())
        return [(listed[anaphor.position],)] if listed and anaphor.position < len(listed) else []
    if anaphor.kind == "many":
        return _find_plural_referents(turns)
    for turn in turns:
        if referents := _find_singular_referents(kb, anaphor, turn, selected):
            return referents
    return []


def describe_entities(entities: EntitySet) -> str:
    if len(entities) == 1:
        return entities[0].label + (f" ({entities[0].description})" if entities[0].description else "")
    names = [item.label for item in entities[:MAX_SHOWN_NAME_COUNT]]
    last = f"{len(entities) - MAX_SHOWN_NAME_COUNT:,} more" if len(entities) > MAX_SHOWN_NAME_COUNT else names.pop()
    return f"{', '.join(names)} and {last}"


def _find_plural_referents(turns: Sequence[Turn]) -> list[EntitySet]:
    """The last turn's set of entities; if it has none, an older set, then a single entity such as a band."""
    referents = [
        entities
        for turn in turns
        for entities in (_get_answer_entities(turn.result), _get_linked_entities(turn.result))
        if entities
    ]
    latest = (_get_answer_entities(turns[0].result), _get_linked_entities(turns[0].result)) if turns else ()
    plural_referents = [entities for entities in referents if len(entities) > 1]
    if plural_referents and plural_referents[0] in latest:
        return plural_referents[:1]
    return [*plural_referents[:1], *filter(None, latest)] or referents[:1]


def _find_singular_referents(kb: KnowledgeBase, anaphor: Anaphor, turn: Turn, selected: str | None) -> list[EntitySet]:
    answers = _get_answer_entities(turn.result)
    in_focus = answers if len(answers) == 1 else tuple(item for item in answers if item.value == selected)
    items = dict.fromkeys([*in_focus, *_get_linked_entities(turn.result), *_get_intermediate_entities(turn.result)])
    agreements = {item: _check_agreement(anaphor, _get_features(kb, item)) for item in items}
    likely: list[EntitySet] = [(item,) for item in items if agreements[item] is Agreement.LIKELY]
    if likely:
        # A fallback to another person, when the first lacks the fact, would answer a different question.
        return likely[:1] if anaphor.kind in ("male", "female") else likely
    inspected = answers if 1 < len(answers) <= MAX_INSPECTED_ANSWER_COUNT else ()
    matching = tuple(
        item for item in inspected if _check_agreement(anaphor, _get_features(kb, item)) is Agreement.LIKELY
    )
    return [matching] if len(matching) == 1 else [(item,) for item in items if agreements[item] is Agreement.POSSIBLE]


def _get_answer_entities(result: Result) -> EntitySet:
    """The entities that `result` gives as answers, or those that it counts."""
    entities = [
        Item(answer.value, answer.label, answer.description) for answer in result.answers if answer.kind == "iri"
    ]
    if entities or len(result.answers) != 1 or not result.answers[0].value.isdecimal():
        return tuple(entities)
    members = dict.fromkeys(path[-1].end for path in result.answers[0].paths if path)
    counted_items = tuple(Item(term.value, term.label) for term in members if term.kind == "iri")
    return counted_items if len(counted_items) == int(result.answers[0].value) else ()


def _get_linked_entities(result: Result) -> EntitySet:
    links = sorted((link for link in result.links if link.kind == "entity"), key=lambda link: link.start)
    return tuple(dict.fromkeys(Item(link.value, link.label, link.description) for link in links if link.value))


def _get_intermediate_entities(result: Result) -> Iterator[Item]:
    """The intermediate entities of the answer's path: the director in "Where was the director of Alien born?"."""
    excluded_iris = {item.value for item in (*_get_answer_entities(result), *_get_linked_entities(result))}
    for path in result.answers[0].paths[:1] if len(result.answers) == 1 else ():
        for step in path[1:]:
            if step.start.kind == "iri" and step.start.value not in excluded_iris:
                yield Item(step.start.value, step.start.label)


def _get_features(kb: KnowledgeBase, item: Item) -> _EntityFeatures:
    page = kb.facts(item.value, limit=MAX_INSPECTED_FACT_COUNT)
    outgoing_facts = [
        (step.predicate.label.casefold(), step.object.label.casefold())
        for step in page.facts
        if step.subject.value == item.value
    ]
    classes = [name for relation, name in outgoing_facts if _TYPE.fullmatch(relation)]
    gender = next(
        (_GENDERS.get(name) for relation, name in outgoing_facts if re.search(r"\b(?:gender|sex)\b", relation)), None
    )
    is_person = any(map(_PERSON_CLASS.fullmatch, classes)) or any(
        _PERSON_RELATION.search(name) for name, _ in outgoing_facts
    )
    may_be_person = not classes or any(map(_ROLE_CLASS.search, classes))
    return _EntityFeatures(
        is_person, may_be_person, gender, " ".join([*classes, page.item.description.casefold()]).strip()
    )


def _check_agreement(anaphor: Anaphor, features: _EntityFeatures) -> Agreement:
    if anaphor.kind in ("male", "female"):
        if features.gender:
            return Agreement.LIKELY if features.gender == anaphor.kind else Agreement.NO
        return (
            Agreement.LIKELY if features.is_person else Agreement.POSSIBLE if features.may_be_person else Agreement.NO
        )
    if anaphor.kind == "one":
        return Agreement.LIKELY if anaphor.noun.casefold() in features.classes else Agreement.POSSIBLE
    return Agreement.NO if features.is_person else Agreement.LIKELY

"""Follow-up questions: "where did she die?", "and Germany?", "which of them are French?"."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, product

from localqa.conversation.anaphors import Anaphor, find_anaphors, has_anaphor_word
from localqa.conversation.ellipsis import complete_fragment, extract_fragment, rewrite_count_as_listing, strip_opener
from localqa.conversation.referents import EntitySet, describe_entities, find_referents
from localqa.conversation.turn import Attempt, Bindings, Reference, Turn
from localqa.errors import InputError
from localqa.result import DEFAULT_LIMIT, Result
lazy from localqa.knowledge_base import KnowledgeBase

__all__ = ["Conversation", "Reference", "Turn"]

MAX_TURN_COUNT = 4
MAX_ATTEMPT_COUNT = 4
MAX_ANAPHOR_COUNT = 3


class Conversation:
    """A sequence of questions. The first of a follow-up's `notes` states how its references were resolved."""

    def __init__(self, kb: KnowledgeBase, turns: Iterable[Turn] = ()) -> None:
        self.kb = kb
        self.turns = list(turns)

    def ask(
        self,
        question: str,
        *,
        limit: int = DEFAULT_LIMIT,
        bindings: Bindings | None = None,
        selected: str | None = None,
    ) -> Result:
        """`selected` is the IRI of the earlier answer that "she" or "it" should mean, where there were several."""
        unresolved = Attempt(strip_opener(question) if self.turns else question, bindings or {})
        anaphors = self._find_anaphors(unresolved)
        fragment = extract_fragment(question) if self.turns else None
        if self.turns and (listing := rewrite_count_as_listing(unresolved.question, self.turns[-1])):
            turn = self._ask_attempt(question, _make_rewritten_attempt(question, listing, unresolved.bindings), limit)
        elif anaphors:
            turn = self._resolve(question, unresolved, anaphors, selected, limit)
        elif fragment and (attempts := self._complete_fragment(question, fragment, unresolved.bindings)):
            turns = [self._ask_attempt(question, attempt, limit) for attempt in attempts]
            turn = max(turns, key=lambda turn: turn.result.confidence if turn.result.answers else -1)
        else:
            turn = self._ask_attempt(question, Attempt(question, unresolved.bindings), limit)
        self.turns = [*self.turns, turn][-MAX_TURN_COUNT:]
        return turn.result

    def choose(self, reading: str, *, limit: int = DEFAULT_LIMIT) -> Result:
        """Answer the last question again, with one of its result's `alternatives`."""
        if not self.turns:
            raise InputError("Ask a question before choosing a reading of it.")
        self.turns[-1] = self._ask_attempt(self.turns[-1].said, self.turns[-1].meant, limit, reading)
        return self.turns[-1].result

    def reset(self) -> None:
        self.turns = []

    def _find_anaphors(self, unresolved: Attempt) -> list[Anaphor]:
        if not has_anaphor_word(unresolved.question):
            return []
        anaphors = dict.fromkeys(find_anaphors(unresolved.question, self.kb.link(unresolved.question)))
        return [
            anaphor
            for anaphor in anaphors
            if not any(anaphor.phrase in phrase.split() for phrase in unresolved.bindings)
        ]

    def _resolve(
        self, user_text: str, unresolved: Attempt, anaphors: list[Anaphor], selected: str | None, limit: int
    ) -> Turn:
        options = {
            anaphor: find_referents(self.kb, anaphor, self.turns[::-1], selected)
            for anaphor in anaphors[:MAX_ANAPHOR_COUNT]
        }
        for anaphor, referents in options.items():
            if not referents and (self.turns or anaphor.kind in ("male", "female", "many")):
                reason = f"It is not clear what “{anaphor.phrase}” refers to. Use a name in its place."
                return Turn(user_text, unresolved, Result(user_text, "no_answer", reason))
        options = {anaphor: referents for anaphor, referents in options.items() if referents}
        turns = []
        for meanings in islice(product(*options.values()), MAX_ATTEMPT_COUNT):
            turns.append(
                self._ask_attempt(
                    user_text, _bind_anaphors(unresolved, dict(zip(options, meanings, strict=True))), limit
                )
            )
            if turns[-1].result.answers:
                return turns[-1]
        return turns[0]

    def _complete_fragment(self, user_text: str, fragment: str, bindings: Bindings) -> list[Attempt]:
        previous = next((turn for turn in reversed(self.turns) if turn.result.links), None)
        attempts = complete_fragment(fragment, self.kb.link(fragment), previous) if previous else []
        return [_make_rewritten_attempt(user_text, attempt, bindings) for attempt in attempts[:MAX_ATTEMPT_COUNT]]

    def _ask_attempt(self, user_text: str, meant: Attempt, limit: int, reading: str | None = None) -> Turn:
        result = self.kb.ask(meant.question, limit=limit, reading=reading, bindings=meant.bindings or None)
        return Turn(user_text, meant, replace(result, notes=(*map(str, meant.references), *result.notes)))


def _make_rewritten_attempt(user_text: str, rewritten: Attempt, bindings: Bindings) -> Attempt:
    return Attempt(
        rewritten.question, {**rewritten.bindings, **bindings}, (Reference(user_text, f"“{rewritten.question}”"),)
    )


def _bind_anaphors(unresolved: Attempt, meanings: dict[Anaphor, EntitySet]) -> Attempt:
    bindings = {anaphor.phrase: [item.value for item in entities] for anaphor, entities in meanings.items()}
    references = tuple(Reference(anaphor.phrase, describe_entities(entities)) for anaphor, entities in meanings.items())
    return Attempt(unresolved.question, {**unresolved.bindings, **bindings}, references)

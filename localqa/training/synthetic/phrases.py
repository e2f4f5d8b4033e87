"""Entity sets, each with its SPARQL patterns and its English phrases."""

from dataclasses import dataclass, replace

from localqa.training.synthetic.english import Verb, to_plural
from localqa.training.synthetic.grammar import EntityType
from localqa.training.synthetic.sampler import Draft, GraphSampler, require

_MAX_POSSESSOR_LENGTH = 4


@dataclass(frozen=True)
class EntitySet:
    """The referent of a noun phrase. `term` is an IRI in brackets, or a variable that `patterns` bind."""

    entity_type: EntityType
    term: str
    patterns: str
    members: tuple[str, ...]
    text: str = ""
    plural: bool = False

    def to_select_query(self) -> str:
        return f"SELECT DISTINCT {self.term} WHERE {{ {self.patterns} }}"

    def to_count_query(self) -> str:
        return f"SELECT (COUNT(DISTINCT {self.term}) AS ?count) WHERE {{ {self.patterns} }}"


@dataclass(frozen=True)
class Clause:
    """A clause about the described entities, such as "directed by X"."""

    other: str
    subject_verbs: tuple[Verb, ...]  # the described entities are the subject
    object_verbs: tuple[Verb, ...] = ()  # `other` is the subject
    other_is_plural: bool = False
    negated: bool = False


@dataclass(frozen=True)
class Description:
    """Entities described by a noun and clauses: "Danish films directed by X"."""

    entities: EntitySet
    noun: str
    clauses: tuple[Clause, ...] = ()
    creator: str = ""  # a name that precedes the noun, with the relation left implicit

    def format_noun(self, plural: bool) -> str:
        return f"{self.creator} {to_plural(self.noun) if plural else self.noun}".strip()

    def to_definite_phrase(self, sampler: GraphSampler, plural: bool, words: str = "") -> str:
        """Return a phrase such as "the longest X film" or "X's longest film"."""
        if self.creator and sampler.draw_bool(0.6):
            return f"{self.creator}'s {words}{replace(self, creator='').to_bare_phrase(sampler, plural)}"
        return f"the {words}{self.to_bare_phrase(sampler, plural)}"

    def to_bare_phrase(self, sampler: GraphSampler, plural: bool = True) -> str:
        modifiers = [
            self._verbalize_modifier(sampler, clause, plural, full=index > 0)
            for index, clause in enumerate(self.clauses)
        ]
        separator = " "
        if modifiers[1:] and modifiers[0].startswith(("that ", "who ")):
            pronoun = modifiers[0].split()[0]
            separator, modifiers[1] = (
                self._get_conjunction(),
                modifiers[1].removeprefix(f"{pronoun} " * sampler.draw_bool(0.7)),
            )
        return f"{self.format_noun(plural)} {separator.join(modifiers)}".strip()

    def to_entity_set(self, sampler: GraphSampler) -> EntitySet:
        plural = len(self.entities.members) > 1
        return replace(self.entities, text=self.to_definite_phrase(sampler, plural), plural=plural)

    def to_question(self, sampler: GraphSampler) -> str:
        if sampler.draw_bool(0.3 if len(self.entities.members) > 1 else 0.1):
            return sampler.fill_frame("list", self.to_bare_phrase(sampler))
        plural = sampler.draw_bool(0.9 if len(self.entities.members) > 1 else 0.2)
        if self.noun == "person" and len(self.clauses) == 1 and sampler.draw_bool(0.8):
            return f"who {self._verbalize_predicate(sampler, self.clauses[0], plural=False)}"
        return f"{sampler.pick(('which', 'which', 'what'))} {self.to_predicate_phrase(sampler, plural)}"

    def to_predicate_phrase(self, sampler: GraphSampler, plural: bool) -> str:
        """Return the phrase that follows "which" or "how many": "films directed by X did Y star in"."""
        require(self.clauses)
        *first, last = self.clauses
        if first and sampler.draw_bool(0.4):
            predicates = [self._verbalize_statement(sampler, clause, plural) for clause in self.clauses]
            return f"{self.format_noun(plural)} {self._get_conjunction().join(predicates)}"
        subject = replace(self, clauses=tuple(first)).to_bare_phrase(sampler, plural)
        return f"{subject} {self._verbalize_predicate(sampler, last, plural)}"

    def to_draft(self, sampler: GraphSampler) -> Draft:
        return Draft(self.to_question(sampler), self.entities.to_select_query(), bool(self.entities.members))

    def _get_conjunction(self) -> str:
        return " but " if self.clauses[-1].negated else " and "

    def _verbalize_predicate(self, sampler: GraphSampler, clause: Clause, plural: bool) -> str:
        if verb := _pick_gapped_verb(sampler, clause):
            return verb.to_question(clause.other, plural=clause.other_is_plural)
        return self._verbalize_statement(sampler, clause, plural)

    def _verbalize_statement(self, sampler: GraphSampler, clause: Clause, plural: bool) -> str:
        verb = sampler.pick(verb for verb in clause.subject_verbs if verb.is_finite)
        return verb.to_statement(clause.other, plural, clause.negated)

    def _verbalize_modifier(self, sampler: GraphSampler, clause: Clause, plural: bool, full: bool) -> str:
        pronoun = "who" if self.entities.entity_type.name == "person" else "that"
        reduced = [phrase for verb in clause.subject_verbs if (phrase := verb.to_reduced_clause(clause.other))]
        if reduced and not full and not clause.negated and sampler.draw_bool(0.75):
            return sampler.pick(reduced)
        if verb := _pick_gapped_verb(sampler, clause):
            phrase = f"{clause.other} {verb.to_statement('', clause.other_is_plural)}"
            if (
                phrase.endswith(" in")
                and self.entities.entity_type.name in ("city", "country", "place")
                and sampler.draw_bool(0.7)
            ):
                return f"where {phrase.removesuffix(' in')}"
            return f"that {phrase}" if full or sampler.draw_bool(0.65) else phrase
        return f"{pronoun} {self._verbalize_statement(sampler, clause, plural)}"


def _pick_gapped_verb(sampler: GraphSampler, clause: Clause) -> Verb | None:
    """Sometimes return a verb whose object is the described entities: "films that X directed"."""
    verbs = [verb for verb in clause.object_verbs if verb.allows_object_gap]
    if verbs and not clause.negated and (not clause.subject_verbs or sampler.draw_bool(0.4)):
        return sampler.pick(verbs)
    return None


def verbalize_role(sampler: GraphSampler, role: str, owner: EntitySet, plural: bool = False) -> str:
    """Return a phrase such as "the director of X" or "X's director"."""
    noun = to_plural(role) if plural else role
    is_short = len(owner.text.split()) <= _MAX_POSSESSOR_LENGTH and not owner.plural and " of " not in owner.text
    if is_short and owner.text[-1].isalpha() and sampler.draw_bool(0.35):
        return f"{owner.text}'s {noun}"
    return f"the {noun} of {owner.text}"


def make_identification_question(sampler: GraphSampler, text: str, is_person: bool, plural: bool = False) -> str:
    """Return a question that asks for the noun phrase `text`."""
    be = sampler.pick(("are", "are", "were") if plural else ("is", "is", "was"))
    return sampler.fill_frame("identify", text, wh="who" if is_person else "what", be=be)

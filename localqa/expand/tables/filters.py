"""Alternative conditions on one noun: "the employees who are older than 40 or work in Sales"."""

from collections.abc import Iterator

from localqa.expand.tables.phrases import Phrase


def split_alternatives(phrase: Phrase) -> Iterator[Phrase]:
    """The noun of `phrase` with each of its conditions in turn, or nothing if "or" joins no conditions."""
    conditions = phrase.split("condition_disjunction")
    if len(conditions) < 2 or not (match := conditions[0].find("conditioned_noun")):
        return
    # In "directed or produced by A", the first condition lacks its object.
    if not all(condition.has_name or "NUMBER" in condition.symbols for condition in conditions):
        return
    noun, verb = match["noun"], match["verb"]
    yield conditions[0].drop("either")
    for condition in conditions[1:]:
        has_own_verb = condition.find("verb_phrase") and not condition.find("participle_by")
        relative = Phrase() if condition.starts_with("relative") else match["relative"]
        yield noun + relative + (Phrase() if has_own_verb or condition.starts_with("relative") else verb) + condition

"""The segmentations of a question into members, the keys that group them, and what is computed for each group."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from localqa.analyze.question import POSSESSIVE
from localqa.expand.tables.directives import strip_request
from localqa.expand.tables.names import merge_name_list
from localqa.expand.tables.phrases import IT, WORDS, Match, Phrase, make_phrase
from localqa.logical_form.plans import AggregateFunction

_NO_PHRASE = Phrase()
_SIGNS = {
    "at least": ">=", "or more": ">=", "at most": "<=", "or fewer": "<=", "or less": "<=", "exactly": "=",
    "more than": ">", "over": ">", "above": ">", "greater than": ">", "higher than": ">",
    "fewer than": "<", "less than": "<", "under": "<", "below": "<", "lower than": "<",
}  # fmt: skip
MAX_VERB_LENGTH = 3


class Measure(NamedTuple):
    """A count has no `attribute`."""

    function: AggregateFunction
    attribute: Phrase = _NO_PHRASE


class Threshold(NamedTuple):
    sign: str
    value: float


COUNT = Measure(AggregateFunction.COUNT)


@dataclass(frozen=True)
class GroupRequest:
    """`verb` relates the `members` to the key. If `members` has IT, the key is a set for which IT stands.

    `threshold` is a condition on the first measure.
    """

    measures: tuple[Measure, ...]
    members: Phrase
    keys: tuple[Phrase, ...] = ()
    verb: Phrase = _NO_PHRASE
    threshold: Threshold | None = None
    prior: float = 1.0
    role: Phrase = _NO_PHRASE  # what the names of a LIST are to the members: "per director"
    shows_measures: bool = True


def parse_groups(body: Phrase, is_comparison: bool) -> Iterator[GroupRequest]:
    """The likeliest first. In a comparison, each name of a list is a group."""
    command, count_request = body.find("group_command"), body.find("count_request")
    body = body.remove("group_command").remove("count_request").trim()
    yield from _parse_having(body, bool(count_request))
    threshold = None
    if match := body.find("group_condition"):
        body, threshold = match.remainder, _read_threshold(match)
    for request in _parse_keys(body, bool(command or count_request), is_comparison):
        yield replace(request, threshold=threshold)


def _parse_keys(body: Phrase, is_counted: bool, is_comparison: bool) -> Iterator[GroupRequest]:
    is_explicit = is_comparison or body.has_word("each", "distributive")
    body = body.drop(*WORDS["distributive"]).remove("existential").trim()
    if (match := body.find("repeated_key")) and match["key"].symbols == match["repetition"].symbols:
        body = match.before + "per" + match["key"]  # "year by year"
    yield from _parse_list(merge_name_list(body), is_counted, is_explicit)
    for pattern in ("fronted_key", "per_key", "by_key", "subject_key"):
        if not (match := body.find(pattern)) or (
            pattern == "fronted_key" and not body[:2].has_word("each") and body.symbols[0] not in ("by", "per")
        ):
            continue
        key, rest = match["key"], strip_request(match.remainder).remove("each_suffix")
        cuts = (
            range(len(key) - 1, max(len(key) - MAX_VERB_LENGTH - 1, 0), -1) if pattern == "subject_key" else [len(key)]
        )
        # "Films per director" asks for their number.
        for measures, members in _parse_measures(
            rest, is_counted or ("per" in body.symbols and rest[-1:].has_plural and not rest.has_word("wh"))
        ):
            for cut in cuts:
                yield from _generate_key_requests(measures, members, key[:cut], key[cut:], pattern)
        return
    for measures, members in _parse_measures(body, False):
        if len(measures) > 1:
            yield GroupRequest(measures, members)


def _parse_list(body: Phrase, is_counted: bool, is_explicit: bool) -> Iterator[GroupRequest]:
    """ "How many children did each of A and B have", "the mean budget of the films of A and of B, per director"."""
    if "LIST" not in body.symbols:
        return
    role = Phrase()
    if match := body.find("list_prefix"):
        body = match.before + body[match.end - 1 :]
    if (match := body.find("per_key") or body.find("by_key")) and not match["key"].has_name:
        body, role = match.remainder, match["key"]
    index = body.symbols.index("LIST")
    names, body = body[index : index + 1], body.replace(index, IT)
    body = body.drop("each")
    if body.symbols[:3] == ("for", IT.symbol, ","):
        body, is_explicit = strip_request(body[3:]), True
        body = body.replace(body.symbols.index("their"), "IT 's") if "their" in body.symbols else body + "of IT"
    # Unmarked, "how many children do A and B have" asks for one number.
    if not (is_explicit or role or body.symbols[-2:] == ("for", IT.symbol)):
        return
    for measures, members in _parse_measures(body, is_counted):
        if IT.symbol in members.symbols and members.content.symbols != (IT.symbol,):
            yield GroupRequest(measures, members, (names,), role=role)


def _generate_key_requests(
    measures: tuple[Measure, ...], members: Phrase, key: Phrase, verb: Phrase, pattern: str
) -> Iterator[GroupRequest]:
    """The key is a fact of the members, or else a set of its own. The members' last words may be its verb."""
    if not key.has_name:
        keys = tuple(part.trim("determiner", "preposition") for part in key.split("conjunction"))
        for cut in dict.fromkeys([len(members) if verb else _find_verb(members), len(members)]):
            yield GroupRequest(
                measures, members[:cut], keys, members[cut:] + verb, prior=0.98 if cut < len(members) else 0.95
            )
    if members:
        linked = (
            members
            + ("did IT" if pattern == "subject_key" else "in IT" if members.has_word("auxiliary") else "of IT")
            + verb
        )
        yield GroupRequest(measures, linked, (key,), prior=0.85)


def _find_verb(members: Phrase) -> int:
    """Where the verb starts that follows the noun phrase of `members`, if it has no name as its object."""
    for index in range(1, len(members)):
        rest, follows_noun = members[index:], members[index - 1 : index].has_plural
        if (
            not rest.has_name
            and not rest.has_plural
            and (rest.find("verb_phrase") or (follows_noun and rest[:1].content))
            and not members[:index][-1:].has_word("relative")
        ):
            return index
    return len(members)


def _parse_measures(phrase: Phrase, is_counted: bool) -> Iterator[tuple[tuple[Measure, ...], Phrase]]:
    """What is computed, and of which members."""
    parts = phrase.split("measure_conjunction")
    matches = [match for part in parts if (match := part.find("counted") or part.find("aggregated"))]
    if not parts or len(matches) < len(parts):
        yield from [((COUNT,), phrase)] * is_counted
        return
    functions, operands = [get_function(match["function"]) for match in matches], [match["rest"] for match in matches]
    counted = next(
        (rest for function, rest in zip(functions, operands, strict=True) if function == COUNT.function), None
    )
    last = operands[-1].trim("determiner")
    splits = [(last, counted or Phrase())] if functions[-1] == COUNT.function else split_operand(last, counted)
    for attribute, members in splits:
        attributes = [*(rest.trim("determiner") or attribute for rest in operands[:-1]), attribute]
        measures = (
            COUNT if function == COUNT.function else Measure(function, entry)
            for function, entry in zip(functions, attributes, strict=True)
        )
        yield (*measures, *[COUNT] * (is_counted and not counted)), members


def split_operand(operand: Phrase, counted: Phrase | None) -> Iterator[tuple[Phrase, Phrase]]:
    """The attribute and its members: "the budget of the films", "employee salary", or just "salary"."""
    for index, symbol in enumerate(operand.symbols):
        if index and symbol in ("of", "for", "among", "across"):
            yield operand[:index], operand[index + 1 :]
        elif index > 1 and symbol == "in" and not operand[:index].has_word("preposition"):
            yield operand[1:index], operand[:1] + operand[index:]
        elif symbol == POSSESSIVE and POSSESSIVE not in operand[index + 1 :].symbols and index + 1 < len(operand):
            yield operand[index + 1 :], operand[:index]
    if not operand.has_name and IT.symbol not in operand.symbols:
        yield operand, counted or Phrase()
        if len(operand) > 1 and not operand.has_word("preposition"):
            yield operand[1:], operand[:1]


def get_function(words: Phrase) -> AggregateFunction:
    names = (name for name in ("average", "max", "min") if words.has_word(name))
    return AggregateFunction(next(names, "sum" if words else "count"))


def _parse_having(body: Phrase, is_counted: bool) -> Iterator[GroupRequest]:
    """ "Which actors were in four or more of these films, and how many", "teams with an average age over 30"."""
    match = body.find("threshold")
    if not match or not (question := match.before.find("having_question")):
        return
    key, verb, members, threshold = (
        question["key"],
        question["verb"].trim("relative"),
        match.after.trim("preposition"),
        _read_threshold(match),
    )
    if measure := verb.find("having_measure"):
        if not members:
            for attribute, members in split_operand(measure["rest"], None):
                measures = (Measure(get_function(measure["function"]), attribute),)
                yield GroupRequest(measures, members, (key,), threshold=threshold, shows_measures=is_counted)
        return
    if not members or (not is_counted and (members.has_name or verb.content or threshold.sign.startswith("<"))):
        return
    if not is_counted:
        yield GroupRequest((COUNT,), members, (key,), threshold=threshold, shows_measures=False)
        return
    if "as" in members.symbols:
        index = members.symbols.index("as")
        members, verb = members[:index], verb + IT + members[index:]
    elif (cut := _find_verb(members)) < len(members):
        members, verb = members[:cut], verb + members[cut:]
    if verb.has_name:
        # "Worked with A in two films": the name restricts the films.
        index = verb.symbols.index("NAME") - 1
        members, verb = members + verb[index:].trim("trailing_preposition"), Phrase()
    yield GroupRequest((COUNT,), members, (key,), verb, threshold)
    yield GroupRequest((COUNT,), members + make_phrase("of IT"), (key,), threshold=threshold, prior=0.7)


def _read_threshold(match: Match) -> Threshold:
    return Threshold(_SIGNS[" ".join(match["operator"].symbols)], match["count"].words[0].value)

"""Cut the sorting and the limit out of a question."""

from dataclasses import dataclass, replace

from localqa.analyze.rules import ADJECTIVES
from localqa.expand.tables.phrases import Match, Phrase

_NO_PHRASE = Phrase()


@dataclass(frozen=True)
class Sort:
    """`more` and `later` say whether greater numbers and later dates come first; None if the question does not say."""

    key: Phrase = _NO_PHRASE
    more: bool | None = None
    later: bool | None = None
    hints: str = ""  # words in the names of the relations that its adjective may mean
    is_alphabetical: bool = False
    is_superlative: bool = False
    has_adjective_key: bool = False  # "most extensive"
    prefers_descending: bool = False  # a ranking starts with the greatest number

    def is_descending(self, is_date: bool) -> bool:
        if is_date and self.later is None and "age" in self.key.symbols:
            return not self.is_descending(False)
        directions = (self.later, self.more) if is_date else (self.more, self.later)
        return next((entry for entry in directions if entry is not None), self.prefers_descending and not is_date)


@dataclass(frozen=True)
class Directives:
    """`body` is the rest of the question. `required_mask` has the tokens that no unsorted answer accounts for."""

    body: Phrase
    sorts: tuple[Sort, ...] = ()
    limit: int | None = None
    required_mask: int = 0


def strip_request(phrase: Phrase) -> Phrase:
    return phrase.remove("preamble").remove("filler").trim()


def extract_directives(question: Phrase) -> Directives:
    body, sort, is_sorted = strip_request(question), Sort(), False
    command = body.find("sort_command")
    if command:
        body, sort = command.after, Sort(prefers_descending=command["verb"].symbols[0].startswith("rank"))
    next_sorts: list[Sort] = []
    for pattern in (
        "sort_order_of",
        "sort_by",
        "bare_by",
        "sort_range",
        "sort_first",
        "sort_direction",
        "sort_range_alphabetical",
    ):
        if (pattern != "bare_by" or (command and not sort.key)) and (match := body.find(pattern)):
            sort, is_sorted = _update_sort(sort, match), True
            sort = replace(sort, is_alphabetical=True) if pattern == "sort_range_alphabetical" else sort
            body = match.before + _extract_next_sorts(match.after, next_sorts, bool(match["key"]))
    unlimited = body
    body, sort, limit = _extract_limit(body, sort, is_sorted or bool(command))
    limit_mask, has_key = unlimited.mask & ~body.mask, False
    if (command or is_sorted or limit) and (match := body.find("in_order")):
        body, is_sorted = match.remainder, True
    if (command or is_sorted or limit) and not sort.key and (matches := list(body.find_all("bare_by"))):
        sort, has_key = _update_sort(sort, matches[0]), True
        body = matches[0].before + _extract_next_sorts(matches[0].after, next_sorts, True)
    if not (is_sorted or has_key or limit):
        return Directives(strip_request(question))
    required_mask = strip_request(question).mask & ~body.mask & ~limit_mask if is_sorted else 0
    return Directives(strip_request(body), (sort, *next_sorts), limit, required_mask)


def _update_sort(sort: Sort, match: Match) -> Sort:
    """Add the key and the direction that `match` captured."""
    sort = replace(sort, key=sort.key or (match["key"] or match["last_key"]).trim("determiner"))
    if match["verb"].symbols in (("rank",), ("ranked",), ("ranking",)):
        sort = replace(sort, prefers_descending=True)
    if direction := match["direction"]:
        is_descending = direction.has_word("descending") != direction.has_word("reverse")
        hints = ADJECTIVES["early"].hints if direction.has_word("chronological") else sort.hints
        more = None if direction.has_word("chronological") else is_descending
        later = None if "age" in sort.key.symbols else is_descending
        return replace(sort, more=more, later=later, hints=hints, is_alphabetical=direction.has_word("alphabetical"))
    if not (symbols := match["first"].symbols):
        return sort
    is_inverted = symbols[0] in ("least", "fewest")
    if not (adjective := ADJECTIVES.get(symbols[-1])):
        return replace(sort, more=not is_inverted, is_superlative=True)
    more, later = (None if entry is None else entry != is_inverted for entry in (adjective.more, adjective.later))
    return replace(sort, more=more, later=later, hints=sort.hints or adjective.hints, is_superlative=True)


def _extract_next_sorts(phrase: Phrase, sorts: list[Sort], follows_key: bool) -> Phrase:
    """Append the keys that `phrase` starts with to `sorts`: "then by name". Returns the rest."""
    direction = phrase.find("sort_direction")
    direction_words = phrase[: direction.end] if direction and not direction.start else Phrase()
    phrase = phrase[len(direction_words) :]
    while (follows_key or "then" in phrase[:3].symbols) and (match := phrase.find("next_key")):
        sorts.append(_update_sort(Sort(), match))
        phrase = match.after
    return direction_words + phrase


def _extract_limit(body: Phrase, sort: Sort, is_sorted: bool) -> tuple[Phrase, Sort, int | None]:
    for pattern in ("limit_superlative", "limit_predicate", "limit_clause", "limit_top"):
        match = body.find(pattern)
        count = match and match["count"].words[0].value
        if not match or not count or count != int(count) or not 0 < count < 1000:
            continue
        if match["end"]:
            is_top = match["end"].symbols != ("bottom",)
            if not is_top and is_sorted and (sort.more is not None or sort.later is not None):
                break  # the end of an order that is already given
            return match.remainder, replace(sort, prefers_descending=is_top), int(count)
        limited = replace(
            _update_sort(sort, match),
            has_adjective_key=pattern == "limit_superlative" and not match["key"].find("participle"),
        )
        if any(
            None not in pair and pair[0] != pair[1] for pair in ((sort.more, limited.more), (sort.later, limited.later))
        ):
            break  # the rows are chosen in one order and shown in another, so the subject keeps its superlative
        return match.before + match["subject"] + match.after, limited, int(count)
    if match := body.find("limit_single"):
        return match.remainder, _update_sort(sort, match), 1
    return body, sort, None

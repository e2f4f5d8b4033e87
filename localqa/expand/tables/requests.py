"""The segmentations of a question into a subject and the attributes that are asked of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from localqa.analyze.question import POSSESSIVE
from localqa.expand.tables.directives import strip_request
from localqa.expand.tables.names import merge_name_list
from localqa.expand.tables.phrases import IT, WORDS, Phrase

MAX_VERB_LENGTH = 3  # of the words after a subject that belong to its attribute: "was each child *born*"
MAX_SPLIT_COUNT = 3  # of the positions at which one construction is tried


@dataclass(frozen=True)
class Attribute:
    """`expansions` complete `phrase` from its neighbours: "death" in "dates of birth and death"."""

    phrase: Phrase
    expansions: tuple[Phrase, ...] = ()


@dataclass(frozen=True)
class TableRequest:
    """Without `is_explicit`, the words may also be a plain question: "countries with nuclear weapons"."""

    subject: Phrase
    attributes: tuple[Attribute, ...]
    prior: float
    shows_subject: bool = False
    is_explicit: bool = True


def parse_table(body: Phrase, is_sorted: bool) -> list[TableRequest]:
    """The likeliest first."""
    listed = merge_name_list(body)
    if "both" in body.symbols and not (is_sorted or body.has_word("each", "possessive", "request_verb")):
        # "Both" mostly intersects, but not in "the area and capital of both A and B".
        return [request for request in _parse_list(listed.drop("both"), False) if len(request.attributes) > 1]
    requests = [
        *_parse_list(listed, is_sorted),
        *_parse_each(body),
        *_parse_leading_subject(body, is_sorted),
        *_parse_embedded_subject(body, is_sorted),
    ]
    return sorted(requests, key=lambda request: -request.prior)


def _parse_list(body: Phrase, is_sorted: bool) -> Iterator[TableRequest]:
    """ "The capitals of A, B and C"."""
    if "LIST" not in body.symbols:
        return
    is_explicit = is_sorted or body.has_word("each", "distributive")
    if match := body.find("list_prefix"):
        body = match.before + body[match.end - 1 :]
    index = body.symbols.index("LIST")
    attributes = _split_attributes(body.replace(index, IT))
    if (attributes or is_sorted) and not _has_plural_anaphor(body[:index], body[index + 1 :]):
        yield TableRequest(body[index : index + 1], attributes, 1.0, is_sorted, is_explicit or len(attributes) > 1)


def _has_plural_anaphor(before: Phrase, after: Phrase) -> bool:
    """In "the children of A and B with their ages", "their" refers to the children."""
    return (
        not before.trim("preposition").is_empty
        and before.symbols[-1] in WORDS["preposition"]
        and "their" in after.symbols
    )


def _parse_each(body: Phrase) -> Iterator[TableRequest]:
    """ "The area of each county", "when was each of them born", "for each county, give the area"."""
    if not (match := body.find("each_phrase")) or "LIST" in merge_name_list(match["rest"])[:2].symbols:
        return
    rest = match["rest"]
    ends = [*(separator.start for separator in rest.find_all("separator")), len(rest)][:MAX_SPLIT_COUNT]
    if match.before.has_word("wh") and not match.before[-1:].has_word("preposition") and rest.find("verb_phrase"):
        return  # a pronoun: "and when did each start"
    is_clause = (
        match.before.has_word("auxiliary")
        and not match.before[-1:].has_word("preposition")
        and not match.before.find("how_adjective")
    )
    for end in ends:
        # A fronted subject may run into its request: "for each county give the area".
        requests = (
            index
            for index in range(1, end)
            if body.find("fronted_each") and rest[index:].starts_with("request_verb", "wh")
        )
        verbs = (
            index
            for index in range(max(end - MAX_VERB_LENGTH, 1), end)
            if is_clause and _starts_verb(match.before, rest, index)
        )
        for cut in dict.fromkeys([*requests, *verbs]) or [end]:
            attributes = _split_attributes(
                match.before
                + "of" * (match["marker"].symbols == ("per",))
                + IT
                + "," * bool(body.find("fronted_each"))
                + rest[cut:]
            )
            if attributes and not rest[:cut].is_empty and rest[:cut].symbols != ("NAME",):
                yield TableRequest(
                    rest[:cut].trim(),
                    attributes,
                    0.96 if end == ends[0] else 0.8,
                    not match.before.trim("preposition"),
                )


def _starts_verb(clause: Phrase, rest: Phrase, index: int) -> bool:
    """Whether the verb of `clause` may start at `index` of `rest`, which starts with its subject."""
    is_possible = rest.symbols[index - 1] != POSSESSIVE and rest.symbols[index] not in ("NAME", POSSESSIVE)
    return is_possible and bool(rest[index:].find("verb_phrase") or {"do", "does", "did"} & set(clause.symbols))


def _parse_leading_subject(body: Phrase, is_sorted: bool) -> Iterator[TableRequest]:
    """ "The provinces with their capitals", "Alien: director, composer"."""
    if is_sorted:
        yield TableRequest(body, (), 0.6 if body.find("separator") else 0.95, True)
    elif (match := body.find("by_columns")) and match.before[-1:].has_plural and not match.before.has_word("wh"):
        attributes = _split_attributes(match["key"])
        yield TableRequest(match.before, attributes, 0.9, True, len(attributes) > 1)
    for index, match in enumerate(list(body.find_all("separator"))[:MAX_SPLIT_COUNT]):
        subject, rest = match.before.remove("topic"), match.after
        if (
            subject.is_empty
            or subject.find("inner_clause")
            or rest.has_name
            or (subject.has_word("each") and not subject.starts_with("each"))
        ):
            continue
        first = rest.split("conjunction")[0] if rest.trim() else rest
        is_marked = rest.has_word("pronoun", "possessive") or "her" in rest.symbols or rest.starts_with("request_verb")
        attributes = _split_attributes(rest)
        is_explicit = is_sorted or is_marked or (len(attributes) > 1 and not first.find("wh_head"))
        is_plain = not is_explicit and (
            not match["link"] or subject.starts_with("wh") or rest.symbols[:1] in (("a",), ("an",), ("any",), ("no",))
        )
        if (
            len(attributes) > (subject.trim("determiner").symbols == ("NAME",) and not rest.has_word("plural_pronoun"))
            and not is_plain
        ):
            prior = 0.97 if match["link"] or rest.has_word("plural_pronoun") else 0.85
            prior *= 0.9**index
            yield TableRequest(subject.trim("each"), attributes, prior, subject.symbols != ("NAME",), is_explicit)


def _parse_embedded_subject(body: Phrase, is_sorted: bool) -> Iterator[TableRequest]:
    """ "The capital and area of Chile", "Chile's capital and area", "when and where was Marx born"."""
    for start, end in dict.fromkeys(_find_subject_spans(body)):
        before, subject, after = body[:start], body[start:end], body[end:]
        attributes = _split_attributes(before + IT + after)
        is_linked = after.symbols[:1] not in ((), (POSSESSIVE,)) and not before.has_word("wh", "auxiliary")
        is_linked |= any(match["link"] for part in (before, after) for match in part.find_all("separator"))
        has_other_name = before.has_name or after.has_name
        if (
            len(attributes) > (not is_sorted)
            and not is_linked
            and not has_other_name
            and not subject.is_empty
            and not after.has_word("plural_pronoun")
        ):
            yield TableRequest(subject, attributes, 0.9 if len(attributes) > 1 else 0.55)


def _find_subject_spans(body: Phrase) -> Iterator[tuple[int, int]]:
    symbols = body.symbols
    conjunctions = [match.start for match in body.find_all("conjunction")]
    starts = [index + 1 for index, symbol in enumerate(symbols) if symbol in ("of", "for")]
    for start in [start for start in starts if start > min(conjunctions, default=0)][:MAX_SPLIT_COUNT]:
        yield start, len(body)
    if possessives := [
        index for index, symbol in enumerate(symbols) if symbol == POSSESSIVE and index < min(conjunctions, default=0)
    ]:
        copula = body.find("copula")
        yield copula.end if copula else 0, possessives[-1]
    if symbols.count("NAME") == 1 and not body[(end := symbols.index("NAME") + 1) :][:1].has_plural:
        yield end - 1, end


def _split_attributes(phrase: Phrase) -> tuple[Attribute, ...]:
    parts = [_clean_attribute(part) for part in phrase.split("separator")]
    parts = [part for part in parts if part.find("wh_head") or set(part.content.symbols) - {IT.symbol}]
    return tuple(_complete_attribute(parts, index) for index in range(len(parts)))


def _clean_attribute(phrase: Phrase) -> Phrase:
    """A clause with IT in it if it has a pronoun, or else a bare noun phrase."""
    phrase = strip_request(phrase).trim("distributive").drop(*WORDS["distinct"])
    if (copula := phrase.find("copula")) and (
        copula.after.starts_with("determiner") or copula.after.symbols[:2] == (IT.symbol, POSSESSIVE)
    ):
        phrase = copula.after
    if IT.symbol in phrase.symbols or not phrase.find("wh_head") or phrase.remove("each_suffix").has_word("pronoun"):
        phrase = phrase.remove("each_suffix")
    if not phrase.find("wh_head"):
        phrase = phrase.trim("determiner")
        phrase = phrase[2:] if phrase.symbols[:2] == (IT.symbol, POSSESSIVE) else phrase
        owner_length = 2 + (phrase.symbols[-2:-1] == ("the",))
        if phrase.symbols[-1:] == (IT.symbol,) and phrase.symbols[-owner_length:][0] in ("of", "for"):
            phrase = phrase[:-owner_length]
    for index, symbol in enumerate(phrase.symbols):
        if IT.symbol not in phrase.symbols and symbol in WORDS["pronoun"] | WORDS["possessive"]:
            return phrase.replace(index, "IT 's" if symbol in WORDS["possessive"] else IT)
    return phrase


def _complete_attribute(parts: list[Phrase], index: int) -> Attribute:
    part, previous, following = parts[index], parts[index - 1] if index else Phrase(), parts[index + 1 :]
    if part.find("bare_wh"):
        # "When and where was he born", "where did he die, and of what".
        for clause in (*following, *reversed(parts[:index])):
            if (head := clause.find("wh_head")) and head.after:
                return Attribute(part + head.after)
    if part.has_word("sum", "average", "max", "min") and len(part) == 1:
        # "The lowest and highest salary".
        measures = (other[1:] for other in following if other[1:] and other.starts_with("sum", "average", "max", "min"))
        return Attribute(part + next(measures, Phrase()))
    if len(part) > 1:
        return Attribute(part)
    expansions = [part + other[1:] for other in following[:2] if len(other) > 1][:1]
    return Attribute(part, (*expansions, *([previous[:-1] + part] if len(previous) > 1 else [])))

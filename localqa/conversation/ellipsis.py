"""Complete a fragment such as "and Germany?" from the question before it."""

import re
from collections.abc import Iterator, Sequence

from localqa.conversation.turn import Attempt, Turn
from localqa.result import Link

_OPENER = re.compile(r"\s*(?:(?:and|but|so)\b[\s,]*(?:(?:what|how) about\b)?|(?:what|how) about\b)\s*", re.I)
_WHOLE_QUESTION = re.compile(
    r"(?:\w+ )?(?:who|whom|whose|what|which|when|where|why|how)\b|(?:is|are|was|were|do|does|did|has|have|list)\b", re.I
)
_LISTING_REQUEST = re.compile(
    r"\s*(?:(?:who|what|which) (?:are|were) (?:they|those)|(?:list|name|show) them|which ones)\W*", re.I
)
_HOW_MANY = re.compile(r"\bhow many\b", re.I)
_PREPOSITION = re.compile(r"(?:of|in|for|by|from|at|on|with|to)\s+", re.I)
_ARTICLE = re.compile(r"\bthe\s+$", re.I)


def strip_opener(question: str) -> str:
    """Remove a leading conjunction, as in "And where did she die?"."""
    opener = _OPENER.match(question)
    return question[opener.end() :] if opener and question[opener.end() :].strip(" ?.!") else question


def extract_fragment(question: str) -> str | None:
    rest = strip_opener(question)
    return None if rest == question or _WHOLE_QUESTION.match(rest) else rest.rstrip(" ?.!")


def rewrite_count_as_listing(question: str, previous: Turn) -> Attempt | None:
    """After a count, "who are they?" asks for the counted entities."""
    count_attempt = previous.meant
    if _LISTING_REQUEST.fullmatch(question) and _HOW_MANY.search(count_attempt.question):
        return Attempt(_HOW_MANY.sub("Which", count_attempt.question, count=1), count_attempt.bindings)
    return None


def complete_fragment(fragment: str, links: Sequence[Link], previous: Turn) -> list[Attempt]:
    """The `previous` question with `fragment` substituted for each link of the same kind as one of its `links`."""
    kinds = _get_link_kinds(fragment, links)
    attempts = [_replace_link(previous, link, fragment) for link in _sort_links(previous) if link.kind in kinds]
    if "relation" in kinds:
        attempts += _apply_to_topic(fragment, previous)
    if _PREPOSITION.match(fragment) and not attempts:
        attempts.append(Attempt(f"{previous.meant.question.rstrip(' ?.!')} {fragment}?", previous.meant.bindings))
    return list({attempt.question: attempt for attempt in attempts}.values())


def _get_link_kinds(fragment: str, links: Sequence[Link]) -> set[str]:
    """The kinds of the fragment's longest links. An unlinked fragment counts as an unknown entity."""
    max_length = max((len(link.text) for link in links), default=0)
    kinds: set[str] = {link.kind for link in links if len(link.text) == max_length}
    if not fragment.islower() or _PREPOSITION.match(fragment):
        return kinds or {"entity"}
    # Out of context, "the population" links to nothing or to a homonym, so common words are tried as a relation.
    return (kinds - {"entity"} if fragment.startswith("the ") and "class" in kinds else kinds) | {"relation"}


def _sort_links(previous: Turn) -> list[Link]:
    """The links of `previous` from last to first, since a question tends to end with its topic."""
    return sorted(previous.result.links, key=lambda link: -link.start)


def _replace_link(previous: Turn, link: Link, fragment: str) -> Attempt:
    question = previous.meant.question
    before, after = question[: link.start], question[link.end :]
    words = _PREPOSITION.sub("", fragment, count=1) if _PREPOSITION.match(fragment) else fragment
    if link.kind == "entity" or words.lower().startswith("the "):
        before = _ARTICLE.sub("", before)
    if link.text.lower() in ("his", "its", "their") or (link.text.lower() == "her" and after[:2].strip().isalpha()):
        words += "'s"
    bindings = {phrase: iris for phrase, iris in previous.meant.bindings.items() if phrase != link.text}
    return Attempt(before + words + after, bindings)


def _apply_to_topic(fragment: str, previous: Turn) -> Iterator[Attempt]:
    """Ask for the relation `fragment` of the previous topic: "And the spouse?" after "Where was Ada Lovelace born?"."""
    for topic in [link for link in _sort_links(previous) if link.kind == "entity"][:1]:
        relation = fragment if fragment.lower().startswith("the ") else f"the {fragment}"
        iris = previous.meant.bindings.get(topic.text, [topic.value])
        name = topic.label if len(iris) == 1 else topic.text
        yield Attempt(f"What is {relation} of {name}?", {name: iris})

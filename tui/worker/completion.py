"""Entity name completion for the text before the cursor."""

import re
from dataclasses import dataclass

from localqa.result import Item
lazy from localqa import KnowledgeBase

MAX_COMPLETION_COUNT = 8
MAX_NAME_WORD_COUNT = 6
MIN_PREFIX_LENGTH = 3
# Large graphs have an entity named after each of these words, which is not a useful completion.
_STOP_WORDS = re.findall(
    r"\w+",
    """a about after all an and any are as at before born by did die died do does for from give had has have he her
    him his how in is it its list many me most much name not of on or she show than that the their them there these
    they this those to was were what when where which who whom whose why with""",
)


@dataclass(frozen=True, slots=True)
class Completion:
    """The item's label replaces the text from `start` up to the cursor."""

    start: int
    item: Item


def find_completions(kb: KnowledgeBase, prefix: str) -> list[Completion]:
    """Complete the longest word suffix of `prefix` that starts a name."""
    if prefix.endswith(("?", "!")):
        return []
    for word in list(re.finditer(r"(?<![\w'’])\w", prefix))[-MAX_NAME_WORD_COUNT:]:
        fragment = prefix[word.start() :]
        if _can_be_name(fragment, word.start()) and (items := kb.complete(fragment, MAX_COMPLETION_COUNT)):
            return [Completion(word.start(), item) for item in items if not _is_finished_name(fragment, item)]
    return []


def _can_be_name(fragment: str, start: int) -> bool:
    first, *others = words = fragment.casefold().split()
    if len(fragment.strip()) < MIN_PREFIX_LENGTH:
        return False
    if start > 0 and fragment[0].isupper():
        return True
    if first in _STOP_WORDS and first not in ("the", "a", "an"):
        return False
    if others and first not in _STOP_WORDS:
        return True
    return not any(word.startswith(words[-1]) for word in _STOP_WORDS)


def _is_finished_name(fragment: str, item: Item) -> bool:
    """Whether `fragment` is the full label followed by a space."""
    return fragment.endswith(" ") and len(item.label) < len(fragment)

"""Detect a question in another language than English, by its script and its function words."""

import runpy
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

import spacy

from localqa.analyze.question import Question
from localqa.analyze.rules import LIGHT_WORDS, STOP_WORDS
from localqa.store.spelling import fold

# Those of spaCy's languages that use the Latin script and have many speakers.
_LANGUAGES = "af ca cs da de es et eu fi fr hr hu id it lt lv nb nl pl pt ro sk sl sq sv tl tr vi".split()  # noqa: SIM905
_ONLY_ENGLISH = frozenset(
    {"the", "what", "which", "who", "whom", "whose", "where", "when", "how", "does", "did", "with", "and", "from"}
)
_MIN_CONTENT_WORD_LENGTH = 4  # shorter words of most languages are also English words or abbreviations


def is_foreign(question: Question, name_mask: int, is_english_word: Callable[[str], bool]) -> bool:
    """Whether the words outside `name_mask` fit another language better than English."""
    if question.get_word(0) in _ONLY_ENGLISH and question.words[0] != "the":
        return False
    # Up to two words between capitalized ones belong to the name: "Lord of the Rings".
    name_mask |= (name_mask << 1 | name_mask << 2) & (name_mask >> 1 | name_mask >> 2) & _get_stop_word_mask(question)
    words = [word for index, word in enumerate(question.words) if not name_mask >> index & 1 and not word[0].isdigit()]
    if not words or not _ONLY_ENGLISH.isdisjoint(words):
        return False
    function_words = {word for word in words if word in STOP_WORDS or word in LIGHT_WORDS}
    english_words = function_words | {
        word for word in words if len(word) >= _MIN_CONTENT_WORD_LENGTH and is_english_word(word)
    }
    other_words = set(words) - english_words
    if sum(not _is_latin(word) for word in other_words) > len(english_words):
        return True
    if not other_words or len(words) < 2:
        return False
    for stop_words in _load_stop_words():
        foreign_count = len(stop_words.intersection(words) - function_words)
        unexplained_count = len(other_words - stop_words)
        if (
            foreign_count > len(english_words - stop_words)
            and len(stop_words.intersection(words)) + unexplained_count > 1
        ):
            return True
    return False


def _get_stop_word_mask(question: Question) -> int:
    return sum([1 << index for index, token in enumerate(question.tokens) if not token.weight])


def _is_latin(word: str) -> bool:
    return word.isascii() or unicodedata.name(word[0], "").startswith("LATIN")


@cache
def _load_stop_words() -> list[frozenset[str]]:
    # An import would also run each language's package, which compiles its tokenizer rules and takes seconds in all.
    directory = Path(spacy.__file__).with_name("lang")
    modules = (runpy.run_path(str(directory / language / "stop_words.py")) for language in _LANGUAGES)
    return [frozenset(map(fold, module["STOP_WORDS"])) for module in modules]

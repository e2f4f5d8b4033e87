"""Normalization of names and questions: lower case, no accents, no punctuation."""

import re
import unicodedata
from urllib.parse import unquote

# Letters that Unicode does not decompose.
RESPELLED = {"ø": "o", "ß": "ss", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ς": "σ"}
_RESPELLING_TABLE = str.maketrans(RESPELLED)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
WORD = re.compile(r"[^\W_]+[+#]*")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _NON_ASCII.sub(_fold_match, text).lower()


def _fold_match(match: re.Match[str]) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", match[0]) if unicodedata.category(letter)[0] != "M")
    return "".join(letters).lower().translate(_RESPELLING_TABLE)


def split_words(text: str) -> list[str]:
    return WORD.findall(fold(text).replace("&", " and "))


def make_name_key(text: str) -> str:
    """The words of `text` without spaces, so "Spider-Man", "spider man" and "Spiderman" have the same key."""
    return "".join(split_words(text))


def split_camel_case(text: str) -> str:
    return _CAMEL_CASE_BOUNDARY.sub(" ", text)


def get_name_from_iri(iri: str) -> str:
    local_name = unquote(re.split(r"[#/:]", iri.rstrip("/#"))[-1])
    return local_name.replace("_", " ") if "_" in local_name else split_camel_case(local_name)

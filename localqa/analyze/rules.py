"""The analyzer's rules, read from `rules.toml`."""

import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

RULES = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))
STOP_WORDS, LIGHT_WORDS, PREPOSITIONS = (
    frozenset(RULES["words"][key].split()) for key in ("empty", "light", "prepositions")
)
# For each trigger kind, the comparison operator for numbers and for dates.
COMPARISON_SIGNS = {
    "greater": (">", None),
    "less": ("<", None),
    "at_least": (">=", None),
    "at_most": ("<=", "<="),
    "before": (None, "<"),
    "after": (None, ">"),
    "since": (None, ">="),
    "same_year": (None, "="),
    "between": ("between", "between"),
}
_SUFFIX = re.compile(r"(?<=...)(ings?|ed|ions?|ors?|ers?|es?|(?<!s)s)$")


@dataclass(frozen=True, slots=True)
class Adjective:
    """`degree` is 0 (plain), 1 (comparative) or 2. `more` and `later` are its direction for numbers and dates."""

    degree: int
    more: bool | None
    later: bool | None
    hints: str


ADJECTIVES = {
    form: Adjective(degree, entry.get("more"), entry.get("later"), entry["hints"])
    for entry in RULES["adjectives"]
    for forms in entry["forms"]
    for degree, form in enumerate(forms.split())
    if form != "-"
}
HINTS: dict[str, str] = RULES["hints"] | {form: adjective.hints for form, adjective in ADJECTIVES.items()}


def get_singulars(word: str) -> list[str]:
    """The possible singular forms of `word`."""
    if word in ("people", "men", "women", "children", "wives"):
        return [RULES["irregular"][word]]
    if len(word) < 4 or not word.endswith("s") or word.endswith("ss"):
        return []
    if word.endswith("ves"):
        return [word[:-1], word[:-3] + "f"]
    if word.endswith("ies"):
        return [word[:-3] + "y", word[:-1]]
    return [word[:-2], word[:-1]] if word.endswith(("ches", "shes", "sses", "xes", "oes")) else [word[:-1]]


@lru_cache(65536)
def get_base_forms(word: str) -> tuple[str, ...]:
    """The possible singular forms of `word`, and the words that it may be derived from."""
    forms = get_singulars(word)
    singular = forms[-1] if forms else word
    derivations = (pair for pair in RULES["derivations"].items() if len(singular) > 6 and singular.endswith(pair[0]))
    return (*forms, *(singular.removesuffix(suffix) + base for suffix, bases in derivations for base in bases))


@lru_cache(65536)
def stem(word: str) -> str:
    """The stem of `word`, which is equal for "direct", "directed" and "directors"."""
    root = _SUFFIX.sub("", re.sub(r"(?<=..)ie[sd]$", "y", RULES["irregular"].get(word, word)))
    root = re.sub(r"(?<=..)ie?$", "y", root)
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root

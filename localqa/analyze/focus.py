"""The expected answer type of a question, and its focus: the nouns that name the answer's class."""

from localqa.analyze.question import POSSESSIVE, Question, get_first_index, get_token_indices, make_mask
from localqa.analyze.rules import ADJECTIVES, RULES

_ANSWER_TYPES = {
    **dict.fromkeys(("who", "whom", "whose", "whos"), "person"),
    "where": "place",
    "when": "date",
}
_UNTYPED_WH_WORDS = ("what", "which", "whats", "how")
_WH_WORDS = frozenset((*_ANSWER_TYPES, *_UNTYPED_WH_WORDS))
BE_AND_HAVE_FORMS = frozenset({"is", "are", "was", "were", "has", "have", "had"})
_TIME_NOUNS = ("year", "years", "date", "day", "month", "century", "decade", "birthday", "dates")
_REQUEST_VERBS = frozenset(RULES["words"]["requests"].split())
_MAX_FOCUS_LENGTH = 3


def is_yes_no_question(question: Question) -> bool:
    """Whether a `yes_no` trigger applies. It does not in a request, a choice ("A or B?") or a wh-question."""
    if not (trigger_mask := question.get_trigger_mask("yes_no")):
        return False
    words, start, wh_indices = question.words, get_first_index(trigger_mask), _find_wh_indices(question)
    has_addressee = question.get_word(start + 1) in ("you", "anyone", "u") and trigger_mask.bit_count() == 1
    is_request = has_addressee and not _REQUEST_VERBS.isdisjoint(words[start + 2 : start + 5])
    is_choice = "or" in words and not {"there", "any", "either", "false", "no", "not"} & set(words)
    is_wh_question = wh_indices and (wh_indices[0] < start or wh_indices[-1] == len(words) - 1)
    return not (is_request or is_choice or is_wh_question)


def find_answer_type(question: Question) -> tuple[str, int]:
    """The answer type and the focus mask of a `question` that is not a yes/no question."""
    start = _find_main_wh_index(question)
    word, next_word = question.get_word(start), question.get_word(start + 1)
    count_mask = question.get_trigger_mask("count")
    focus_mask = _find_nouns(question, count_mask.bit_length() if count_mask else start + 1, word in _ANSWER_TYPES)
    if count_mask or (word == "how" and (next_word == "much" or next_word in ADJECTIVES)):
        return "number", focus_mask
    if focus_mask and question.get_word(focus_mask.bit_length() - 1) in _TIME_NOUNS:
        return "date", focus_mask
    return _ANSWER_TYPES.get(word, "thing"), focus_mask


def _find_wh_indices(question: Question) -> list[int]:
    return [index for index, token in enumerate(question.tokens) if token.word in _WH_WORDS and not token.capital]


def _find_main_wh_index(question: Question) -> int:
    """The index of the main clause's wh-word, or -1."""
    wh_indices = _find_wh_indices(question)
    # A later "who" or "where" opens a relative clause, unless it opens or ends a clause of its own.
    for index in wh_indices:
        is_initial = question.get_weight(make_mask(0, index)) < 1 or question.tokens[index].opens_clause
        if is_initial or index >= len(question.tokens) - 2:
            return index
    return next((index for index in wh_indices if question.words[index] in _UNTYPED_WH_WORDS), -1)


def _is_possessor_focus(question: Question, possessor_mask: int) -> bool:
    """ "Which country's capital is X" asks for the country, and "what is X's capital" for the capital."""
    has_verb = not BE_AND_HAVE_FORMS.isdisjoint(question.words[possessor_mask.bit_length() :])
    previous_word = question.get_word(get_first_index(possessor_mask) - 1)
    return bool(possessor_mask) and previous_word in ("which", "what") and has_verb


def _find_nouns(question: Question, start: int, needs_article: bool) -> int:
    """The mask of the first run of content words from `start`, or 0 if a verb such as "did" precedes it."""
    mask, has_article = 0, False
    for index, token in enumerate(question.tokens[start:], start):
        if token.weight >= 1 or token.word in ("people", "person"):
            if (needs_article and not has_article) or len(get_token_indices(mask)) == _MAX_FOCUS_LENGTH:
                break
            mask |= 1 << index
        elif token.word == POSSESSIVE and not _is_possessor_focus(question, mask):
            mask, has_article = 0, True
        elif mask or token.word in ("did", "does", "do", "has", "have"):
            break
        else:
            has_article |= token.word in ("the", "a", "an")
    return mask

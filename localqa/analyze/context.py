"""Classify the text around a request: a courtesy, a remark about the speaker's situation, or a constraint."""

import re
from collections.abc import Sequence
from itertools import pairwise

from localqa.analyze.question import POSSESSIVE, Token
from localqa.analyze.rules import RULES, get_singulars
from localqa.store.vocabulary import load_units

_RULES = RULES["requests"]
_OCCASIONS, _TIME_WORDS, _MEDIA = (frozenset(_RULES[key].split()) for key in ("situations", "times", "media"))
SITUATION_WORDS = _OCCASIONS | _TIME_WORDS | _MEDIA
_COURTESY_WORDS = frozenset(_RULES["courtesies"].split())
INQUIRY_VERBS = frozenset(_RULES["inquiry_verbs"].split())
FILLERS = frozenset(_RULES["fillers"].split())
_FRAME_WORDS = INQUIRY_VERBS | FILLERS | frozenset(_RULES["courtesy_padding"].split())
_ASIDE, _CONSTRAINT, _BACK_REFERENCE = (
    re.compile(_RULES[key], re.VERBOSE) for key in ("aside", "constraint", "back_reference")
)
_INTERJECTIONS = frozenset(_RULES["interjections"].split())
_SPEAKER_WORDS = frozenset({"i", "im", "ive", "me", "my", "we", "us", "our", "you", "your"})
_SCOPE_PREPOSITIONS = frozenset({"in", "among", "of", "at", "within", "from", "with", "on", "for", "across", "per"})
_TITLE_WORDS = frozenset({"way", "also", "thing", "sorry", "help", "hello", "mind", "hope", "trouble"})
_PRONOUNS = frozenset({"he", "him", "his", "she", "her", "it", "its"})
_PAST_VERBS = frozenset({"was", "were", "did", "had", "won", "led", "held", "wrote", "ran", "became"})
_DATE = re.compile(r"\b(?:in|during|since|before|after|until|is|was|s|year) (?:the )?(?:\w+ )?[0-9]{2,4}")


def get_words(tokens: Sequence[Token]) -> list[str]:
    """The words of `tokens`, with "_" for each word of a name, so that a title is not taken for a phrase."""
    words = ["_" if is_name(token) else token.word for token in tokens]
    # The "I" of "Elizabeth I" is no pronoun.
    return [
        "_" if word == "i" and index and words[index - 1] == "_" and not tokens[index].opens_clause else word
        for index, word in enumerate(words)
    ]


def is_name(token: Token) -> bool:
    """Whether `token` is capitalized, and is not a weekday or a common word that opens a clause."""
    if not token.capital or token.word in _TIME_WORDS:
        return False
    return not token.opens_clause or not any(
        token.word in words for words in (_COURTESY_WORDS, _FRAME_WORDS, SITUATION_WORDS)
    )


def is_courtesy(tokens: Sequence[Token]) -> bool:
    """Whether `tokens` are only a greeting, an apology, thanks or a remark such as "and I didn't know"."""
    words = [token.word for token in tokens]
    if words[:1] == ["dear"] or (words[:1] in (["hi"], ["hello"], ["hey"], ["thanks"]) and len(words) == 2):
        return len(words) <= 4
    is_remark = not INQUIRY_VERBS.isdisjoint(words) or not any(token.weight for token in tokens)
    has_marker = not _COURTESY_WORDS.isdisjoint(words) or (is_remark and not _SPEAKER_WORDS.isdisjoint(words))
    has_marker |= (FILLERS | INQUIRY_VERBS).issuperset(words) and len(words) < 3
    if len(words) == 1 and words[0] in _INTERJECTIONS:
        return True
    return has_marker and all(
        (token.word in _COURTESY_WORDS or token.word in _FRAME_WORDS or token.word in _TIME_WORDS or not token.weight)
        and not is_name(token)
        and token.word not in ("he", "she", "him", "her", "his", "they", "them", "their", "who", "where", "when")
        for token in tokens
    )


def is_closing(tokens: Sequence[Token]) -> bool:
    """Whether `tokens` are a courtesy that cannot be the end of a title or of a condition."""
    words = [token.word for token in tokens]
    is_remark = words[0] in ("and", "but", "because", "if", "do", "can", "any", "sorry")
    return is_courtesy(tokens) and (is_remark or not _COURTESY_WORDS.isdisjoint(set(words) - _TITLE_WORDS))


def is_situational(tokens: Sequence[Token]) -> bool:
    """Whether `tokens` are about the speaker, the addressee or the occasion for asking."""
    words = get_words(tokens)
    if not _OCCASIONS.isdisjoint(words):
        # "The meeting is long" and "Report 7 was filed by Ann" may be about the graph's own meetings and reports.
        is_statement = words[0] == "the" or ("_" in words and words[0] not in ("for", "as", "this", "it", "just"))
        return not is_statement or not _SPEAKER_WORDS.isdisjoint(words)
    if _ASIDE.search(" ".join(words)) and not any(word == "_" or word[0].isdigit() for word in words):
        return True
    # "Among our customers" and "in my team" give the scope of the question.
    is_scope = bool(words) and words[0] in _SCOPE_PREPOSITIONS and {"i", "we"}.isdisjoint(words)
    return not is_scope and not (_SPEAKER_WORDS.isdisjoint(words) and {"anyone", "anybody"}.isdisjoint(words))


def has_constraint(context: Sequence[Token], request: Sequence[Token], is_trailing: bool = False) -> bool:
    """Whether `context` may change what `request` asks for. A pronoun's antecedent is the linker's to resolve."""
    context_text, request_text = " ".join(get_words(context)), " ".join(get_words(request))
    if _CONSTRAINT.search(context_text) or _has_answer_unit(context):
        return True
    if is_trailing and re.search(r"\b(?:he|she|they|it (?:was|has|came))\b", context_text):
        return True
    if is_trailing and not re.search(r"\b(?:i|im|my)\b|^(?:it|this) (?:is|'s) for\b", context_text):
        return True
    if not _has_topic(context):
        return False
    if _BACK_REFERENCE.search(request_text) or (_DATE.search(context_text) and _is_time_dependent(request)):
        return True
    has_pronoun = not is_trailing and not _PRONOUNS.isdisjoint(request_text.split())
    return not has_pronoun and not _has_subject(request, is_lower_case=not any(token.capital for token in context))


def _has_answer_unit(tokens: Sequence[Token]) -> bool:
    """As in "I need it in miles"."""
    return any(
        first.word == "in" and (second.word in load_units() or second.word in ("square", "degrees", "metric"))
        for first, second in pairwise(tokens)
    )


def _has_topic(tokens: Sequence[Token]) -> bool:
    """Whether `tokens` have a name, a number or a noun phrase that a question could be about."""
    previous_word = ""
    for token in tokens:
        is_content = token.weight == 1 and not any(
            token.word in words for words in (SITUATION_WORDS, _COURTESY_WORDS, _FRAME_WORDS)
        )
        is_noun = previous_word in ("the", "our", "about", "on", "of", "in", "at") or get_singulars(token.word)
        if is_name(token) or token.word[0].isdigit() or (is_content and is_noun):
            return True
        previous_word = token.word
    return False


def _has_subject(request: Sequence[Token], is_lower_case: bool) -> bool:
    """Whether `request` names what it is about. Without capitals to go by, the shape of the phrase decides."""
    if any(token.capital for token in request[1:]):
        return True
    runs = re.findall("x+", "".join("x" if token.weight == 1 or token.word == POSSESSIVE else " " for token in request))
    return is_lower_case and (len(runs) > 1 or any(len(run) > 2 for run in runs))


def _is_time_dependent(request: Sequence[Token]) -> bool:
    """Whether `request` is in the past tense, has no date of its own, and asks for neither a date nor a location."""
    words = [token.word for token in request]
    is_past = any(word in _PAST_VERBS or word.endswith("ed") for word in words)
    return is_past and words[0] not in ("when", "where") and not any(word[0].isdigit() for word in words)

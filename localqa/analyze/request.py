"""Find the request in a message: the part that asks, without greetings, polite frames and context sentences.

Text is only dropped if it is recognizably about the speaker's situation and has no sign of a constraint. Otherwise
its words stay in the question, where an answer must account for them.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from localqa.analyze.context import (
    FILLERS,
    INQUIRY_VERBS,
    SITUATION_WORDS,
    get_words,
    has_constraint,
    is_closing,
    is_courtesy,
    is_name,
    is_situational,
)
from localqa.analyze.question import Token
from localqa.analyze.rules import PREPOSITIONS, RULES
from localqa.analyze.tokenizer import ends_with_full_stop, tokenize

_RULES = RULES["requests"]
_WH_WORDS, _AUXILIARIES, _IMPERATIVES = (
    frozenset(_RULES[key].split()) for key in ("wh_words", "auxiliaries", "imperatives")
)
_FRAME, _ASSERTION = (re.compile(_RULES[key], re.VERBOSE) for key in ("frame", "assertion"))
_PARTICIPANTS = frozenset({"i", "we", "you", "u", "anyone", "anybody", "someone", "somebody"})
_DASH = re.compile(r"\s[-–]+\s|\n|\.\.\.|…")


class _Clause(NamedTuple):
    """The tokens from `start` up to `end`. `terminator` is the mark that ends a sentence after them, or ""."""

    start: int
    end: int
    terminator: str


def extract_request(text: str) -> tuple[int, int]:
    """The character range of the request in `text`."""
    tokens = tokenize(text)
    start, end = find_request(text, tokens)
    return tokens[start].start if start else 0, tokens[end - 1].end if end < len(tokens) else len(text)


def slice_tokens(text: str, tokens: Sequence[Token], start: int, end: int) -> Sequence[Token]:
    """`tokens[start:end]`, with the first one marked as the start of a sentence."""
    if not 0 < start < end:
        return tokens[start:end]
    first = tokens[start]
    capital = first.capital and first.word not in _IMPERATIVES and not _get_terminator(text, tokens, start)
    return [replace(first, opens_clause=True, capital=capital), *tokens[start + 1 : end]]


def find_request(text: str, tokens: Sequence[Token]) -> tuple[int, int]:
    """The range of the request among the `tokens` of `text`."""
    if not tokens or (
        tokens[0].word in _WH_WORDS and not any(token.opens_clause for token in tokens[1:]) and not _DASH.search(text)
    ):
        return 0, len(tokens)
    clauses = _split_clauses(text, tokens)
    for position, clause in enumerate(clauses):
        if (start := _find_request_start(tokens, clauses, position)) is not None:
            end = _find_request_end(tokens, clauses[position:], start)
            return _find_constraint_start(tokens, [*clauses[:position], _Clause(clause.start, start, "")], end), end
    return 0, len(tokens)


def _get_terminator(text: str, tokens: Sequence[Token], end: int) -> str:
    """The mark that ends a sentence before the token index `end`, or ""."""
    previous = tokens[end - 1]
    gap = text[previous.end : tokens[end].start if end < len(tokens) else None]
    if mark := next((mark for mark in "?!" if mark in gap), ""):
        return mark
    # A short word before a full stop is an initial or an abbreviation, unless it is a function word: "about it."
    is_function_word = ". " in gap and len(previous.word) > 1 and not previous.weight
    is_before_question = ". " in gap and end < len(tokens) and tokens[end].word in _WH_WORDS
    is_final = end == len(tokens) or is_function_word or is_before_question or ends_with_full_stop(previous.word, gap)
    return "." if is_final else ""


def _split_clauses(text: str, tokens: Sequence[Token]) -> list[_Clause]:
    """Split at punctuation, and before a conjunction that introduces a question or a remark of the speaker."""
    clauses, start = [], 0
    for index, (previous, token) in enumerate(pairwise(tokens), 1):
        gap = text[previous.end : token.start]
        terminator = "" if gap == " " else _get_terminator(text, tokens, index)
        next_word = tokens[index + 1].word if index + 1 < len(tokens) else ""
        is_conjoined = token.word in ("but", "so", "and", "because") and next_word in ("i", "we")
        is_conjoined |= token.word in ("but", "so") and (next_word in _WH_WORDS or next_word in _AUXILIARIES)
        if token.opens_clause or terminator or (is_conjoined and not token.capital) or _DASH.search(gap):
            clauses.append(_Clause(start, index, terminator))
            start = index
    return [*clauses, _Clause(start, len(tokens), _get_terminator(text, tokens, len(tokens)))]


def _find_request_start(tokens: Sequence[Token], clauses: list[_Clause], position: int) -> int | None:
    """The index at which `clauses[position]` starts to ask, or None if it asks nothing."""
    start, end, _ = clauses[position]
    if is_courtesy(tokens[start:end]):
        return None
    while start < end - 1 and tokens[start].word in FILLERS and not tokens[start + 1].capital:
        start += 1
    words = [token.word for token in tokens[start:end]]
    terminators = [clause.terminator for clause in clauses[position:] if clause.terminator]
    precedes_question = terminators[0] != "?" and "?" in terminators
    if _is_direct_question(words):
        if "your" in words and not any(map(is_name, tokens[start:end])):
            return None  # small talk
        # Before a later question, this is a relative or subordinate clause: "I read Emma, which is long. Who ...?"
        return None if precedes_question and (position or is_situational(tokens[start:end])) else start
    if (offset := _find_embedded_question(tokens[start:end])) is not None:
        return start + offset
    if words[0] in _IMPERATIVES and not (precedes_question and is_situational(tokens[start:end])):
        return start
    if not precedes_question and (offset := _find_requested_phrase(tokens[start:end])) is not None:
        return start + offset
    opens_last_sentence = position > 0 and clauses[position - 1].terminator == "." and terminators == ["?"]
    return start if opens_last_sentence and not is_situational(tokens[start:end]) else None


def _is_direct_question(words: list[str]) -> bool:
    first, second = (*words, "")[:2]
    if first in _AUXILIARIES:
        return second not in _PARTICIPANTS and not _FRAME.match(" ".join(words) + " ")
    return (first in _WH_WORDS and second not in ("i", "we") and (first, second) != ("when", "you")) or (
        first in PREPOSITIONS and second in _WH_WORDS
    )


def _find_embedded_question(tokens: Sequence[Token]) -> int | None:
    """The index of the question after a verb of inquiry: "let me know where ...", "I wonder if ..."."""
    words = get_words(tokens)
    for index, word in enumerate(words):
        is_polar = word in ("if", "whether") and not _PARTICIPANTS.intersection(words[index + 1 : index + 2])
        is_polar |= word == "that" and index > 0 and words[index - 1] in ("confirm", "verify")
        if not (word in _WH_WORDS or is_polar) or words[index + 1 : index + 2] == ["to"]:
            continue
        if words[index - 1 : index] == ["about"] and is_situational(tokens[:index]):
            return index
        if INQUIRY_VERBS.isdisjoint(words[:index]):
            continue
        start = index - (not is_polar and words[index - 1] in ("in", "on", "at", "by", "from", "to", "of", "for"))
        verb_index = max(position for position in range(index) if words[position] in INQUIRY_VERBS)
        # In "tell me the man who ..." and "find people who ...", the wh-word opens a relative clause.
        is_relative = any(
            token.weight
            and token.word not in FILLERS
            and not (token.word in SITUATION_WORDS and words[verb_index] == "asked")
            for token in tokens[verb_index + 1 : start]
        ) or (words[start - 1] in ("someone", "anyone", "something", "those", "one", "ones") and start - 1 > verb_index)
        is_addressed = (words[0] in INQUIRY_VERBS and words[0] != "out") or is_situational(tokens[:start])
        if is_relative or not is_addressed or _ASSERTION.search(" ".join(words[:start])):
            return None
        # The analyzer recognizes "if" and "that" by the preceding word.
        return start - (is_polar and word != "whether")
    return None


def _find_requested_phrase(tokens: Sequence[Token]) -> int | None:
    """The index after a polite frame: "could you please | list ...", "I would like to know | the capital of ..."."""
    words = get_words(tokens)
    if not (match := _FRAME.search(" ".join(words) + " ")):
        return None
    index = match.string.count(" ", 0, match.end())
    is_about_speaker = is_situational(tokens[index:]) and not any(map(is_name, tokens[index:]))
    if (
        index == len(words)
        or not _WH_WORDS.isdisjoint(words[:index])
        or is_about_speaker
        or is_courtesy(tokens[index:])
    ):
        return None
    return index if words[index] in _IMPERATIVES or match["modal"] is None else None


def _is_request(tokens: Sequence[Token]) -> bool:
    words = [token.word for token in tokens]
    is_direct = _is_direct_question(words) or not _IMPERATIVES.isdisjoint(words[:2])
    return is_direct or _find_embedded_question(tokens) is not None or _find_requested_phrase(tokens) is not None


def _find_request_end(tokens: Sequence[Token], clauses: list[_Clause], start: int) -> int:
    """The end of the last of `clauses` that is neither a courtesy nor a sentence about the speaker's situation."""
    count = len(clauses)
    while count > 1:
        last = clauses[count - 1]
        first = next((index for index in range(count - 1, 0, -1) if clauses[index - 1].terminator in ("?", ".")), 0)
        sentence = tokens[clauses[first].start : last.end]
        if is_closing(tokens[last.start : last.end]):
            count -= 1
        elif (
            first
            and not any(_is_request(tokens[clause.start : clause.end]) for clause in clauses[first:count])
            and is_situational(sentence)
            and not has_constraint(sentence, tokens[start : clauses[first].start], is_trailing=True)
        ):
            count = first
        else:
            break
    return clauses[count - 1].end


def _find_constraint_start(tokens: Sequence[Token], prefix: list[_Clause], end: int) -> int:
    """The start of the first sentence or clause of `prefix` that cannot be dropped, or else the end of `prefix`.

    The last clause of `prefix` is the request's own frame, and `end` is the end of the request.
    """
    *clauses, frame = prefix
    request, start = tokens[frame.end : end], 0
    last_sentence_end = max((clause.end for clause in clauses if clause.terminator), default=0)
    for clause in clauses:
        if start == clause.start and is_courtesy(tokens[start : clause.end]):
            start = clause.end
        elif clause.terminator or clause.end > last_sentence_end:
            context = tokens[start : clause.end]
            # "Spielberg directed Jaws, but who directed Alien?"
            is_concession = tokens[clause.end].word == "but"
            if not (is_concession or is_situational(context)) or has_constraint(context, request):
                return start
            start = clause.end
    frame_tokens = tokens[frame.start : frame.end]
    return frame.start if not is_courtesy(frame_tokens) and has_constraint(frame_tokens, request) else frame.end

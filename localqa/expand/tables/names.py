"""Read a question as a phrase in which each name, and each list of names, is one word."""

import re
from itertools import pairwise

import numpy as np

from localqa.analyze.numerals import find_numerals
from localqa.analyze.question import POSSESSIVE, Question, get_first_index, make_mask
from localqa.expand.state import SearchState, memoize_per_question
from localqa.expand.tables.phrases import COMMA, Phrase, Word, is_grammar_word
from localqa.link.mentions import Mention
from localqa.store.path_cache import scan_relations
from localqa.store.spelling import make_name_key

MIN_LEXICAL_SCORE = 0.55
MIN_UNCASED_MENTION_SCORE = 0.6  # of a name that is not capitalized
MIN_RELATION_STRENGTH = 0.85
SIMILARITY_WEIGHT = 1.0  # of a name's likeness to the other names of its list, against the linker's score
_BOUNDARY = re.compile(r"[()]|\s[-–]\s")
_PREFIX, _SUFFIX = re.compile(r"(?<!\S)[$€£\"“'‘-]+$"), re.compile(r"[%\"”°]*")


@memoize_per_question
def read_phrase(state: SearchState) -> Phrase:
    """Separators inside a name, as in "Trinidad and Tobago", are hidden from the patterns."""
    question, words, index = state.question, list[Word](), 0
    names, numerals = _find_names(state), find_numerals(question)
    while index < len(question.tokens):
        token, gap_start = question.tokens[index], question.tokens[index - 1].end
        # A full stop before a lower-case word ends an abbreviation.
        is_abbreviation = (
            question.text[gap_start : token.start] == ". "
            and question.text[token.start].islower()
            and bool(state.capital_mask >> max(index - 1, 0) & 1)
        )
        if (
            index
            and not is_abbreviation
            and (token.opens_clause or _BOUNDARY.search(question.text, gap_start, token.start))
        ):
            words.append(COMMA)
        if mentions := names.get(index):
            word = Word("NAME", _quote(question, mentions[0].mask), mentions[0].mask, (mentions,))
        elif (numeral := numerals.get(index)) and not numeral.is_ordinal:
            mask = make_mask(index, numeral.end)
            word = Word("one" if token.word == "one" else "NUMBER", _quote(question, mask), mask, value=numeral.value)
        else:
            text = _quote(question, 1 << index)
            word = Word(token.word, text if index or token.capital else text.lower(), 1 << index)
        words.append(word)
        index = word.mask.bit_length()
    return Phrase(tuple(words))


def _quote(question: Question, mask: int) -> str:
    """The text of `mask`, with any sign or quotation mark that is attached to it."""
    start, end = question.get_character_range(mask)
    prefix, suffix = _PREFIX.search(question.text[:start]), _SUFFIX.match(question.text, end)
    return question.text[prefix.start() if prefix else start : suffix.end() if suffix else end]


def _find_names(state: SearchState) -> dict[int, tuple[Mention, ...]]:
    """The mentions of each of the longest names, by its first token."""
    mentions = [mention for mention in state.links.entity_mentions if _is_name(state, mention)]
    names, used_mask = {}, 0
    for mask in sorted(dict.fromkeys(mention.mask for mention in mentions), key=int.bit_count, reverse=True):
        if not mask & used_mask:
            names[get_first_index(mask)] = tuple(mention for mention in mentions if mention.mask == mask)
            used_mask |= mask
    return names


def _is_name(state: SearchState, mention: Mention) -> bool:
    if mention.form not in ("exact", "typo") or mention.lexical < MIN_LEXICAL_SCORE:
        return False
    question, content_mask = state.question, mention.mask & state.content_token_mask
    text, last = question.quote(mention.mask), question.tokens[mention.mask.bit_length() - 1]
    if not content_mask or last.word == POSSESSIVE or not _has_own_separators(text, state.graph.get_name(mention.node)):
        return False
    if mention.mask & state.capital_mask:
        if (
            mention.mask.bit_count() == 1
            and last.opens_clause
            and is_grammar_word(last.word)
            and "," not in question.text[: last.start][-2:]
        ):
            return False  # it starts a sentence
        return not text[0].islower() and (last.capital or last.word.isdigit())
    if _is_relation_name(state, mention.mask) or mention.mask & state.class_noun_mask or is_grammar_word(last.word):
        return False
    # Case does not tell whether the first word is a name, nor any word of a question without capitals.
    if mention.mask == 1 and text[0].isupper():
        return (
            not mention.mask & state.class_word_mask
            or question.get_word(1) == POSSESSIVE
            or question.text[last.end :].startswith(":")
        )
    return not state.capital_mask and mention.mention_score >= MIN_UNCASED_MENTION_SCORE


def _is_relation_name(state: SearchState, mask: int) -> bool:
    relation_ids = np.flatnonzero(state.relations.max_lexical_scores > MIN_RELATION_STRENGTH)[::2].tolist()
    matches = (state.relations.match(relation_id, state.all_token_mask & ~mask, mask) for relation_id in relation_ids)
    return any(
        match.strength > MIN_RELATION_STRENGTH and not mask & state.content_token_mask & ~match.mask
        for match in matches
    )


def _has_own_separators(text: str, label: str) -> bool:
    """ "Egypt, Mexico" is two names, although it resembles "Egypt-Mexico relations"."""
    if "," not in text and " and " not in text:
        return True
    text_key, label_key = (
        make_name_key(name.replace("&", " and ").lower().removeprefix("the ")) for name in (text, label)
    )
    return label_key.startswith(text_key) and ("," in label or "," not in text)


def merge_name_list(phrase: Phrase) -> Phrase:
    """`phrase` with its first run of coordinated names as the word LIST. "A's films and B's" is "LIST's films"."""
    run, possession, has_conjunction = list[int](), Phrase(), False
    for left, right in pairwise(index for index, symbol in enumerate(phrase.symbols) if symbol == "NAME"):
        if gap := phrase[left + 1 : right].find("list_gap"):
            run += [right] if run else [left, right]
            possession, has_conjunction = gap["possession"] or possession, gap["separator"].symbols != (",",)
        elif run:
            break
    # "Paris, Texas" is one place.
    if not run or (len(run) == 2 and not has_conjunction):
        return phrase
    names, after = phrase[run[0] : run[-1] + 1], phrase[run[-1] + 1 :]
    if possession:
        repeated = (
            count for count in range(len(possession), 0, -1) if after[:count].symbols == possession[:count].symbols
        )
        after = after[next(repeated, 0) :]
    text = ", ".join(phrase.words[index].text for index in run[:-1]) + " and " + phrase.words[run[-1]].text
    mentions = tuple(phrase.words[index].names[0] for index in run)
    return phrase[: run[0]] + Word("LIST", text, names.mask & ~possession.mask, mentions) + possession + after


def choose_mentions(state: SearchState, names: tuple[tuple[Mention, ...], ...]) -> list[Mention]:
    """One mention for each name. The members of a list tend to have the same relations."""
    relations = {
        mention: set(scan_relations(state.graph.edges, mention.nodes).relation_ids.tolist())
        for mentions in names
        for mention in mentions
    }

    def score_mention(mention: Mention) -> float:
        relation_ids = relations[mention]
        others = (relations[mentions[0]] for mentions in names if mention not in mentions)
        similarities = [len(relation_ids & other) / max(len(relation_ids | other), 1) for other in others]
        return mention.score + SIMILARITY_WEIGHT * float(np.mean(similarities))

    return [max(mentions, key=score_mention) for mentions in names]

"""Add typing noise to a question: lower case, fillers, keyword style, contractions and typos."""

import re

from localqa.training.synthetic.english import FRAMES
from localqa.training.synthetic.sampler import GraphSampler

_QUESTION = re.compile(r"(wh|how|in wh|for wh|is |was |are |were |do|did |has |between |out of |since |until )")
_PLAIN_REQUEST = re.compile(
    r"(what (is|are|was|were) the|(give|tell) me) (?!.*\b(that|who|where|is|was|with|the most)\b)"
)
_CONTRACTIONS = {"what is ": "what's ", "who is ": "who's ", " not ": "n't "}
_FILLER_PROBABILITY, _KEYWORDS_PROBABILITY, _TYPO_PROBABILITY, _LOWER_CASE_PROBABILITY, _CONTRACTION_PROBABILITY = (
    0.05,
    0.25,
    0.04,
    0.35,
    0.2,
)


def add_typing_noise(sampler: GraphSampler, question: str) -> str:
    text = re.sub(r"\b([Tt]he) [Tt]he\b", r"\1", question)
    text = re.sub(r"\ba (?=[aeio])", "an ", text)
    if sampler.draw_bool(_KEYWORDS_PROBABILITY) and _PLAIN_REQUEST.match(text):
        text = " ".join(word for word in text.split() if word not in FRAMES["keyword_gaps"] or _is_needed(word, text))
    elif sampler.draw_bool(_FILLER_PROBABILITY) and text.startswith(("wh", "how")):
        text = sampler.fill_frame("filler", text)
    for long, short in _CONTRACTIONS.items():
        text = text.replace(long, short, 1) if sampler.draw_bool(_CONTRACTION_PROBABILITY) else text
    text = _add_typo(sampler, text) if sampler.draw_bool(_TYPO_PROBABILITY) else text
    mark = "?" if _QUESTION.match(text) else ""
    if sampler.draw_bool(_LOWER_CASE_PROBABILITY):
        return text.lower() + mark * sampler.draw_bool(0.5)
    return text[0].upper() + text[1:] + mark


def _is_needed(word: str, text: str) -> bool:
    """Keep "of" in a chain of several relations, which is ambiguous without it."""
    return word == "of" and text.count(" of ") > 1


def _add_typo(sampler: GraphSampler, text: str) -> str:
    words = list(re.finditer(r"[A-Za-z]{7,}", text))
    if not words:
        return text
    word = sampler.pick(words)
    index = sampler.rng.randrange(word.start() + 2, word.end() - 2)
    typo = sampler.pick((text[index + 1], text[index + 1] + text[index], text[index] + text[index : index + 2]))
    return text[:index] + typo + text[index + 2 :]

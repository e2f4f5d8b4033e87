"""A tokenized passage, with the stem, vector and role of each token."""

import re
import zlib
from functools import lru_cache
from itertools import accumulate

import numpy as np

from localqa.analyze.rules import STOP_WORDS, stem
from localqa.models.semantic import SemanticModel
from localqa.store.spelling import fold
from localqa.text.index import Excerpt

TOKEN = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+|[,;:()\"“”—–-]")
END = "."
# Function words that best predict their neighbours. A token's role is its index here plus 2, or else 1 for any
# other function word and 0 for a content word.
_ROLE_WORDS = (
    END, ", ; : — –", "(", ")", '" “ ”', "the a an", "by", "in at near", "on", "of", "as", "for", "to into", "from",
    "with", "and or", "is was are were", "who which that whose where", "called named nicknamed titled known dubbed",
    "s", "-",
)  # fmt: skip
ROLES = {word: role for role, words in enumerate(_ROLE_WORDS, 2) for word in words.split()}
ROLE_COUNT = len(_ROLE_WORDS) + 2
_GRAMMAR = "after before between during through under over against among including like not no but although because"
FUNCTION_WORDS = STOP_WORDS | set(_GRAMMAR.split()) | {"since", "until", "within", "around", "along", "across", "via"}
# Maps words common in questions to those common in encyclopedias.
_CANONICAL_WORDS = {"movie": "film", "movies": "film", "oscar": "academy", "oscars": "academy", "biggest": "largest"}


def get_token_role(word: str) -> int:
    return ROLES.get(word, word in FUNCTION_WORDS)


def hash_stem(word: str) -> int:
    return zlib.crc32(
        stem(_CANONICAL_WORDS.get(word, word)).replace("z", "s").replace("our", "or").encode(errors="replace")
    )


@lru_cache(100_000)
def _analyze_token(raw: str) -> tuple[str, int, int]:
    word = fold(raw)
    return word, hash_stem(word), get_token_role(word)


class TokenizedPassage:
    """Each sentence ends with an END token. The title follows as an extra sentence."""

    def __init__(self, excerpt: Excerpt, title: str, model: SemanticModel) -> None:
        self.excerpt = excerpt
        parts = [[*TOKEN.findall(sentence), END] for sentence in (*excerpt.sentences, title)]
        self.starts = [0, *accumulate(map(len, parts))]
        self.words, stems, roles = zip(*(_analyze_token(raw) for part in parts for raw in part), strict=True)
        self.stems, self.roles = np.array(stems, np.uint32), np.array(roles, np.intp)
        content_indices = [
            index for index, word in enumerate(self.words) if word not in FUNCTION_WORDS and model.has_word(word)
        ]
        self.vectors = np.zeros((len(stems), model.dimension), np.float32)
        self.vectors[content_indices] = model.embed_words([self.words[index] for index in content_indices])

    def __len__(self) -> int:
        return len(self.excerpt.sentences)

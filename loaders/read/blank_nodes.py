"""Replace the random labels that parsers give anonymous blank nodes, so that a file always gives the same triples."""

import re

_RANDOM_LABEL = rb"_:[0-9a-f]{20,32}\b"
# A line has at most one literal, so a label is outside it if no quote follows on the line, or two do.
_RANDOM_LABEL_OUTSIDE_LITERAL = re.compile(rb'_:(?<![^ \n]_:)[0-9a-f]{20,32}(?= [^"\\\n]*+(?:\n|"[^"\n]*+"))')


class BlankNodeNumbering:
    def __init__(self, prefix: str, source_text: bytes = b"") -> None:
        """New labels start with `prefix`. Labels that occur in `source_text` are not random, and are retained."""
        self._prefix = prefix.encode()
        self._labels = {label: label for label in re.findall(_RANDOM_LABEL, source_text)}

    def apply(self, ntriples: bytes) -> bytes:
        return _RANDOM_LABEL_OUTSIDE_LITERAL.sub(self._get_label, ntriples)

    def _get_label(self, match: re.Match[bytes]) -> bytes:
        return bytes(self._labels.setdefault(match[0], b"_:%b_%d" % (self._prefix, len(self._labels))))

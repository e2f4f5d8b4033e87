"""Replace references to JSON-LD contexts by their content, since pyoxigraph has no document loader.

The document is streamed, and only the values of `@context` keys are rewritten.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import urljoin

from localqa.loaders import limits
from localqa.loaders.read.errors import DumpFileError
from localqa.loaders.read.jsonld_contexts import MAX_CONTEXT_BYTES, make_context_error

MAX_CONTEXT_DEPTH = 10
_MAX_KEY_LENGTH = 1_000  # With the white space up to its value. This much is carried over between pieces.
_DECODER = json.JSONDecoder()

type LoadContext = Callable[[str, str], bytes]


def embed_contexts(pieces: Iterable[bytes], base: str, load_context: LoadContext) -> Iterator[bytes]:
    """`load_context(url, reference)` returns a context file. Invalid JSON is passed on for the parser to report."""
    inliner, decoder = _Inliner(base, load_context), codecs.getincrementaldecoder("utf-8")("surrogateescape")
    pending_text = ""
    try:
        for piece in pieces:
            output, pending_text = inliner.rewrite_text(pending_text + decoder.decode(piece), is_final=False)
            yield from (text.encode(errors="surrogateescape") for text in output)
        output, pending_text = inliner.rewrite_text(pending_text + decoder.decode(b"", True), is_final=True)
        yield from (text.encode(errors="surrogateescape") for text in (*output, pending_text))
    except RecursionError:
        raise DumpFileError(f"is nested more than {limits.MAX_NESTING} deep, which is the limit.") from None


class _Inliner:
    def __init__(self, base: str, load_context: LoadContext) -> None:
        self._base, self._load_context = base, load_context
        self._json_literal_keys = {"@value"}  # A `@context` under these keys is data.
        self._key_pattern = self._compile_key_pattern()
        self._replacements: dict[str, str] = {}
        self._loaded_bytes = 0

    def rewrite_text(self, text: str, is_final: bool) -> tuple[list[str], str]:
        """Return the parts of the rewritten start of `text`, and the rest, which needs more input."""
        output, position = list[str](), 0
        while match := self._key_pattern.search(text, position):
            try:
                value, end = _DECODER.raw_decode(text, match.end())
            except ValueError:
                if not is_final and len(text) - match.start() <= limits.MAX_RECORD_BYTES:
                    return [*output, text[position : match.start()]], text[match.start() :]
                break
            value_text = text[match.end() : end]
            is_context = match[0].startswith('"@context"')
            output += text[position : match.end()], self._rewrite_value(value, value_text) if is_context else value_text
            position = end
        end = max(position, len(text) - _MAX_KEY_LENGTH)
        return [*output, text[position:end]], text[end:]

    def _compile_key_pattern(self) -> re.Pattern[str]:
        keys = "|".join(re.escape(json.dumps(key, ensure_ascii=False)) for key in self._json_literal_keys)
        return re.compile(rf'(?:"@context"(?<!\\"@context")\s*:\s*(?=")|(?:"@context"|{keys})\s*:\s*(?=[\[{{]))')

    def _rewrite_value(self, context: Any, text: str) -> str:
        if text not in self._replacements:
            self._loaded_bytes = 0
            inlined = self._resolve_context(context, self._base, 0)
            self._key_pattern = self._compile_key_pattern()
            if not self._loaded_bytes:
                return text
            self._replacements = {text: json.dumps(inlined)}  # Consecutive objects usually have the same context.
        return self._replacements[text]

    def _resolve_context(self, context: Any, base: str, depth: int) -> Any:
        if isinstance(context, str):
            return self._load(context, base, depth + 1)
        if isinstance(context, list):
            return [item for part in context for item in _wrap_in_list(self._resolve_context(part, base, depth))]
        if not isinstance(context, dict):
            return context
        definitions = {term: self._resolve_definition(term, value, base, depth) for term, value in context.items()}
        if not isinstance(reference := definitions.get("@import"), str):
            return definitions
        imported = self._load(definitions.pop("@import"), base, depth + 1)
        if len(imported) != 1 or not isinstance(imported[0], dict):
            raise make_context_error(reference, "can't be imported: its @context is not a single object.")
        return imported[0] | definitions

    def _resolve_definition(self, term: str, definition: Any, base: str, depth: int) -> Any:
        if definition == "@value" or (isinstance(definition, dict) and definition.get("@type") == "@json"):
            self._json_literal_keys.add(term)
        if isinstance(definition, dict) and "@context" in definition:
            return definition | {"@context": self._resolve_context(definition["@context"], base, depth)}
        return definition

    def _load(self, reference: str, base: str, depth: int) -> list[Any]:
        if depth > MAX_CONTEXT_DEPTH:
            raise make_context_error(reference, f"is in a cycle, or in a chain of over {MAX_CONTEXT_DEPTH} contexts.")
        try:
            data = self._load_context(url := urljoin(base, reference), reference)
            document = json.loads(data)
        except ValueError as error:
            raise make_context_error(reference, f"is not valid JSON, or has an invalid URL: {error}.") from error
        if not isinstance(document, dict) or "@context" not in document:
            raise make_context_error(reference, 'has no top-level "@context" key.')
        self._loaded_bytes += len(data)
        if self._loaded_bytes > MAX_CONTEXT_BYTES:
            limit = MAX_CONTEXT_BYTES // limits.MEGABYTE
            raise make_context_error(reference, f"takes its contexts past {limit} MB, which is the limit.")
        return [_remove_base(part) for part in _wrap_in_list(self._resolve_context(document["@context"], url, depth))]


def _wrap_in_list(context: Any) -> list[Any]:
    return context if isinstance(context, list) else [context]


def _remove_base(context: Any) -> Any:
    """JSON-LD ignores `@base` in an external context."""
    return {key: value for key, value in context.items() if key != "@base"} if isinstance(context, dict) else context

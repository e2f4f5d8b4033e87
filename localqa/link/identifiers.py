"""Link the identifiers in a question: Wikidata ids, prefixed names and IRIs."""

from localqa.analyze.question import Question
from localqa.link.spans import Hit, make_bound_hit
from localqa.store.graph import Graph
from localqa.store.identifiers import ITEM_ID, resolve_identifier


def add_identifier_hits(graph: Graph, question: Question, hits: list[Hit]) -> list[Hit]:
    """`hits` with one for each identifier in `question`, which replaces those that it overlaps."""
    for index, token in enumerate(question.tokens):
        text, mask = question.text[token.start : token.end], 1 << index
        is_item_id = token.word[0] == "q" and ITEM_ID.fullmatch(token.word)
        if not (is_item_id or ":" in text) or (node := resolve_identifier(graph, text)) is None:
            continue
        # In "Douglas Adams (Q42)" the name and the id are one mention. In "Audi Q7" the id is part of a name.
        name_mask = max((hit.mask for hit in hits if hit.mask.bit_length() == index and node in hit.nodes), default=0)
        is_in_name = any(hit.mask & mask and hit.mask != mask and hit.is_full_name for hit in hits)
        follows_name = index > 0 and question.tokens[index - 1].capital and question.get_gap(index) == " "
        if name_mask or not (is_item_id and (is_in_name or follows_name)):
            mask |= name_mask
            hits = [*(hit for hit in hits if not hit.mask & mask), make_bound_hit(mask, node)]
    return hits

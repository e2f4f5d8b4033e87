"""Evaluate property paths and derivations on the triples of a load."""

import re
from collections.abc import Iterable

import polars as pl

from localqa.loaders.index.columns import format_iris, is_literal
from localqa.logical_form.plans import INVERSE_PREFIX
from localqa.store import schema
from localqa.store.profile import ANY_MEMBER, LAST_MEMBER, MEMBER_PLACEHOLDERS, Derivation, PathStep, PropertyPath

S, P, OBJECT = pl.col("s"), pl.col("p"), pl.col("o")
LANGUAGE = OBJECT.str.extract(r'"@([A-Za-z]+)[A-Za-z0-9-]*$').str.to_lowercase()
NO_PAIRS = pl.DataFrame(schema={"s": pl.String, "o": pl.String})
MEMBER_PATTERN = rf"^<{re.escape(ANY_MEMBER)}([0-9]+)>$"


class TripleTable:
    """A set of pairs is a frame with the columns s and o, in N-Triples syntax."""

    def __init__(self, triples: pl.LazyFrame) -> None:
        self.triples = triples
        self.predicates = {term[1:-1] for term in triples.select(P.unique()).collect(engine="streaming")["p"]}
        self.member_predicates = {iri for iri in self.predicates if re.match(MEMBER_PATTERN, f"<{iri}>")}
        self._pairs: dict[str, pl.DataFrame] = {}

    def load_predicates(self, predicates: Iterable[str]) -> None:
        """Read the triples of `predicates` in one scan."""
        iris = {name.removeprefix(INVERSE_PREFIX) for name in predicates} & self.predicates - self._pairs.keys()
        if iris:
            rows = self.triples.filter(P.is_in(format_iris(*iris))).select(S, P, OBJECT).collect()
            for (term,), pairs in rows.partition_by("p", as_dict=True, include_key=False).items():
                self._pairs[term[1:-1]] = pairs

    def read_pairs(self, *predicates: str) -> pl.DataFrame:
        self.load_predicates(predicates)
        parts = [NO_PAIRS]
        for predicate in predicates:
            if predicate in MEMBER_PLACEHOLDERS and predicate not in self._pairs:
                self._read_members()
            pairs = self._pairs.get(predicate.removeprefix(INVERSE_PREFIX), NO_PAIRS)
            is_inverse = predicate.startswith(INVERSE_PREFIX)
            parts.append(pairs.filter(~is_literal(OBJECT)).select(s=OBJECT, o=S) if is_inverse else pairs)
        return pl.concat(parts)

    def find_predicates(self, condition: pl.Expr) -> list[str]:
        """Return the sorted predicates of the triples that satisfy `condition`."""
        terms = self.triples.filter(condition).select(P.unique()).collect(engine="streaming")["p"]
        return sorted(term[1:-1] for term in terms)

    def evaluate_path(self, path: PropertyPath) -> pl.DataFrame:
        """The first step of `path` must not be repeated."""
        pairs = self._apply_guard(self.read_pairs(*path[0].predicates), path[0])
        for step in path[1:]:
            edges = self.read_pairs(*step.predicates)
            pairs = self._apply_guard((_close_pairs if step.is_repeated else _compose_pairs)(pairs, edges), step)
        return pairs

    def evaluate_paths(self, paths: Iterable[PropertyPath]) -> pl.DataFrame:
        return pl.concat([NO_PAIRS, *map(self.evaluate_path, paths)]).unique()

    def evaluate_derivation(self, derivation: Derivation) -> pl.DataFrame:
        pairs = self.evaluate_paths(derivation.paths)
        if derivation.mediator_predicates:
            mediators = self.read_pairs(*derivation.mediator_predicates).select(o=S)
            pairs = pairs.join(mediators, on="o", how="anti").filter(OBJECT.ne(f"<{schema.RDF}nil>"))
        if derivation.language:
            pairs = pairs.filter(LANGUAGE.eq(derivation.language))
        if derivation.prefers_english:
            pairs = pairs.filter(LANGUAGE.fill_null("en").eq("en") | ~LANGUAGE.eq("en").any().over("s"))
        return pairs

    def _apply_guard(self, pairs: pl.DataFrame, step: PathStep) -> pl.DataFrame:
        if not step.guard:
            return pairs
        matches = self.read_pairs(step.guard.predicate).filter(OBJECT.is_in(format_iris(*step.guard.objects)))
        return pairs.join(matches.select(o=S), on="o", how="semi")

    def _read_members(self) -> None:
        rows = self.triples.filter(P.is_in(format_iris(*self.member_predicates))).collect()
        position = P.str.extract(MEMBER_PATTERN).cast(pl.Float64)
        self._pairs[ANY_MEMBER] = rows.select(S, OBJECT)
        self._pairs[LAST_MEMBER] = rows.filter(position == position.max().over("s")).select(S, OBJECT)


def _compose_pairs(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    return left.join(right, left_on="o", right_on="s").select(S, o="o_right").unique()


def _close_pairs(pairs: pl.DataFrame, edges: pl.DataFrame) -> pl.DataFrame:
    """Extend `pairs` by any number of `edges`. The stride doubles, so a list of n cells needs log n joins."""
    pairs = pairs.unique()
    while (extended := pl.concat([pairs, _compose_pairs(pairs, edges)]).unique()).height > pairs.height:
        pairs, edges = extended, _compose_pairs(edges, edges)
    return pairs

"""Generate questions about qualified statements from `statements.tsv`. A row's `shape` names the answer part."""

from dataclasses import dataclass
from functools import cache

from localqa.training.synthetic.english import FRAMES
from localqa.training.synthetic.grammar import read_table
from localqa.training.synthetic.sampler import Draft, GraphSampler, require
from localqa.training.synthetic.walker import Walker

_ROWS = read_table("statements.tsv")
_PARTS = ("subject", "value", "qualifier")
_NOT_DEPRECATED = "FILTER NOT EXISTS { ?statement wikibase:rank wikibase:DeprecatedRank }"


@dataclass(frozen=True)
class _SampledStatement:
    """One statement of a row's property, and a question that asks for its `answer_part`."""

    row: dict[str, str]
    parts: dict[str, str]
    question: str

    @property
    def answer_part(self) -> str:
        return self.row["shape"].split()[0]

    def make_patterns(self) -> str:
        """Return the SPARQL patterns, with the entities that the question names first and other parts as variables."""
        fixed = [part for part in _PARTS if f"{{{part}}}" in self.question and "://" in self.parts[part]]
        subject, value, qualifier = (f"<{self.parts[part]}>" if part in fixed else f"?{part}" for part in _PARTS)
        name = self.row["property"]
        ends = [f"{subject} p:{name} ?statement .", f"?statement ps:{name} {value} ."]
        ordered = " ".join(ends if "subject" in fixed else reversed(ends))
        return f"{ordered} ?statement pq:{self.row['qualifier']} {qualifier} . {_NOT_DEPRECATED}"

    def to_draft(
        self, walker: Walker, tests: str = "", order: str = "", answerable: bool = True, **arguments: str
    ) -> Draft:
        for part, value in self.parts.items():
            if f"{{{part}}}" in self.question:
                arguments[part] = _pick_bare_name(walker, value) if "://" in value else str(_parse_year(value))
        query = f"SELECT DISTINCT ?{self.answer_part} WHERE {{ {self.make_patterns()} {tests} }} {order}"
        return Draft(self.question.format(**arguments), query.strip(), answerable)


def _pick_bare_name(walker: Walker, entity: str) -> str:
    """Return a name without an article, which the question pattern supplies."""
    return walker.namer.pick_name(entity).removeprefix("the ")


def _parse_year(date: str) -> int:
    require(date[:4].isdigit() and date[4:5] == "-" and date[0] != "0")
    return int(date[:4])


@cache
def _select_statements(sampler: GraphSampler, name: str, qualifier: str) -> list[tuple[str, ...]]:
    rows = sampler.select_rows(f"SELECT ?x ?y ?z WHERE {{ ?s ps:{name} ?y . ?s pq:{qualifier} ?z . ?x p:{name} ?s }}")
    return sorted(rows, key=lambda row: (-sampler.popularity[row[0]], row))


def _sample_statement(walker: Walker, *shapes: str) -> _SampledStatement:
    sampler = walker.sampler
    row = sampler.pick(row for row in _ROWS if row["shape"] in shapes)
    statement = sampler.pick_popular(_select_statements(sampler, row["property"], row["qualifier"]))
    return _SampledStatement(row, dict(zip(_PARTS, statement, strict=True)), sampler.pick(row["questions"].split("|")))


def generate_qualifier_lookup(walker: Walker) -> Draft:
    return _sample_statement(walker, "qualifier").to_draft(walker)


def generate_qualifier_constraint(walker: Walker) -> Draft:
    statement = _sample_statement(walker, "value", "subject")
    qualifier = statement.parts["qualifier"]
    return statement.to_draft(
        walker, "" if "://" in qualifier else f"FILTER(YEAR(?qualifier) = {_parse_year(qualifier)})"
    )


def generate_missing_year(walker: Walker) -> Draft:
    statement = _sample_statement(walker, "value", "subject")
    year = _parse_year(statement.parts["qualifier"]) - walker.sampler.rng.randint(1, 40)
    shifted = _SampledStatement(statement.row, statement.parts | {"qualifier": f"{year}-"}, statement.question)
    return shifted.to_draft(walker, f"FILTER(YEAR(?qualifier) = {year})", answerable=False)


def generate_during_year(walker: Walker) -> Draft:
    """Use a year in which no term starts or ends, so that the question is unambiguous."""
    sampler, statement = walker.sampler, _sample_statement(walker, "value in time", "subject in time")
    with_end = "OPTIONAL { ?statement pq:P582 ?end }"
    terms = sampler.select_rows(f"SELECT ?qualifier ?end WHERE {{ {statement.make_patterns()} {with_end} }}")
    year = _parse_year(statement.parts["qualifier"]) + sampler.rng.randint(1, 6)
    require(len(terms) > 1 and year < 2020 and all(_parse_year(date) != year for term in terms for date in term))
    require(all(len(term) == 2 or term[0] == max(terms)[0] for term in terms))
    test = f"{with_end} FILTER(YEAR(?qualifier) <= {year} && (!BOUND(?end) || YEAR(?end) >= {year}))"
    return statement.to_draft(walker, test, when=f"{sampler.pick(('in', 'in', 'in', 'during'))} {year}")


def _select_timeline(sampler: GraphSampler, statement: _SampledStatement) -> list[tuple[str, ...]]:
    """Return (date, answer) rows in order. Reject the sample unless years and answers are all distinct."""
    rows = sorted(
        sampler.select_rows(f"SELECT ?qualifier ?{statement.answer_part} WHERE {{ {statement.make_patterns()} }}")
    )
    require(1 < len(rows) == len({_parse_year(date) for date, _ in rows}) == len({answer for _, answer in rows}))
    return rows


def generate_ordinal_term(walker: Walker) -> Draft:
    sampler, statement = walker.sampler, _sample_statement(walker, "value in order", "subject in order")
    position = sampler.pick((0, 0, 0, -1, -1, 1, 2))
    require(position < len(_select_timeline(sampler, statement)))
    if position < 0:
        return statement.to_draft(
            walker, order="ORDER BY DESC(?qualifier) LIMIT 1", order_word=sampler.pick(("last", "most recent"))
        )
    return statement.to_draft(
        walker, order=f"ORDER BY ?qualifier LIMIT 1 OFFSET {position}", order_word=FRAMES["ordinals"][position]
    )


def generate_adjacent_term(walker: Walker) -> Draft:
    """Use only the term next to the first or last, where "the one before" and "all before" are equal."""
    sampler, statement = walker.sampler, _sample_statement(walker, "value in time", "subject in time")
    timeline, before = _select_timeline(sampler, statement), sampler.draw_bool(0.5)
    date, other = timeline[1 if before else -2]
    test = f"FILTER(YEAR(?qualifier) {'<' if before else '>'} {_parse_year(date)})"
    return statement.to_draft(walker, test, when=f"{'before' if before else 'after'} {walker.namer.pick_name(other)}")

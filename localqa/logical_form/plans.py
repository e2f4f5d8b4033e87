"""Relational plans. A plan denotes a set of rows, which bind its variables to nodes or to computed values.

`Project` and `Group` hide the variables that they do not name, so subplans can reuse names. A variable that a
`LeftJoin` may leave unbound is never joined on: a longer optional pattern goes whole into the right side.
"""

from enum import StrEnum

from localqa.logical_form.expressions import Expression, Node

INVERSE_PREFIX = "^"


class Values(Node, frozen=True):
    """The `terms` that the question names, in N-Triples syntax. `name_word` is a word that all their names share."""

    variable: str
    terms: tuple[str, ...]
    name_word: str = ""


class ClassScan(Node, frozen=True):
    """The members of a class or of its subclasses, by any of the membership `predicates`."""

    variable: str
    class_iri: str
    predicates: tuple[str, ...]


class Triple(Node, frozen=True):
    """A step along any of `predicates`: IRIs, with `^` before an inverse. `repeat` is empty, `+` or `*`.

    A repeated step needs one end bound by the left side of its join. With `is_current`, a fact whose statements
    have all ended is left out, and so is a dated value that has a later one.
    """

    subject: str
    predicates: tuple[str, ...]
    object: str
    repeat: str = ""
    is_current: bool = False


class Amount(Node, frozen=True):
    """The facts of `predicate` that are valid numbers, or dates. `value` is the comparable form of `literal`.

    A number is converted to `unit`, an IRI or a name in the unit table; one that cannot be converted is left out.
    """

    subject: str
    predicate: str
    literal: str
    value: str
    is_date: bool = False
    unit: str = ""
    is_current: bool = False


class Description(Node, frozen=True):
    """The English text of `subject` under `predicate`. The index holds no such text, so only Oxigraph binds it."""

    subject: str
    predicate: str
    text: str


class Join(Node, frozen=True):
    """The natural join. `left` is evaluated first, so it should be the selective side."""

    left: Plan
    right: Plan


class LeftJoin(Node, frozen=True):
    left: Plan
    right: Plan


class AntiJoin(Node, frozen=True):
    """The rows of `left` that match no row of `right`. The sides share at least one variable."""

    left: Plan
    right: Plan


class Union(Node, frozen=True):
    """Both sides have the same variables."""

    left: Plan
    right: Plan


class Filter(Node, frozen=True):
    source: Plan
    condition: Expression


class Extend(Node, frozen=True):
    source: Plan
    variable: str
    expression: Expression


class AggregateFunction(StrEnum):
    COUNT = "count"  # of distinct bound values
    SUM = "sum"
    AVERAGE = "average"
    MIN = "min"
    MAX = "max"


class Aggregate(Node, frozen=True):
    """Bind `variable` to `function` of `argument`. All but COUNT take an `Amount.value` or a computed variable."""

    variable: str
    function: AggregateFunction
    argument: str


class Group(Node, frozen=True):
    """One row for each combination of `keys`. Without keys there is exactly one row."""

    source: Plan
    keys: tuple[str, ...]
    aggregates: tuple[Aggregate, ...]


class SortKey(Node, frozen=True):
    """Computed values sort by value, and nodes by label or lexical form. Unbound values sort last."""

    variable: str
    descending: bool = False


class OrderBy(Node, frozen=True):
    source: Plan
    keys: tuple[SortKey, ...]


class Slice(Node, frozen=True):
    """The `limit` rows from `offset` on, and every row that ties with one of them. The sort keys are never unbound."""

    source: OrderBy
    offset: int
    limit: int


class Project(Node, frozen=True):
    """Keep and rename variables: each of `columns` is (output name, source variable). Row order is preserved."""

    source: Plan
    columns: tuple[tuple[str, str], ...]


class Ask(Node, frozen=True):
    """Whether `source` has a row. It is only ever the root."""

    source: Plan


type Leaf = Values | ClassScan | Triple | Amount | Description
type Plan = Leaf | Join | LeftJoin | AntiJoin | Union | Filter | Extend | Group | OrderBy | Slice | Project
type Query = Plan | Ask

"""A rule in SQL's syntax, as a Polars expression.

SQLGlot only parses. Each node of its tree is translated here, and any node that is not a column, a literal,
a comparison, a list or logic is refused. So a rule cannot reach a function, a file or a database.
"""

import operator
import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import polars as pl
import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ParseError, TokenError

from likemind.errors import InputError
from likemind.io.infer.times import iso_moment

MAX_NESTING = 16  # of parentheses; the parser takes some thirty stack frames for each level
COLUMNS_SHOWN = 50  # in the error for an unknown column
QUOTED_LENGTH = 60  # characters of a rule that an error repeats
TOO_DEEP = f"it may be nested {MAX_NESTING} levels deep at most."

COMPARISONS: dict[type[exp.Expr], Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
}

Kind = Literal["a number", "text", "true or false", "a date", "a list"]


class Operand(NamedTuple):
    """A column or a literal: as Polars reads it, what it holds, as it was written, and a literal's value."""

    expression: pl.Expr
    kind: Kind
    written: str
    literal: Any = None


@lru_cache(256)
def parse_rule(rule: str, schema: tuple[tuple[str, pl.DataType], ...]) -> pl.Expr:
    """Translate a rule over columns of these names and types. A bad one raises InputError with the cause."""
    try:
        _check_tokens(rule)
        return _Translator(dict(schema)).condition(sqlglot.parse_one(rule, into=exp.Condition))
    except TokenError:
        raise InputError("a quote or a comment is not closed.") from None
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):
            raise InputError(TOO_DEEP) from None
        fault = error.errors[0] if error.errors else {}
        near = f" near {fault['highlight'][:QUOTED_LENGTH]!r}" if fault.get("highlight") else ""
        raise InputError(
            f"it is not a valid condition{near}. An example: price < 20 AND stock > 0."
        ) from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None


def _check_tokens(rule: str) -> None:
    kinds = [token.token_type for token in sqlglot.tokenize(rule)]
    if TokenType.SEMICOLON in kinds:
        raise InputError("it must be one condition, with no semicolon.")
    if TokenType.SELECT in kinds:
        raise InputError("it may not hold a query.")
    steps = [(kind is TokenType.L_PAREN) - (kind is TokenType.R_PAREN) for kind in kinds]
    if max(accumulate(steps), default=0) > MAX_NESTING:
        raise InputError(TOO_DEEP)


class _Translator:
    """Translates the nodes of a rule over some columns."""

    def __init__(self, schema: dict[str, pl.DataType]) -> None:
        self.schema = schema

    def condition(self, node: exp.Expr) -> pl.Expr:
        """A node that is true, false or unknown for each item."""
        match node:
            case exp.Paren():
                return self.condition(node.this)
            case exp.And():
                return pl.all_horizontal(map(self.condition, node.flatten()))
            case exp.Or():
                return pl.any_horizontal(map(self.condition, node.flatten()))
            case exp.Not():
                return ~self.condition(node.this)
            case exp.Between() if not node.args.get("symmetric"):
                value = self.operand(node.this)
                low, high = self.operand(node.args["low"]), self.operand(node.args["high"])
                return _compare(exp.GTE, value, low) & _compare(exp.LTE, value, high)
            case exp.In():
                return self._membership(node)
            case exp.Is():
                return _negated_if_marked(node, self._is(node))
            case exp.Like() | exp.ILike():
                return _negated_if_marked(node, self._like(node))
        if type(node) in COMPARISONS:
            return _compare(type(node), self.operand(node.this), self.operand(node.expression))
        value = self.operand(node)
        if value.kind != "true or false":
            raise InputError(f"{value.written} is {value.kind}, and must be compared with something.")
        return value.expression

    def _membership(self, node: exp.In) -> pl.Expr:
        value = self.operand(node.this)
        if node.args.get("field"):  # 'RPG' IN genres
            return _compare(exp.EQ, value, self.operand(node.args["field"]))
        choices = [self.operand(choice) for choice in node.expressions]
        if not choices or any(choice.literal is None for choice in choices):
            raise InputError("IN takes a list of values, such as ('red', 'blue').")
        if value.kind == "a list":
            return _has_any(value, choices)
        literals = pl.Series([_like_kind(choice, value).literal for choice in choices], strict=False)
        if value.kind == "a number":
            is_whole = literals.dtype.is_integer() and self._is_whole(value)
            number_type = pl.Int64 if is_whole else pl.Float64
            return value.expression.cast(number_type).is_in(literals.cast(number_type).implode())
        return value.expression.is_in(literals.implode())

    def _is_whole(self, value: Operand) -> bool:
        return value.written in self.schema and self.schema[value.written].is_integer()

    def _is(self, node: exp.Is) -> pl.Expr:
        if isinstance(node.expression, exp.Null):
            return self.operand(node.this).expression.is_null()
        if isinstance(node.expression, exp.Boolean):
            return self.condition(node.this).eq_missing(node.expression.this)
        raise InputError("IS takes NULL, TRUE or FALSE.")

    def _like(self, node: exp.Like | exp.ILike) -> pl.Expr:
        value, pattern = self.operand(node.this), self.operand(node.expression)
        if value.kind not in ("text", "a list") or not isinstance(pattern.literal, str):
            raise InputError("LIKE takes a column of text and a quoted pattern, such as title LIKE 'Star%'.")
        wildcards = {"%": ".*", "_": "."}
        body = "".join(wildcards.get(letter, re.escape(letter)) for letter in pattern.literal)
        regex = f"(?{'si' if isinstance(node, exp.ILike) else 's'})^{body}$"
        if value.kind == "a list":
            return value.expression.list.eval(pl.element().str.contains(regex)).list.any()
        return value.expression.str.contains(regex)

    def operand(self, node: exp.Expr) -> Operand:
        """A node that is a column or a literal."""
        match node:
            case exp.Paren():
                return self.operand(node.this)
            case exp.Column() if isinstance(node.this, exp.Identifier):
                return self._column(".".join(part.name for part in node.parts))
            case exp.Boolean():
                return _literal(node.this, "true or false", node)
            case exp.Literal() if node.is_string:
                return _literal(node.this, "text", node)
            case exp.Literal():
                return _literal(_number(node.this), "a number", node)
            case exp.Neg(this=exp.Literal() as number) if not number.is_string:
                return _literal(-_number(number.this), "a number", node)
            case exp.Cast(this=exp.Literal() as text) if node.to.is_type("date", "timestamp"):
                return _literal(_moment(text.this), "a date", text)
            case exp.Null():
                raise InputError("nothing compares with NULL. Write IS NULL or IS NOT NULL.")
        raise InputError(
            f"{node.sql()[:QUOTED_LENGTH]!r} is not allowed. "
            "A rule holds only columns, literals, comparisons, lists and logic: no functions or sums."
        )

    def _column(self, written: str) -> Operand:
        name = next((name for name in self.schema if name.casefold() == written.casefold()), None)
        if name is None:
            raise InputError(
                f"there is no column {written[:QUOTED_LENGTH]!r}. "
                f"The columns: {', '.join(list(self.schema)[:COLUMNS_SHOWN])}. Text goes in single quotes."
            )
        # By position, since Polars would read some names as patterns.
        column = pl.nth(list(self.schema).index(name))
        dtype = self.schema[name]
        if dtype.is_numeric():
            return Operand(column, "a number", name)
        if dtype.is_temporal():
            return Operand(column.cast(pl.Datetime("us")), "a date", name)
        if dtype == pl.Boolean:
            return Operand(column, "true or false", name)
        return Operand(column, "a list" if dtype == pl.List else "text", name)


def _negated_if_marked(node: exp.Expr, condition: pl.Expr) -> pl.Expr:
    """The parser gives NOT LIKE as a LIKE with a mark."""
    return ~condition if node.args.get("negate") else condition


def _compare(comparison: type[exp.Expr], left: Operand, right: Operand) -> pl.Expr:
    if right.kind == "a list":
        return _compare_list(comparison, right, left)
    if left.kind == "a list":
        return _compare_list(comparison, left, right)
    if right.literal is None and left.literal is not None:
        left = _like_kind(left, right)
    return COMPARISONS[comparison](left.expression, _like_kind(right, left).expression)


def _compare_list(comparison: type[exp.Expr], labels: Operand, value: Operand) -> pl.Expr:
    if comparison not in (exp.EQ, exp.NEQ):
        raise InputError(f"{labels.written} is a list, and takes only =, <>, IN and LIKE.")
    has_value = _has_any(labels, [value])
    return has_value if comparison is exp.EQ else ~has_value


def _has_any(labels: Operand, choices: list[Operand]) -> pl.Expr:
    """Case does not matter in a list of labels, as with the control `genres`. No list is an empty one."""
    if not all(isinstance(choice.literal, str) for choice in choices):
        raise InputError(f"{labels.written} is a list, and compares only with text in single quotes.")
    wanted = [choice.literal.lower() for choice in choices]
    matches = labels.expression.list.eval(pl.element().str.to_lowercase().is_in(wanted))
    return matches.list.any().fill_null(False)


def _like_kind(value: Operand, other: Operand) -> Operand:
    """The value as the other's kind. Quoted text may be a date, and 0 or 1 a truth value."""
    if value.kind == other.kind:
        return value
    literal: Any
    if other.kind == "a date" and isinstance(value.literal, str):
        literal = _moment(value.literal)
    elif other.kind == "true or false" and value.literal in (0, 1):
        literal = bool(value.literal)
    else:
        advice = " Text goes in single quotes." if other.kind == "text" and value.literal is not None else ""
        raise InputError(f"{other.written} is {other.kind}, but {value.written} is {value.kind}.{advice}")
    return Operand(pl.lit(literal), other.kind, value.written, literal)


def _literal(value: Any, kind: Kind, node: exp.Expr) -> Operand:
    return Operand(pl.lit(value), kind, node.sql()[:QUOTED_LENGTH], value)


def _number(written: str) -> int | float:
    """Whole numbers stay exact where they fit in 64 bits."""
    try:
        number = Decimal(written)
    except InvalidOperation:
        raise InputError(f"{written[:QUOTED_LENGTH]!r} is not a number.") from None
    return int(number) if written.isdigit() and number < 2**63 else float(number)


def _moment(written: str) -> datetime:
    moment = iso_moment(written)
    if moment is None:
        raise InputError(f"{written[:QUOTED_LENGTH]!r} is not a date such as '2024-03-31'.")
    return moment

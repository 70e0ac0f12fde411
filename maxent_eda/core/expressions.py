"""A setting that depends on the length of the strings is an expression in n, such as `20*n*log(n)`."""

import ast
import math
import operator
import re
from functools import lru_cache

from simpleeval import InvalidExpression, SimpleEval

from maxent_eda.core.errors import InputError

MAX_EXPRESSION_LENGTH = 200  # This also bounds the depth, and the size of whole numbers.

_FUNCTIONS = {"sqrt": math.sqrt, "log": math.log, "ln": math.log, "log2": math.log2, "min": min, "max": max}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,  # It works in floats, so a huge power overflows at once.
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_SYNTAX = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, ast.Constant, *_OPERATORS)
_NUMBER = re.compile(r"(?<![\w.])(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[-+]?\d+)?")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_SIGNS = str.maketrans({"−": "-", "×": "*", "·": "*", "²": "^2", "³": "^3"})
_EXAMPLES = "an expression such as 2.5/n or 20*n*log(n)"


def is_expression(text: str) -> bool:
    """Return whether a text was meant as an expression, valid or not, and not as a number or a word."""
    without_numbers = _NUMBER.sub("", text.lower().translate(_SIGNS).strip().lstrip("+-"))
    return bool(re.search(r"[-+*/^()]|\bn\b", without_numbers))


def plain_spelling(text: str) -> str:
    """Return an expression in its one spelling, such as "1/n" for "1.0 / N". Raise InputError if invalid."""
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise InputError(f"is longer than the limit of {MAX_EXPRESSION_LENGTH} characters")
    spelt = " ".join(text.lower().translate(_SIGNS).split()).removeprefix("+").replace("**", "^")
    for name in _NAME.findall(spelt):
        if name != "n" and name not in _FUNCTIONS:
            raise InputError(f"{text!r} has the unknown name {name!r}; use n, {', '.join(_FUNCTIONS)}")
    if re.search(r"[(,] ?\d+,\d{3} ?[,)]", spelt):  # max(n, 10,000) would be read as max(n, 10, 0).
        raise InputError(f"{text!r} has a comma in a number; write it without separators")
    spelt = _NUMBER.sub(lambda number: repr(float(number[0])).removesuffix(".0"), spelt)
    if not _is_well_formed(spelt):
        raise InputError(f"must be a number, or {_EXAMPLES}, not {text!r}{_likely_fix(spelt)}")
    return spelt.replace(" ", "")


@lru_cache(maxsize=4096)
def value_at(expression: float | str, n: int) -> float:
    """Return the value of a number or an expression on strings of n loci. Raise InputError if it has none."""
    if not isinstance(expression, str):
        return expression
    source = plain_spelling(expression).replace("^", "**")
    try:
        value = float(SimpleEval(_OPERATORS, _FUNCTIONS, {"n": n}).eval(source))
    except (ArithmeticError, ValueError, InvalidExpression):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{expression} has no finite value where n is {n}")
    return value


def count_at(expression: int | str, n: int) -> int:
    """Return the value on strings of n loci, rounded up. Rounding errors do not count: 0.1*30 is 3."""
    value = value_at(expression, n)
    nearest = round(value)
    return nearest if math.isclose(value, nearest, rel_tol=1e-14, abs_tol=1e-9) else math.ceil(value)


def _is_well_formed(spelt: str) -> bool:
    """Return whether a text has only numbers, n, the operators, and functions with the right arguments."""
    # Python would also read comments, `...`, 2j and 0x1.
    if not re.fullmatch(r"[-+*/^(), ]*", _NUMBER.sub("", _NAME.sub("", spelt))):
        return False
    try:
        nodes = list(ast.walk(ast.parse(spelt.strip().replace("^", "**"), mode="eval")))
    except SyntaxError:
        return False
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    called = [call.func for call in calls]
    for call in calls:
        name = ast.unparse(call.func)
        has_its_arguments = len(call.args) >= 2 if name in ("min", "max") else len(call.args) == 1
        if name not in _FUNCTIONS or not has_its_arguments:
            return False
    variables = {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}
    return variables <= {"n"} and all(isinstance(node, _SYNTAX) for node in nodes)


def _likely_fix(spelt: str) -> str:
    """Return advice to end the message about an expression that is not well formed, or ""."""
    if spelt.count("(") != spelt.count(")"):
        return "; a bracket is missing. Within [...] or {...}, put an expression with a comma in quotes"
    if re.search(r"\d,\d", spelt):
        return "; use a decimal point, and no separators"
    if re.search(r"[\d)] ?[n(a-df-z]|\bn[ (]+[\w(]", spelt):
        return "; write * in each product, and brackets after each function"
    return ""

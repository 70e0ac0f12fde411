"""A count that is written as an expression in n gets its value here, once the problem is known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import ValidationError

from maxent_eda.config.mistakes import explain
from maxent_eda.config.study import Study
from maxent_eda.core.errors import InputError
from maxent_eda.core.expressions import count_at, value_at
from maxent_eda.core.settings import Kind, Mistake, Settings
from maxent_eda.core.values import MAY_DEPEND_ON_N, RATE_KEYS, is_code


def with_counts(settings: Kind, n: int) -> Kind:
    """Return the settings with each count as a number, on strings of n loci. Check `count_mistakes` first."""
    counts = {name: count_at(expression, n) for name, expression in _counts(settings).items()}
    return settings.model_copy(update=counts) if counts else settings


def count_mistakes(settings: Settings, lengths: Sequence[int]) -> Iterator[Mistake]:
    """Yield (key, cause) for each count whose expression lacks one valid value at all these values of n."""
    for name, expression in _counts(settings).items():
        try:
            counts = {count_at(expression, n) for n in lengths}
            type(settings).model_validate(dict(settings) | {name: min(counts)})
        except InputError as error:
            yield name, str(error)
        except ValidationError as error:
            for _, cause in explain(error, dict(settings), ()):
                yield name, f"{expression} {cause} (where n is {min(lengths)})"
        else:
            if len(counts) > 1:
                sizes = f"the instances have from {min(lengths)} to {max(lengths)} loci"
                yield name, f"{expression} needs one n, but {sizes}; list each size as a problem of its own"


def expressions_in(settings: Settings, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the key, after `prefix`, and the text of each count or rate that is an expression."""
    rates = {key: vars(settings).get(key) for key in RATE_KEYS}
    for key, value in (_counts(settings) | rates).items():
        if isinstance(value, str) and not is_code(value):
            yield prefix + key, value


def values_text(study: Study) -> str:
    """Return YAML comments that give the value of each of the study's expressions, with a line for each n."""
    values: dict[int, dict[str, None]] = defaultdict(dict)  # ordered sets
    for point in study.points:
        for n in point.problem.lengths:
            for key, text in point.expressions:
                value = f"{value_at(text, n):.6g}" if key.endswith(RATE_KEYS) else f"{count_at(text, n):,}"
                values[n][" ".join(f"{key} {text} = {value}".split())] = None
    return "".join(f"# Where n is {n:,}: {'; '.join(values[n])}\n" for n in sorted(values))


def _counts(settings: Settings) -> dict[str, str]:
    """Return by their keys the counts that are written as expressions."""
    fields = type(settings).model_fields
    return {
        name: value
        for name, value in vars(settings).items()
        if isinstance(value, str) and MAY_DEPEND_ON_N in fields[name].metadata
    }

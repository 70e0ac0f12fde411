"""This module puts the results of the commands into words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from scipy.special import chdtri

from maxent_eda.core.wording import counted, first_few
from maxent_eda.dynamics.experts import Mixing
from maxent_eda.dynamics.figures import Trajectories
from maxent_eda.dynamics.fitting import Fit
from maxent_eda.dynamics.goodness import Goodness
from maxent_eda.dynamics.mixtures import KINDS
from maxent_eda.dynamics.populations import Transitions
from maxent_eda.dynamics.vose import STRENGTH_KEYS
from maxent_eda.report.display import RoundedTable, rounded
from maxent_eda.report.text import aligned
from maxent_eda.stats.intervals import mean_interval

_MOST_ROWS = 20


def simulation_text(simulated: Mapping[str, Trajectories]) -> str:
    """Return a table of each algorithm's last mean fitness, in its runs and with an infinite population."""
    rows = [("algorithm", "population", "last generation", "mean fitness", "with infinite population")]
    for label, paths in simulated.items():
        finite = mean_interval(paths.finite[:, -1, 0]).mean
        infinite = paths.infinite[-1, 0]
        last = len(paths.infinite) - 1
        rows.append((label, str(paths.population), str(last), rounded(finite, 0), rounded(infinite, 0)))
    return _table(rows)


def fit_text(fit: Fit, goodness: Goodness, label: str) -> str:
    """Return the text that reports a fit of the algorithm `label`: estimates, notes and goodness of fit."""
    model = fit.model
    titles = {"selection": f"selection ({model.selection} {STRENGTH_KEYS[model.selection]})"}
    rows = [("parameter", "estimate", "95% interval")]
    for name, found in fit.estimates.items():
        numbers = (f"{found.value:.4g}", f"{found.low:.4g} to {found.high:.4g}")
        rows.append((titles.get(name, name), *(numbers if found.is_determined else ("not determined", ""))))
    heading = f"{label!r} fitted to {_amount(fit.data)} by the {fit.loss} loss."
    return "\n\n".join([heading, _table(rows, "fit.csv"), *_fit_notes(fit), _verdict(fit, goodness)])


def _fit_notes(fit: Fit) -> Iterator[str]:
    """Yield a sentence for each note on an estimate. Undetermined parameters with one reason share a
    sentence.
    """
    by_note = defaultdict(list)
    for name, found in fit.estimates.items():
        if found.note and found.is_determined:
            yield f"Note: {found.note}."
        elif found.note:
            by_note[found.note].append(name)
    for note, names in by_note.items():
        yield f"The data cannot determine {_some(names)}: {note}."


def _verdict(fit: Fit, goodness: Goodness) -> str:
    """Return a paragraph on whether the model fits, with the p-value and, for a misfit, what to check."""
    test = f"p = {goodness.p_value:.3g}, by parametric bootstrap"
    if goodness.children < fit.data.sizes.sum():
        test += f" on {goodness.children:,} of the children"
    if goodness.fits:
        return f"Goodness of fit: no misfit found ({test})."
    evidence = f" ({test})" if goodness.children else ""
    return (
        f"Goodness of fit: MISFIT. The model does not fit these populations{evidence}: {goodness.cause}.\n"
        "The estimates describe the nearest model of this form, and may be far from the real settings.\n"
        "Check the config's problem, selection and operators against the program that wrote the logs, "
        "--free any setting that you are unsure of, "
        "and look for elitism or a mutation that is applied to only some individuals."
    )


def mixing_text(mixing: Mixing, training: Transitions, held_out: Transitions) -> str:
    """Return the report of a mixing: tables of the weights and held-out losses, and what they mean.

    `training` and `held_out` are the transitions that `mix` was given to make `mixing`.
    """
    weights = {kind: mixing.fits[kind].weights for kind in KINDS}
    order = sorted(range(len(mixing.experts)), key=lambda row: -max(weights[kind][row] for kind in KINDS))
    experts = [("expert", *(f"{kind} weight" for kind in KINDS))]
    experts += [(mixing.experts[row], *(f"{weights[kind][row]:.3f}" for kind in KINDS)) for row in order]
    best = min(mixing.experts, key=lambda label: mixing.alone[label].held_out)
    scores = {f"{kind} mixture": mixing.mixtures[kind] for kind in KINDS}
    scores[f"best expert alone: {best}"] = mixing.alone[best]
    scores |= {label: score for label, score in mixing.alone.items() if label not in mixing.experts}
    losses = [
        ("model", "held-out loss"),
        *((name, f"{score.held_out:.5f}") for name, score in scores.items()),
    ]
    heading = f"Weights from {_amount(training)}; losses, in nats per child, on {len(held_out):,} more."
    return "\n\n".join(
        [heading, _table(experts, "weights.csv"), _table(losses), *_mixing_notes(mixing, best, training)]
    )


def _mixing_notes(mixing: Mixing, best: str, training: Transitions) -> Iterator[str]:
    """Yield sentences on which mixture wins, and on any reason to distrust the mixtures or their weights.

    `best` names the expert with the least held-out loss alone, and `training` has the transitions that the
    weights were fitted to.
    """
    if mixing.winner:
        loser = max(mixing.mixtures.values(), key=lambda score: score.held_out)
        yield (
            f"The {mixing.winner} mixture predicts the held-out transitions better, by {loser.excess:.2g} "
            f"nats per child (95% interval {loser.excess_low:.2g} to {loser.excess_high:.2g})."
        )
    else:
        yield "The held-out transitions do not tell the two mixtures apart."
    if not mixing.alone[best].excess_low > 1e-9:
        yield f"Neither mixture is clearly better than {best!r} alone."
    by_chance = chdtri(max(1, len(mixing.experts) - 1), 0.05) / 2 / training.sizes.mean()
    if len(mixing.experts) > 1 and all(fit.gain < by_chance for fit in mixing.fits.values()):
        yield "Equal weights explain the data about as well, so the differences between weights mean little."
    for kind in KINDS:
        if names := [repr(mixing.experts[row]) for row in mixing.fits[kind].interchangeable]:
            yield (
                f"The data cannot determine the {kind} weights of {_some(names)}: "
                "weight can move among them without changing any prediction."
            )


def _amount(data: Transitions) -> str:
    """Return the size of the data in words, such as "140 transitions (14,000 children)"."""
    children = int(data.sizes.sum())
    return counted(len(data), "transition") + (" (1 child)" if children == 1 else f" ({children:,} children)")


def _some(names: Sequence[str]) -> str:
    """Return the names as a list in words. Of more than six, five are shown and the rest are counted."""
    return ", ".join(names) if len(names) <= 6 else first_few(names, 5, ", ")


def _table(rows: Sequence[Sequence[str]], full_file: str = "") -> str:
    """Return the rows, the first being the header, as text in aligned columns.

    If `full_file` names a file that has all the rows, a long table is cut short and refers to it.
    """
    header, *body = map(list, rows)
    shown = body[:_MOST_ROWS] if full_file else body
    lines = [line.rstrip() for line in aligned(RoundedTable(header, shown, text_columns=len(header)))]
    if len(shown) < len(body):
        lines.append(f"and {len(body) - len(shown)} more in {full_file}")
    return "\n".join(lines)

"""One case that each mixture wins. In both, the data come from a system that is none of the experts."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from maxent_eda.dynamics import Experiment, GenotypeMap, Mixing, Transitions, hold_out, mix, permuted_experts
from maxent_eda.publishing import GREY, PAGE_WIDTH, new_figure, save_figure, series_style, write_csv

FOLDER = Path("results/dynamics_mixtures")
LOCI = 6
RUNS = 100
SHOWN = 5


def logged(system: Callable[[np.ndarray], np.ndarray], population: int, steps: int) -> Transitions:
    rng = np.random.default_rng(1)
    history = [rng.multinomial(population, np.full(2**LOCI, 0.5**LOCI), RUNS)]
    for _ in range(steps):
        history.append(rng.multinomial(population, system(history[-1] / population)))
    return Transitions.from_counts(np.vstack(history[:-1]), np.vstack(history[1:]))


def selection_alone(rewards: dict[tuple[int, int], float]) -> GenotypeMap:
    """Proportional selection; log fitness is the sum of the rewards of the pairs of loci that agree."""
    bits = np.arange(2**LOCI)[:, None] >> np.arange(LOCI)[::-1] & 1
    log_fitness = sum(reward * (bits[:, i] == bits[:, j]) for (i, j), reward in rewards.items())
    settings = {"type": "ga", "selection": {"type": "proportional"}, "crossover_rate": 0, "mutation": 0}
    return GenotypeMap.of(settings, np.exp(log_fitness))


def hidden_pairs() -> Mixing:
    """The model couples loci 0 and 1. The system couples 0 with 3 and 4 with 1 instead, in the ratio 3:2."""
    data = logged(selection_alone({(0, 3): 1.2, (4, 1): 0.8}), population=500, steps=2)
    return mix(permuted_experts(selection_alone({(0, 1): 2.0})), *hold_out(data))


def random_operator() -> Mixing:
    """Each child is made by crossover (70%) or by heavy mutation (30%)."""
    fitness = Experiment("dynamics", {"problem.n": LOCI}).fitness
    shared = {"type": "ga", "selection": {"type": "tournament"}}
    experts = {
        "crossover": GenotypeMap.of(shared | {"mutation": 0.002}, fitness),
        "mutation": GenotypeMap.of(shared | {"mutation": 0.15, "crossover_rate": 0}, fitness),
        "order-1 EDA": GenotypeMap.of(shared | {"type": "maxent", "order": 1}, fitness),
    }
    data = logged(lambda x: 0.7 * experts["crossover"](x) + 0.3 * experts["mutation"](x), 100, steps=10)
    return mix(experts, *hold_out(data))


def draw(cases: dict[str, tuple[Mixing, dict[str, float]]]) -> None:
    with new_figure(1, 2, (PAGE_WIDTH, 3.2)) as (figure, axes):
        for panel, (case, (mixing, truth)) in zip(axes, cases.items(), strict=True):
            shown = np.argsort(-sum(fit.weights for fit in mixing.fits.values()), kind="stable")[:SHOWN]
            places = np.arange(len(shown))
            names = [mixing.experts[expert] for expert in shown]
            for index, (kind, fit) in enumerate(mixing.fits.items()):
                colour = series_style(index + 1)["color"]
                panel.bar(places + 0.4 * index - 0.2, fit.weights[shown], 0.4, color=colour, label=kind)
            panel.hlines(
                [truth.get(name, 0) for name in names], places - 0.45, places + 0.45, GREY, label="truth"
            )
            losses = ", ".join(f"{kind} {score.held_out:.3f}" for kind, score in mixing.mixtures.items())
            panel.set(title=f"{case}\nheld-out loss: {losses}", ylabel="weight", ylim=(0, 0.8))
            panel.set_xticks(places, names)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        save_figure(figure, FOLDER / "figure")


def main() -> None:
    cases = {
        "hidden pairs of loci": (hidden_pairs(), {"swap 1 3": 0.6, "swap 0 4": 0.4}),
        "an operator picked at random": (random_operator(), {"crossover": 0.7, "mutation": 0.3}),
    }
    weights = []
    losses = []
    for case, (mixing, truth) in cases.items():
        for kind, fit in mixing.fits.items():
            pairs = zip(mixing.experts, fit.weights.round(4), strict=True)
            weights += [(case, kind, expert, weight, truth.get(expert, 0)) for expert, weight in pairs]
            score = mixing.mixtures[kind]
            losses.append((case, kind, *np.round([score.held_out, score.excess_low, score.excess_high], 4)))
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_csv(FOLDER / "weights.csv", ("case", "mixture", "expert", "weight", "truth"), weights)
    write_csv(
        FOLDER / "losses.csv", ("case", "mixture", "held_out_loss", "excess_low", "excess_high"), losses
    )
    draw(cases)


if __name__ == "__main__":
    main()

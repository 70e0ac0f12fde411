"""This folder holds genotype dynamics, after Shioya and Uchida.

It predicts an algorithm exactly, learns one from its logs, or mixes several.

    experiment = Experiment("dynamics")               # a config, on instance 0 of its problem
    model = experiment.map()                          # Vose's map of its first algorithm
    path = list(model.path(20))                       # an infinite population
    data = experiment.simulate().transitions()        # or read_populations(file, model.loci).transitions()
    result = fit(model, data)                         # result.estimates["mutation"], result.goodness().fits
    mixing = mix(permuted_experts(model), *hold_out(data))

A table over genotypes has 2^l entries, and locus 0 is the highest bit of its index.
"""

from maxent_eda.dynamics.divergences import (
    alpha_divergence,
    concentration_bound,
    kl_divergence,
    log_transition_probability,
    quadratic_divergence,
)
from maxent_eda.dynamics.experiment import Experiment
from maxent_eda.dynamics.experts import Mixing, hold_out, mix, permuted_experts, subset_experts
from maxent_eda.dynamics.fitting import Fit, cramer_rao_bound, fit
from maxent_eda.dynamics.goodness import Goodness, goodness_of_fit
from maxent_eda.dynamics.intervals import Estimate
from maxent_eda.dynamics.mixtures import exponential_mixture, fit_mixture, linear_mixture
from maxent_eda.dynamics.populations import Populations, Transitions
from maxent_eda.dynamics.reader import read_populations
from maxent_eda.dynamics.vose import GenotypeMap

__all__ = [
    "Estimate",
    "Experiment",
    "Fit",
    "GenotypeMap",
    "Goodness",
    "Mixing",
    "Populations",
    "Transitions",
    "alpha_divergence",
    "concentration_bound",
    "cramer_rao_bound",
    "exponential_mixture",
    "fit",
    "fit_mixture",
    "goodness_of_fit",
    "hold_out",
    "kl_divergence",
    "linear_mixture",
    "log_transition_probability",
    "mix",
    "permuted_experts",
    "quadratic_divergence",
    "read_populations",
    "subset_experts",
]

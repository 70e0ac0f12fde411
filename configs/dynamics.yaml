# A problem small enough to follow every genotype: maxent-eda dynamics simulate dynamics
# docs/dynamics.md goes on to fit and mix the populations that this writes.
name: dynamics
seed: 1
trials: 20
evaluations: 2000
problem: {type: nk, n: 8, k: 2}

population: 100
selection: {type: tournament, size: 2}
mutation: 0.02

algorithms:
  ga: {type: ga, crossover: one-point, crossover_rate: 0.7}
  order-2: {type: maxent, order: 2}

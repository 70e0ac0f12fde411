# Figure 1 of Jiang et al.: the order-2 maximum-entropy EDA against a GA.
# docs/paper.md separates what the paper states from what we assume.
name: figure1
seed: 1
trials: 1000
evaluations: 5000
problem: {type: nk, n: 64, k: 3}

population: 100
selection: {type: truncation, keep: 0.2}
mutation: 0.01

algorithms:
  ga: {type: ga, crossover: one-point}
  order-2-mutation: {type: maxent, order: 2}
  order-2-no-mutation: {type: maxent, order: 2, mutation: 0}  # as the paper describes it

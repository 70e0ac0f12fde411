# Figure 1 with stronger company: an EDA of the right order, a strong GA, and gibbs.
name: figure1-strong
seed: 1
trials: 100
evaluations: 5000
stop_at_optimum: true  # the curves of best-so-far are the same, and gibbs finishes sooner
problem: {type: nk, n: 64, k: 3}

population: 100
selection: {type: truncation, keep: 0.2}
mutation: 0.01

algorithms:
  ga: {type: ga, crossover: one-point}
  order-2-mutation: {type: maxent, order: 2}
  order-2-no-mutation: {type: maxent, order: 2, mutation: 0}
  order-4: {type: maxent, order: 4, wrap: true, population: 500}
  strong-ga: {type: ga, selection: {type: tournament, size: 2}, survival: plus, unique: true}
  gibbs: {type: gibbs}

# Written by maxent-eda. Running this file reproduces the folder.
name: pbo
seed: 700
trials: 10
evaluations: 5000
stop_at_optimum: true
population: 100
selection: {type: truncation, keep: 0.2}
mutation: 0.01
problem: {type: ioh, n: 64, instance: 1, ones: null, shuffle: false, flip: false, noise: 0.0}
algorithms:
  gibbs: {type: gibbs, without: null}
  strong-ga:
    type: ga
    selection: {type: tournament, size: 2.0}
    survival: plus
    unique: true
    crossover: two-point
    crossover_rate: 1.0
    bias: 0.5
    restart: false
    tune:
      population: [5, 20, 100]
      mutation: [1/n, 2/n]
  order-2:
    type: maxent
    survival: replace
    unique: false
    order: 2
    wrap: false
    cliques: null
    smoothing: null
    restart: false
    tune:
      population: [20, 100, 300]
  ea: {type: ea, parents: 1, children: 1, mutation: 1/n, heavy_tail: null}
  annealing: {type: annealing, start: null, end: null}
  hill-climber: {type: hill-climber}
  p3: {type: p3}
tuning: {trials: 10}
report: {metric: fitness}
sweep:
  problem.id: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]

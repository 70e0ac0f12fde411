# Written by maxent-eda. Running this file reproduces the folder.
name: figure1-strong
seed: 1
trials: 100
evaluations: 5000
stop_at_optimum: true
population: 100
selection: {type: truncation, keep: 0.2}
mutation: 0.01
problem: {type: nk, n: 64, k: 3, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: false, flip: false, instances: null, noise: 0.0}
algorithms:
  ga: {type: ga, survival: replace, unique: false, crossover: one-point, crossover_rate: 1.0, bias: 0.5, restart: false}
  order-2-mutation: {type: maxent, survival: replace, unique: false, order: 2, wrap: false, cliques: null, smoothing: null, restart: false}
  order-2-no-mutation: {type: maxent, mutation: 0.0, survival: replace, unique: false, order: 2, wrap: false, cliques: null, smoothing: null, restart: false}
  order-4: {type: maxent, population: 500, survival: replace, unique: false, order: 4, wrap: true, cliques: null, smoothing: null, restart: false}
  strong-ga:
    type: ga
    selection: {type: tournament, size: 2.0}
    survival: plus
    unique: true
    crossover: one-point
    crossover_rate: 1.0
    bias: 0.5
    restart: false
  gibbs: {type: gibbs, without: null}

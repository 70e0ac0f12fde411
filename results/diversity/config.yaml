# Written by maxent-eda. Running this file reproduces the folder.
name: diversity
seed: 1
trials: 1000
evaluations: 5000
stop_at_optimum: false
population: 100
selection: {type: truncation, keep: 0.2}
problem: {type: nk, n: 64, k: 3, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: false, flip: false, instances: null, noise: 0.0}
algorithms:
  ga-one-point: {type: ga, survival: replace, unique: false, crossover: one-point, crossover_rate: 1.0, bias: 0.5, restart: false}
  ga-two-point: {type: ga, survival: replace, unique: false, crossover: two-point, crossover_rate: 1.0, bias: 0.5, restart: false}
  ga-uniform: {type: ga, survival: replace, unique: false, crossover: uniform, crossover_rate: 1.0, bias: 0.5, restart: false}
  order-1: {type: maxent, survival: replace, unique: false, order: 1, wrap: false, cliques: null, smoothing: null, restart: false}
  order-2: {type: maxent, survival: replace, unique: false, order: 2, wrap: false, cliques: null, smoothing: null, restart: false}
record: [entropy]
sweep:
  mutation: [0.0, 0.01]

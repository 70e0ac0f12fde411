# Written by maxent-eda. Running this file reproduces the folder.
name: orders
seed: 2
trials: 60
evaluations: 5000
stop_at_optimum: false
selection: {type: truncation, keep: 0.2}
mutation: 0.01
problem: {type: nk, n: 64, neighbours: adjacent, wrap: true, instances: null}
algorithms:
  strong-ga-one-point:
    type: ga
    selection: {type: tournament, size: 2.0}
    survival: plus
    unique: true
    crossover: one-point
    crossover_rate: 1.0
    bias: 0.5
  strong-ga-two-point:
    type: ga
    selection: {type: tournament, size: 2.0}
    survival: plus
    unique: true
    crossover: two-point
    crossover_rate: 1.0
    bias: 0.5
  strong-ga-uniform:
    type: ga
    selection: {type: tournament, size: 2.0}
    survival: plus
    unique: true
    crossover: uniform
    crossover_rate: 1.0
    bias: 0.5
  ga-two-point: {type: ga, survival: replace, unique: false, crossover: two-point, crossover_rate: 1.0, bias: 0.5}
  order-1: {type: maxent, survival: replace, unique: false, order: 1, wrap: false, cliques: null, smoothing: null}
  order-2: {type: maxent, survival: replace, unique: false, order: 2, wrap: false, cliques: null, smoothing: null}
  order-3: {type: maxent, survival: replace, unique: false, order: 3, wrap: false, cliques: null, smoothing: null}
  order-4: {type: maxent, survival: replace, unique: false, order: 4, wrap: false, cliques: null, smoothing: null}
  order-5: {type: maxent, survival: replace, unique: false, order: 5, wrap: false, cliques: null, smoothing: null}
  order-6: {type: maxent, survival: replace, unique: false, order: 6, wrap: false, cliques: null, smoothing: null}
  ring-4: {type: maxent, survival: replace, unique: false, order: 4, wrap: true, cliques: null, smoothing: null}
  given: {type: maxent, survival: replace, unique: false, order: 2, wrap: false, cliques: problem, smoothing: null}
  learned-2: {type: maxent, survival: replace, unique: false, order: 2, wrap: false, cliques: learned, smoothing: null}
  learned-4: {type: maxent, survival: replace, unique: false, order: 4, wrap: false, cliques: learned, smoothing: null}
sweep:
  problem.shuffle: [false, true]
  problem.k: [1, 2, 3, 4, 5]
  population: [25, 50, 100, 200, 300, 450, 600]

# Written by maxent-eda. Running this file reproduces the folder.
name: traps
seed: 2
trials: 60
evaluations: 10000
stop_at_optimum: true
selection: {type: truncation, keep: 0.2}
mutation: 0.01
problem: {type: trap, n: 60}
algorithms:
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
  hill-climber: {type: hill-climber}
  order-1: {type: maxent, survival: replace, unique: false, order: 1, wrap: false, cliques: null, smoothing: null}
  order-2: {type: maxent, survival: replace, unique: false, order: 2, wrap: false, cliques: null, smoothing: null}
  order-3: {type: maxent, survival: replace, unique: false, order: 3, wrap: false, cliques: null, smoothing: null}
  order-4: {type: maxent, survival: replace, unique: false, order: 4, wrap: false, cliques: null, smoothing: null}
  order-5: {type: maxent, survival: replace, unique: false, order: 5, wrap: false, cliques: null, smoothing: null}
  order-6: {type: maxent, survival: replace, unique: false, order: 6, wrap: false, cliques: null, smoothing: null}
  given: {type: maxent, survival: replace, unique: false, order: 2, wrap: false, cliques: problem, smoothing: null}
  learned-2: {type: maxent, survival: replace, unique: false, order: 2, wrap: false, cliques: learned, smoothing: null}
  learned-4: {type: maxent, survival: replace, unique: false, order: 4, wrap: false, cliques: learned, smoothing: null}
sweep:
  problem.size: [3, 4, 5, 6]
  population: [25, 50, 100, 200, 350, 500, 700, 1000, 1500]

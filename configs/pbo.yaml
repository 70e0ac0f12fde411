# The 25 pseudo-Boolean functions of IOHprofiler. It needs the package ioh.
name: pbo
seed: 700
trials: 10
evaluations: 5000
stop_at_optimum: true
tuning: {trials: 10}
report: {metric: fitness}

problem: {type: ioh, n: 64}
sweep:
  problem.id: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]

algorithms:
  gibbs: {type: gibbs}
  strong-ga:
    type: ga
    crossover: two-point
    selection: {type: tournament, size: 2}
    survival: plus
    unique: true
    tune: {population: [5, 20, 100], mutation: [1/n, 2/n]}
  order-2: {type: maxent, order: 2, tune: {population: [20, 100, 300]}}
  ea: {type: ea}
  annealing: {type: annealing}
  hill-climber: {type: hill-climber}
  p3: {type: p3}

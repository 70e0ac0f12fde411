# Written by maxent-eda. Running this file reproduces the folder.
name: field
seed: 1
trials: 100
evaluations: 5000
stop_at_optimum: true
population: 100
selection: {type: truncation, keep: 0.2}
mutation: 0.01
problem: {type: nk, n: 64, k: 3, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, flip: false, instances: null, noise: 0.0}
algorithms:
  strong-ga-two-point:
    type: ga
    selection: {type: tournament, size: 2.0}
    survival: plus
    unique: true
    crossover: two-point
    crossover_rate: 1.0
    bias: 0.5
    restart: false
  strong-ga-uniform:
    type: ga
    selection: {type: tournament, size: 2.0}
    survival: plus
    unique: true
    crossover: uniform
    crossover_rate: 1.0
    bias: 0.5
    restart: false
  order-2: {type: maxent, population: 300, survival: replace, unique: false, order: 2, wrap: false, cliques: null, smoothing: null, restart: false}
  order-4: {type: maxent, population: 450, survival: replace, unique: false, order: 4, wrap: true, cliques: null, smoothing: null, restart: false}
  learned-tree: {type: maxent, population: 300, survival: replace, unique: false, order: 2, wrap: false, cliques: learned, smoothing: null, restart: false}
  gibbs: {type: gibbs, without: null}
  random: {type: random}
  hill-climber: {type: hill-climber}
  ea: {type: ea, parents: 20, children: 1, mutation: 2/n, heavy_tail: null}
  lambda-lambda: {type: lambda-lambda}
  annealing: {type: annealing, start: null, end: null}
  umda:
    type: umda
    population: 300
    selection: {type: truncation, keep: 0.1}
    margin: 1/n
    restart: false
  pbil:
    type: pbil
    population: 25
    selection: {type: truncation, keep: 0.1}
    margin: 1/n
    rate: 0.1
    restart: false
  cga: {type: cga, population: 100, margin: 1/n, restart: false}
  ecga: {type: ecga, population: 450, restart: false}
  hboa: {type: hboa, population: 200, restart: false}
  gomea: {type: gomea, population: 25, restart: false}
  p3: {type: p3}
report: {metric: fitness}
sweep:
  problem.shuffle: [false, true]

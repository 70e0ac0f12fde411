# Written by maxent-eda. Running this file reproduces the folder.
name: gibbs-budgets
seed: 700
trials: 20
stop_at_optimum: true
population: 100
selection: {type: truncation, keep: 0.2}
mutation: 0.01
problems:
  adjacent NK 64/3: {type: nk, n: 64, k: 3, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: false, flip: false, instances: null, noise: 0.0}
  NK 64/3: {type: nk, n: 64, k: 3, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  NK 64/5: {type: nk, n: 64, k: 5, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  NK 512/3: {type: nk, n: 512, k: 3, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  random NK 64/3: {type: nk, n: 64, k: 3, neighbours: random, wrap: true, alphabet: 2, ones: null, shuffle: false, flip: false, instances: null, noise: 0.0}
  random NK 64/8: {type: nk, n: 64, k: 8, neighbours: random, wrap: true, alphabet: 2, ones: null, shuffle: false, flip: false, instances: null, noise: 0.0}
  4-letter NK 32/2: {type: nk, n: 32, k: 2, neighbours: adjacent, wrap: true, alphabet: 4, ones: null, shuffle: true, flip: false, instances: null, noise: 0.0}
  OneMax 300: {type: onemax, n: 300, alphabet: 2, ones: null, shuffle: false, flip: true, instances: null, noise: 0.0}
  traps 100: {type: trap, n: 100, size: 5, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  LeadingOnes 64: {type: leading-ones, n: 64, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  Jump 64: {type: jump, n: 64, size: 2, ones: null, shuffle: false, flip: true, instances: null, noise: 0.0}
  HIFF 64: {type: hiff, n: 64, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  LABS 50: {type: labs, n: 50, ones: null, shuffle: false, flip: false, instances: null, noise: 0.0}
  Ising 100: {type: ising, n: 100, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  MAX-SAT 100: {type: maxsat, n: 100, ratio: 4.27, ones: null, shuffle: false, flip: false, instances: null, noise: 0.0}
  PBO:
    type: ioh
    n: 64
    instance: 1
    ones: null
    shuffle: false
    flip: false
    noise: 0.0
    sweep:
      id: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]
algorithms:
  gibbs: {type: gibbs, without: null}
  hill-climber: {type: hill-climber}
  annealing: {type: annealing, start: null, end: null}
  p3: {type: p3}
  strong-ga:
    type: ga
    selection: {type: tournament, size: 2.0}
    survival: plus
    unique: true
    crossover_rate: 1.0
    bias: 0.5
    restart: false
    tune:
      population: [5, 20, 100]
      crossover: [two-point, uniform]
      mutation: [1/n, 2/n]
tuning: {trials: 20}
report: {metric: fitness}
sweep:
  evaluations: [200, 1000, 5000]

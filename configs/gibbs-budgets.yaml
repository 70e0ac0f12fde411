# Is gibbs ever clearly behind a simple method? It needs the package ioh.
name: gibbs-budgets
seed: 700
trials: 20
stop_at_optimum: true
tuning: {trials: 20}
report: {metric: fitness}
sweep: {evaluations: [200, 1000, 5000]}

problems:
  adjacent NK 64/3: {type: nk, n: 64, k: 3}
  NK 64/3: {type: nk, n: 64, k: 3, shuffle: true, flip: true}
  NK 64/5: {type: nk, n: 64, k: 5, shuffle: true, flip: true}
  NK 512/3: {type: nk, n: 512, k: 3, shuffle: true, flip: true}
  random NK 64/3: {type: nk, n: 64, k: 3, neighbours: random}
  random NK 64/8: {type: nk, n: 64, k: 8, neighbours: random}
  4-letter NK 32/2: {type: nk, n: 32, k: 2, alphabet: 4, shuffle: true}
  OneMax 300: {type: onemax, n: 300, flip: true}
  traps 100: {type: trap, n: 100, size: 5, shuffle: true, flip: true}
  LeadingOnes 64: {type: leading-ones, n: 64, shuffle: true, flip: true}
  Jump 64: {type: jump, n: 64, size: 2, flip: true}
  HIFF 64: {type: hiff, n: 64, shuffle: true, flip: true}
  LABS 50: {type: labs, n: 50}
  Ising 100: {type: ising, n: 100, shuffle: true, flip: true}
  MAX-SAT 100: {type: maxsat, n: 100}
  PBO: {type: ioh, n: 64, sweep: {id: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]}}

algorithms:
  gibbs: {type: gibbs}
  hill-climber: {type: hill-climber}
  annealing: {type: annealing}
  p3: {type: p3}
  strong-ga:
    type: ga
    selection: {type: tournament, size: 2}
    survival: plus
    unique: true
    tune: {population: [5, 20, 100], crossover: [two-point, uniform], mutation: [1/n, 2/n]}

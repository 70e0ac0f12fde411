# Written by maxent-eda. Running this file reproduces the folder.
name: scaling
seed: 1
trials: 30
evaluations: 300000
stop_at_optimum: true
population: 100
selection: {type: truncation, keep: 0.2}
mutation: 0.01
problems:
  nk:
    type: nk
    k: 3
    neighbours: adjacent
    wrap: true
    alphabet: 2
    ones: null
    shuffle: false
    flip: false
    instances: null
    noise: 0.0
    sweep:
      n: [16, 32, 64, 128]
  trap:
    type: trap
    size: 4
    ones: null
    shuffle: true
    flip: false
    instances: null
    noise: 0.0
    sweep:
      n: [16, 24, 40, 64]
  ising:
    type: ising
    ones: null
    shuffle: false
    flip: false
    instances: null
    noise: 0.0
    sweep:
      n: [16, 36, 64, 100]
algorithms:
  ga:
    type: ga
    selection: {type: tournament, size: 2.0}
    survival: plus
    unique: false
    crossover_rate: 1.0
    bias: 0.5
    restart: true
    tune:
      population: [30, 100, 300, 1000, 3000]
      crossover: [two-point, uniform]
      mutation: [0.0, 1/n]
  windows:
    type: maxent
    mutation: 0.0
    survival: replace
    unique: false
    wrap: false
    cliques: null
    smoothing: null
    restart: true
    tune:
      population: [30, 100, 300, 1000, 3000, 10000]
      order: [2, 4]
  learned:
    type: maxent
    mutation: 0.0
    survival: replace
    unique: false
    wrap: false
    cliques: learned
    smoothing: null
    restart: true
    tune:
      population: [30, 100, 300, 1000, 3000, 10000]
      order: [2, 4]
  gomea:
    type: gomea
    restart: true
    tune:
      population: [10, 20, 40, 80, 160, 320]
  p3: {type: p3}
  gibbs: {type: gibbs, without: null}
tuning: {trials: 20}

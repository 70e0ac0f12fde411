# Written by maxent-eda. Running this file reproduces the folder.
name: gibbs
seed: 700
trials: 30
evaluations: 3000000
stop_at_optimum: true
population: 100
selection: {type: truncation, keep: 0.2}
mutation: 0.01
problems:
  adjacent NK 64/3: {type: nk, n: 64, k: 3, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: false, flip: false, instances: null, noise: 0.0}
  NK 64/3: {type: nk, n: 64, k: 3, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  NK 64/5: {type: nk, n: 64, k: 5, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  NK 100/5: {type: nk, n: 100, k: 5, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  NK 512/3: {type: nk, n: 512, k: 3, neighbours: adjacent, wrap: true, alphabet: 2, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  traps 100: {type: trap, n: 100, size: 5, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  Ising 100: {type: ising, n: 100, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
  HIFF 64: {type: hiff, n: 64, ones: null, shuffle: true, flip: true, instances: null, noise: 0.0}
algorithms:
  p3: {type: p3}
  gibbs: {type: gibbs, without: null}

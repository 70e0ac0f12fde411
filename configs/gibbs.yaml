# Evaluations to the optimum, for gibbs and P3. All but the first problem hide which loci interact.
name: gibbs
seed: 700
trials: 30
evaluations: 3000000
stop_at_optimum: true

problems:
  adjacent NK 64/3: {type: nk, n: 64, k: 3}
  NK 64/3: {type: nk, n: 64, k: 3, shuffle: true, flip: true}
  NK 64/5: {type: nk, n: 64, k: 5, shuffle: true, flip: true}
  NK 100/5: {type: nk, n: 100, k: 5, shuffle: true, flip: true}
  NK 512/3: {type: nk, n: 512, k: 3, shuffle: true, flip: true}
  traps 100: {type: trap, n: 100, size: 5, shuffle: true, flip: true}
  Ising 100: {type: ising, n: 100, shuffle: true, flip: true}
  HIFF 64: {type: hiff, n: 64, shuffle: true, flip: true}

algorithms: [p3, gibbs]

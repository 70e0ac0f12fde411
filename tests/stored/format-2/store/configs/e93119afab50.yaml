name: v2
seed: 1
trials: 3
evaluations: 60
stop_at_optimum: false
population: 20
selection: {type: truncation, keep: 0.2}
mutation: 0.01
algorithms:
  ga: {type: ga, survival: replace, unique: false, crossover: one-point, crossover_rate: 1.0, bias: 0.5}
  gibbs: {type: gibbs}
sweep:
  problem:
  - {type: nk, n: 70, k: 1, neighbours: adjacent, wrap: true, shuffle: false, instances: 2, noise: 0.0}
  - {type: onemax, n: 6, noise: 1.0}
  - type: python
    function: ../../goal.py:f
    n: 6
    vectorized: false
    direction: maximize
    optimum: 6.0
    scale: null
    noisy: auto
    depends: []

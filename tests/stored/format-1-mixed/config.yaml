# Written by maxent-eda. Running this file reproduces the folder.
name: mixed
seed: 1
trials: 2
evaluations: 80
stop_at_optimum: false
population: 100
selection: {type: truncation, keep: 0.2}
mutation: 0.01
algorithms:
  climber: {type: hill-climber}
  gibbs: {type: gibbs}
sweep:
  problem:
  - {type: trap, n: 12, size: 3}
  - {type: file, path: cut.txt, format: maxcut}
  - {type: file, path: penalty.txt, format: gomea}
  - {type: python, function: 'goal.py:f', n: 8, vectorized: false, direction: maximize, optimum: null, scale: null}

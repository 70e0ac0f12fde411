# Deceptive traps. This scan finds each algorithm's best population;
# `make traps` then runs those on another seed.
name: traps
seed: 2
trials: 60
evaluations: 10000
stop_at_optimum: true
problem: {type: trap, n: 60}

algorithms:
  strong-ga-two-point: &strong
    {type: ga, crossover: two-point, selection: {type: tournament, size: 2}, survival: plus, unique: true}
  strong-ga-uniform: {<<: *strong, crossover: uniform}
  ga-two-point: {type: ga, crossover: two-point}
  hill-climber: {type: hill-climber}
  order-1: {type: maxent, order: 1}
  order-2: {type: maxent, order: 2}
  order-3: {type: maxent, order: 3}
  order-4: {type: maxent, order: 4}
  order-5: {type: maxent, order: 5}
  order-6: {type: maxent, order: 6}
  given: {type: maxent, cliques: problem}
  learned-2: {type: maxent, cliques: learned, order: 2}
  learned-4: {type: maxent, cliques: learned, order: 4}

sweep:
  problem.size: [3, 4, 5, 6]
  population: [25, 50, 100, 200, 350, 500, 700, 1000, 1500]

# Which order does a landscape need? This scan finds each algorithm's best population;
# `make orders` then runs those on fresh landscapes.
name: orders
seed: 2
trials: 60
evaluations: 5000
problem: {type: nk, n: 64}

algorithms:
  strong-ga-one-point: &strong
    {type: ga, selection: {type: tournament, size: 2}, survival: plus, unique: true}
  strong-ga-two-point: {<<: *strong, crossover: two-point}
  strong-ga-uniform: {<<: *strong, crossover: uniform}
  ga-two-point: {type: ga, crossover: two-point}
  order-1: {type: maxent, order: 1}
  order-2: {type: maxent, order: 2}
  order-3: {type: maxent, order: 3}
  order-4: {type: maxent, order: 4}
  order-5: {type: maxent, order: 5}
  order-6: {type: maxent, order: 6}
  ring-4: {type: maxent, order: 4, wrap: true}
  given: {type: maxent, cliques: problem}
  learned-2: {type: maxent, cliques: learned, order: 2}
  learned-4: {type: maxent, cliques: learned, order: 4}

sweep:
  problem.shuffle: [false, true]
  problem.k: [1, 2, 3, 4, 5]
  population: [25, 50, 100, 200, 300, 450, 600]

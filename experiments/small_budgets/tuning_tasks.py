"""Four small models of expensive jobs, on which `gibbs` may be tuned. Each is the same for every seed."""

import numpy as np

from experiments.small_budgets.task import Crash, Floats, Ints, Task


def truss(seed: int) -> Task:
    """Return minus the weight of the ten-bar cantilever truss, in thousands of pounds.

    Each bar has one of 19 sections, or is left out. The weight is multiplied by the square of the factor by
    which a stress or a deflection is over its limit, so values have a long tail. The analysis crashes if the
    bars form a mechanism.
    """
    areas = np.r_[0, np.geomspace(1.6, 40, 19)]  # square inches
    joints = 360 * np.array([[2, 1], [2, 0], [1, 1], [1, 0], [0, 1], [0, 0]])  # The last two are on the wall.
    bars = [(4, 2), (2, 0), (5, 3), (3, 1), (2, 3), (0, 1), (4, 3), (5, 2), (2, 1), (3, 0)]
    lengths = np.array([np.linalg.norm(joints[end] - joints[start]) for start, end in bars])
    stretches = np.zeros((len(bars), len(joints), 2))  # of each bar, as each joint moves along each axis
    for bar, (start, end) in enumerate(bars):
        stretches[bar, end] = (joints[end] - joints[start]) / lengths[bar]
        stretches[bar, start] = -stretches[bar, end]
    stretches = stretches[:, :4].reshape(len(bars), 8)
    loads = np.array([0, 0, 0, -100, 0, 0, 0, -100])  # kips
    modulus = 10_000  # ksi

    def minus_weight(x: Ints) -> float:
        stiffness = stretches.T * (modulus * areas[x] / lengths) @ stretches
        if np.linalg.matrix_rank(stiffness) < len(loads):
            raise Crash("The stiffness matrix is singular.")
        deflections = np.linalg.solve(stiffness, loads)
        stresses = (modulus * stretches @ deflections / lengths)[x > 0]
        excess = max(1, abs(stresses).max() / 25, abs(deflections).max() / 2)
        weight = 0.1 * areas[x] @ lengths / 1000
        return -float(weight * excess**2)

    return Task(minus_weight, [len(areas)] * len(bars), ordered=tuple(range(len(bars))))


def warehouses(seed: int) -> Task:
    """Return minus the cost of supplying 80 towns from at most 14 of 45 sites, starting from today's ten.

    The largest towns are served first, each from the nearest open sites that have stock left. Demand that is
    not met costs as much as a trip of twice the region's width.
    """
    sites = 45
    most = 14
    rng = np.random.default_rng(11)
    cities = rng.random((7, 2))
    towns = cities[rng.integers(7, size=80)] + rng.normal(0, 0.1, (80, 2))
    demands = np.sort(rng.lognormal(2, 0.8, len(towns)))[::-1]
    distances = np.linalg.norm(towns[:, None] - rng.random((sites, 2)), axis=2)
    capacities = demands.sum() * rng.uniform(0.05, 0.2, sites)
    rents = capacities**0.7 * rng.uniform(0.3, 0.9, sites)
    cheapest_first = np.argsort(rents / capacities)
    today = np.zeros(sites, int)
    today[rng.choice(sites, 10, replace=False)] = 1

    def minus_cost(x: Ints) -> float:
        stocks = capacities[x == 1]
        cost = rents @ x
        for demand, trips in zip(demands, distances[:, x == 1], strict=True):
            for site in np.argsort(trips):
                sent = min(demand, stocks[site])
                stocks[site] -= sent
                demand -= sent
                cost += sent * trips[site]
                if demand == 0:
                    break
            cost += 2 * demand
        return -float(cost)

    def close_the_dearest(x: Ints) -> Ints:
        opened = cheapest_first[x[cheapest_first] == 1]
        repaired = x.copy()
        repaired[opened[most:]] = 0
        return repaired

    return Task(
        minus_cost, [2] * sites, feasible=lambda x: x.sum() <= most, repair=close_the_dearest, start=today
    )


def training(seed: int) -> Task:
    """Return minus the log of a small neural network's error on new data, for ten hyperparameters.

    It has one hidden layer, and learns Friedman's first function in 30 steps. `momentum` does not matter to
    RMSprop, `memory` does not matter to SGD, and `final_rate` does not matter to a constant schedule.
    Training crashes if it diverges.
    """
    grid = {
        "optimiser": ["rmsprop", "sgd", "adam"],
        "activation": ["sigmoid", "tanh", "relu", "sine"],
        "schedule": ["constant", "linear", "exponential"],
        "rate": np.geomspace(1e-4, 3, 19),
        "final_rate": [0.003, 0.01, 0.03, 0.1, 0.3],
        "momentum": [0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99],
        "memory": [0.5, 0.8, 0.9, 0.99, 0.999],
        "decay": np.geomspace(1e-5, 1, 11),
        "width": [2, 3, 4, 6, 8, 12, 16, 24],
        "initial_scale": np.geomspace(0.01, 3, 11),
    }
    steps = 30
    rng = np.random.default_rng(12)
    a, b, c, d, e = rng.random((5, 260))
    targets = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + rng.normal(0, 0.5, 260)
    targets = (targets - targets.mean()) / targets.std()
    inputs = np.column_stack([4 * np.column_stack([a, b, c, d, e]) - 2, np.ones(260)])
    first_weights = rng.normal(size=(7, 24))  # The last row is the output layer.
    known = slice(60)
    new = slice(60, None)

    def activate(name: str, sums: Floats) -> tuple[Floats, Floats]:
        """Return the hidden units' outputs and their slopes."""
        if name == "relu":
            return np.maximum(sums, 0), np.heaviside(sums, 0)
        if name == "sine":
            return np.sin(sums), np.cos(sums)
        if name == "tanh":
            outputs = np.tanh(sums)
            return outputs, 1 - outputs**2
        outputs = (1 + np.tanh(sums / 2)) / 2
        return outputs, outputs * (1 - outputs)

    def minus_log_error(x: Ints) -> float:
        chosen = {name: values[i] for (name, values), i in zip(grid.items(), x, strict=True)}
        rates = {
            "constant": np.ones(steps),
            "linear": np.linspace(1, chosen["final_rate"], steps),
            "exponential": np.geomspace(1, chosen["final_rate"], steps),
        }[chosen["schedule"]]
        momentum = 0 if chosen["optimiser"] == "rmsprop" else chosen["momentum"]
        memory = chosen["memory"]
        weights = chosen["initial_scale"] * first_weights[:, : chosen["width"]]
        velocity = squares = np.zeros_like(weights)
        for step, rate in enumerate(chosen["rate"] * rates, 1):
            hidden, slopes = activate(chosen["activation"], inputs[known] @ weights[:-1])
            errors = hidden @ weights[-1] - targets[known]
            if abs(errors).max() > 1000:
                raise Crash("Training diverged.")
            gradient = np.vstack([inputs[known].T * errors @ slopes * weights[-1], errors @ hidden])
            gradient = gradient / len(errors) + chosen["decay"] * weights
            velocity = momentum * velocity + gradient
            if chosen["optimiser"] == "sgd":
                weights = weights - rate * velocity
                continue
            squares = memory * squares + (1 - memory) * gradient**2
            mean = velocity * (1 - momentum) / (1 - momentum**step)
            weights = weights - rate * mean / (np.sqrt(squares / (1 - memory**step)) + 1e-8)
        hidden, _ = activate(chosen["activation"], inputs[new] @ weights[:-1])
        return -float(np.log10(np.mean((hidden @ weights[-1] - targets[new]) ** 2)))

    return Task(minus_log_error, [len(values) for values in grid.values()], ordered=tuple(range(3, 10)))


def job_shop(seed: int) -> Task:
    """Return minus the weighted tardiness of 24 jobs, where each of 12 machines has one of eight rules.

    A free machine starts the waiting job that its rule ranks first. Rules often agree, which makes plateaus.
    """
    machines = 12
    jobs = 24
    rng = np.random.default_rng(13)
    routes = [rng.permutation(machines)[: rng.integers(5, 10)].tolist() for _ in range(jobs)]
    durations = [rng.integers(2, 30, len(route)).tolist() for route in routes]
    releases = rng.integers(0, 60, jobs).tolist()
    weights = rng.choice([1, 2, 4], jobs).tolist()
    dues = [releases[job] + int(sum(durations[job]) * rng.uniform(1.2, 2)) for job in range(jobs)]

    def ranks(job: int, stage: int, arrival: int, now: int) -> tuple[float, ...]:
        """Return a waiting job's rank under each rule. The lowest goes first."""
        duration = durations[job][stage]
        work_left = sum(durations[job][stage:])
        time_left = dues[job] - now
        return (
            arrival,
            -duration,
            duration,
            duration / weights[job],
            -work_left,
            dues[job],
            time_left - work_left,
            time_left / work_left,
        )

    def minus_tardiness(x: Ints) -> float:
        rules = x.tolist()
        stages = [0] * jobs
        arrivals = list(releases)
        free_at = [0] * machines
        places = {job: routes[job][0] for job in range(jobs)}  # the next machine of each unfinished job
        while places:
            now, machine = min((max(arrivals[job], free_at[place]), place) for job, place in places.items())
            waiting = [job for job, place in places.items() if place == machine and arrivals[job] <= now]
            _, job = min(
                (ranks(job, stages[job], arrivals[job], now)[rules[machine]], job) for job in waiting
            )
            arrivals[job] = free_at[machine] = now + durations[job][stages[job]]
            stages[job] += 1
            if stages[job] < len(routes[job]):
                places[job] = routes[job][stages[job]]
            else:
                del places[job]
        return -float(np.dot(weights, np.maximum(np.subtract(arrivals, dues), 0)))

    return Task(minus_tardiness, [8] * machines)


TASKS = {task.__name__: task for task in (truss, warehouses, training, job_shop)}

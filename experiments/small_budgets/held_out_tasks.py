"""Four small models of expensive jobs, on which no method may be tuned. Each is the same for every seed."""

import numpy as np

from experiments.small_budgets.task import Crash, Ints, Task


def coating(seed: int) -> Task:
    """Return minus the error, in percent, of a coating on glass that should reflect blue and pass red.

    Each of eight layers has one of five materials and a thickness. A layer may be left out, and its
    thickness then does not matter. The reflectance comes from the layers' characteristic matrices.
    """
    layers = 8
    indices = [None, 1.63, 2.35, 1.38, 3.9 - 0.15j, 2.05]  # none, Al₂O₃, TiO₂, MgF₂, silicon and ZrO₂
    thicknesses = np.arange(10, 170, 10)  # nanometres
    wavelengths = np.r_[np.linspace(420, 500, 12), np.linspace(580, 720, 12)]
    wanted = np.where(wavelengths < 540, 1, 0)
    glass = 1.52

    def minus_error(x: Ints) -> float:
        electric = np.ones(len(wavelengths), complex)
        magnetic = glass * electric
        for material, thickness in x.reshape(layers, 2):
            index = indices[material]
            if index is None:
                continue
            phase = 2 * np.pi * index * thicknesses[thickness] / wavelengths
            below = electric
            electric = np.cos(phase) * below + 1j * np.sin(phase) * magnetic / index
            magnetic = np.cos(phase) * magnetic + 1j * np.sin(phase) * below * index
        reflectance = abs((electric - magnetic) / (electric + magnetic)) ** 2
        return -100 * float(np.sqrt(np.mean((reflectance - wanted) ** 2)))

    return Task(
        minus_error, [len(indices), len(thicknesses)] * layers, ordered=tuple(range(1, 2 * layers, 2))
    )


def folding(seed: int) -> Task:
    """Return the number of contacts between hydrophobic residues of a chain of 36 on a square lattice.

    This is Dill's HP model. The chain goes straight on, left or right at each residue, and must not cross
    itself. Values are small whole numbers, so plateaus are wide.
    """
    chain = "PPPHHPPHHPPPPPHHHHHHHPPHHPPPPHHPPHPP"
    hydrophobic = np.flatnonzero([residue == "H" for residue in chain])
    are_unbonded = hydrophobic[:, None] - hydrophobic > 1
    turns = np.array([1, 1j, -1j])  # Places and headings are complex numbers.

    def places(x: Ints) -> np.ndarray:
        return np.cumsum(np.r_[0, 1, np.cumprod(turns[x])])

    def contacts(x: Ints) -> float:
        own = places(x)[hydrophobic]
        return float(np.count_nonzero(are_unbonded & (abs(own[:, None] - own) == 1)))

    def avoids_itself(x: Ints) -> bool:
        return len(set(places(x).tolist())) == len(chain)

    def steer_clear(x: Ints) -> Ints:
        """Follow x, but take another turn where it would cross itself, and back out of dead ends."""
        stack = [([], [0, 1])]
        while True:
            taken, path = stack.pop()
            if len(taken) == len(x):
                return np.array(taken)
            for change in (2, 1, 0):  # The wanted turn goes on the stack last, and so is tried first.
                turn = (x[len(taken)] + change) % 3
                place = path[-1] + (path[-1] - path[-2]) * turns[turn]
                if place not in path:
                    stack.append(([*taken, turn], [*path, place]))

    return Task(contacts, [3] * (len(chain) - 2), feasible=avoids_itself, repair=steer_clear)


def antenna(seed: int) -> Task:
    """Return how far a thinned array's highest side lobe lies below its main lobe, in decibels.

    The array is a symmetric line of 120 elements, half a wavelength apart. Each bit switches a pair on. The
    outermost pair of the aperture is always on, and the main lobe must keep within a fixed width.
    """
    pairs = 60
    sines = np.linspace(1.3 / pairs, 1, 1000)  # of the angles outside the main lobe
    patterns = np.cos(np.pi * np.outer(np.arange(pairs + 1) + 0.5, sines))
    mask = np.random.default_rng(23).integers(0, 2, pairs)  # It keeps the optimum away from all ones.

    def side_lobe_level(x: Ints) -> float:
        currents = np.r_[x ^ mask, 1]
        return 20 * float(np.log10(currents.sum() / abs(currents @ patterns).max()))

    return Task(side_lobe_level, [2] * pairs)


def drone(seed: int) -> Task:
    """Return the minutes for which a multicopter can hover with a kilogram of load, for five choices.

    They are one of 40 motors, one of 30 propellers, and the numbers of rotors, of cells in series and of
    ampere hours. The catalogues are in no order. The test crashes if the craft cannot lift off with some
    throttle to spare, or if a motor or the battery overheats.
    """
    rng = np.random.default_rng(24)
    motor_masses = np.exp(rng.uniform(np.log(0.03), np.log(0.3), 40))  # kilograms
    speed_constants = 18 / motor_masses**0.55 * rng.lognormal(0, 0.35, 40)  # radians a second per volt
    resistances = 25 / speed_constants**2 / motor_masses**1.4 * rng.lognormal(0, 0.25, 40)  # ohms
    idle_currents = 0.05 * speed_constants * motor_masses**0.8 * rng.lognormal(0, 0.25, 40)
    diameters = rng.uniform(0.15, 0.55, 30)  # metres
    thrust_coefficients = rng.uniform(0.07, 0.13, 30)
    figures_of_merit = rng.uniform(0.5, 0.72, 30)
    rotor_counts = [3, 4, 6, 8]
    cell_counts = range(2, 9)
    capacities = np.geomspace(1.5, 40, 16)
    air_density = 1.2

    def minutes(x: Ints) -> float:
        motor, propeller = x[:2]
        rotors = rotor_counts[x[2]]
        volts = 3.7 * cell_counts[x[3]]
        capacity = capacities[x[4]]
        diameter = diameters[propeller]
        arm_mass = 0.02 + 0.12 * rotors * diameter**2  # More rotors need longer arms.
        mass = 1.3 + rotors * (motor_masses[motor] + arm_mass) + volts * capacity / 160
        thrust = 9.81 * mass / rotors
        speed = 2 * np.pi * np.sqrt(thrust / (thrust_coefficients[propeller] * air_density * diameter**4))
        shaft_power = (
            thrust**1.5 / np.sqrt(air_density * np.pi * diameter**2 / 2) / figures_of_merit[propeller]
        )
        current = shaft_power / speed * speed_constants[motor] + idle_currents[motor]
        motor_volts = speed / speed_constants[motor] + current * resistances[motor]
        throttle = motor_volts / volts
        if throttle > 0.85:
            raise Crash("It cannot lift off.")
        efficiency = 0.75 + 0.25 * throttle  # A speed controller wastes more at a low throttle.
        drain = (rotors * current * motor_volts / efficiency + 8) / volts
        if current**2 * resistances[motor] > 150 * motor_masses[motor] ** (2 / 3) or drain > 15 * capacity:
            raise Crash("It overheats.")
        return float(60 * 0.8 * capacity / drain)

    sizes = [len(motor_masses), len(diameters), len(rotor_counts), len(cell_counts), len(capacities)]
    return Task(minutes, sizes, ordered=(2, 3, 4))


TASKS = {task.__name__: task for task in (coating, folding, antenna, drone)}

from pathlib import Path

DEVIATION = float(Path(__file__).with_name("deviation.txt").read_text())


def f(x, rng):
    return x.sum() + rng.normal(0, DEVIATION)

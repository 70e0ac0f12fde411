"""NK landscapes as plain arrays, for programs other than ours."""

import subprocess
import sys

import numpy as np

import maxent_eda as me


def export(problem, seed, trials, folder):
    """The file and the optimum of each trial's landscape."""
    config = {"problem": problem, "algorithms": ["ga"], "evaluations": 1, "seed": seed, "trials": trials}
    results = me.run(config, folder / "run", workers=1, quiet=True)
    command = ["export", folder / "run", "--to", "instances", "-o", folder / "instances"]
    subprocess.run([sys.executable, "-m", "maxent_eda", *command], check=True, capture_output=True)
    return [folder / "instances" / f"instance-{trial}.txt" for trial in range(trials)], results.trials[
        "optimum"
    ]


def read(path):
    """n, and a row of loci and a row of values for each block. The blocks are all of one size."""
    header, *lines = path.read_text(encoding="utf-8").splitlines()
    n, count = map(int, header.split())
    blocks = np.array(lines).reshape(count, -1)
    scopes = np.array([block[0].split()[1:] for block in blocks], int)
    return n, scopes, np.array([line.split()[1] for line in blocks[:, 1:].ravel()], float).reshape(count, -1)

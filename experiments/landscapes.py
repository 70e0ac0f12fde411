"""NK landscapes as plain arrays, for programs other than ours and for objectives that are made from them."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import maxent_eda as me


class Landscape:
    """From an exported file whose blocks are all of one size. Each block has a row of loci and of values."""

    def __init__(self, path, optimum):
        header, *lines = path.read_text(encoding="utf-8").splitlines()
        self.n, count = map(int, header.split())
        blocks = np.array(lines).reshape(count, -1)
        self.scopes = np.array([block[0].split()[1:] for block in blocks], int)
        self.tables = np.array([line.split()[1] for line in blocks[:, 1:].ravel()], float).reshape(count, -1)
        self.optimum = optimum
        self.target = optimum - 1e-12  # A value that reaches this is optimal.
        self._strides = 1 << np.arange(self.scopes.shape[1])[::-1]
        self._starts = np.arange(count) * self.tables.shape[1]

    def __call__(self, rows):
        return self.tables.take(rows.take(self.scopes, axis=1) @ self._strides + self._starts).sum(axis=1)


def nk_landscapes(seed, count, **settings):
    """Return the landscapes that the first `count` trials of a study meet."""
    config = {"problem": {"type": "nk", **settings}, "algorithms": ["ga"], "evaluations": 1}
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        files = Path(scratch, "instances")
        optima = me.run(config, run, seed=seed, trials=count, workers=1, quiet=True).trials["optimum"]
        command = [sys.executable, "-m", "maxent_eda", "export", run, "--to", "instances", "-o", files]
        subprocess.run(command, check=True, capture_output=True)
        return [Landscape(files / f"instance-{trial}.txt", optimum) for trial, optimum in enumerate(optima)]

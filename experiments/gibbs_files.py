"""Repeats the study `gibbs-budgets` on 33 public problem files, into results/gibbs-files.

The files are other people's. Copy them into these subfolders of FOLDER, from these folders on github.com:

    binary-gomea  ArkadiyD/BinaryGOMEA, problem_data
    ltga          rdebokx/ltga-gomea-parallel, app/src/main/resources/problemdata/nklandscapes
    openising     KULeuven-MICAS/openising, ising/benchmarks/biqmac and ising/benchmarks/G
    qbsolv        dwavesystems/qbsolv, tests/qubos
    combo         QUVA-Lab/COMBO, COMBO/experiments/MaxSAT/maxsat2018_data
    toysolver     msakai/toysolver, samples/maxsat
    rustsat       chrjabs/rustsat, data
    p3            brianwgoldman/Parameter-less_Population_Pyramid, problem_files
    graphfla      COLA-Laboratory/GraphFLA, data/BioSequence
"""

import argparse
from pathlib import Path

import maxent_eda as me
from experiments.gibbs_budgets import write_verdicts

RESULTS = Path("results/gibbs-files")
# A subfolder, a format, and the files that have both.
FILES = [
    ("binary-gomea", "gomea", "L40_1.txt L80_1.txt L160_1.txt"),
    ("ltga", "ltga", "N20K5S1M16_0.txt N50K5S1M46_0.txt N100K5S1M96_0.txt N400K5S1M396_0.txt"),
    ("binary-gomea", "maxcut", "maxcut_Sparse_n0000049i00.txt"),
    ("openising", "maxcut", "g05_60.0 pm1s_80.0 t2g10_5555 G11.txt G14.txt"),
    ("binary-gomea", "dimacs", "uf20-01.cnf uf50-01.cnf"),
    ("openising", "qubo", "gka1b.sparse gka1a.sparse bqp50-1.sparse bqp100-1.sparse"),
    ("openising", "qubo", "be100.1.sparse bqp250-1.sparse"),
    ("qbsolv", "qbsolv", "factoring.qubo"),
    ("combo", "wcnf", "frb-frb10-6-4.wcnf maxcut-johnson8-2-4.clq.wcnf"),
    ("toysolver", "wcnf", "file_rwpms_wcnf_L2_V150_C1000_H150_0.wcnf ram_k3_n10.ra1.wcnf"),
    ("rustsat", "wcnf", "auctions_wt-cat_sched_60_70_0003.txt.wcnf"),
    ("p3", "ising", "IsingSpinGlass_pm_64_0.txt IsingSpinGlass_pm_100_0.txt IsingSpinGlass_pm_400_0.txt"),
    ("graphfla", "table", "Poelwijk2019.csv Westmann2024.csv Wu2016_GB1.csv"),
]


def problems(folder):
    return {
        name: {"type": "file", "path": str(folder.resolve() / subfolder / name), "format": file_format}
        for subfolder, file_format, names in FILES
        for name in names.split()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    files = problems(parser.parse_args().folder)
    results = me.run("gibbs-budgets", RESULTS, overwrite=True, name=RESULTS.name, problems=files)
    write_verdicts(results.comparisons, RESULTS)


if __name__ == "__main__":
    main()

"""This module reads a populations file, as a logger wrote it or as a spreadsheet saved it again."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from natsort import natsort_key
from scipy.sparse import csr_array

from maxent_eda.core.errors import InputError, notices
from maxent_eda.dynamics.genotypes import check_loci, genotype_name
from maxent_eda.dynamics.populations import Populations
from maxent_eda.tabular.numerals import may_be_thousands, whole_number
from maxent_eda.tabular.table import Table, plain_genotype

MAX_FILE_BYTES = 2**29
MAX_COUNT = 10**12

_Key = tuple[str, int]  # a run and a generation


def read_populations(path: str | Path, loci: int) -> Populations:
    """Read the populations in the CSV file `path`, whose genotypes have `loci` bits.

    The columns are `run, generation, genotype, count`. Without `run` there is one run, and without `count`
    each row is one individual. A file that is damaged or ambiguous raises InputError.

    >>> from pathlib import Path
    >>> from maxent_eda.dynamics import read_populations
    >>> _ = Path("log.csv").write_text("generation,genotype\\n0,0b01\\n1,0b11\\n")
    >>> read_populations("log.csv", loci=2).counts.toarray().tolist()
    [[0, 1, 0, 0], [0, 0, 0, 1]]
    """
    check_loci(loci)
    table = Table(Path(path), ("generation", "genotype"), ("run", "count"), MAX_FILE_BYTES)
    with table.naming_line():
        tallies = _tally(table, loci)
    if not tallies:
        raise InputError(f"{path}: has no individuals below its header")
    populations = _assemble(tallies, loci)
    _check_run_names(populations, path)
    _warn_of_doubts(table, populations)
    return populations


def _tally(table: Table, loci: int) -> dict[_Key, Counter[int]]:
    """Return the count of each genotype's index in each population of the table, by (run, generation).

    Genotypes have `loci` bits, and the run is "" if there is no such column. Raise InputError for a bad cell,
    or if a file with any count above 1 has one genotype on two rows of a population.
    """
    tallies: defaultdict[_Key, Counter[int]] = defaultdict(Counter)
    has_run = "run" in table.columns
    has_count = "count" in table.columns
    saw_repeat = saw_totals = False
    advice = "" if has_run else "If a new run starts here, name the runs in a column `run`"
    for generation, text, run, number in table.rows(refuse_joined=advice):
        key = (_run(run) if has_run else "", _whole(generation, "generation"))
        genotype = _genotype(text, loci)
        count = _whole(number, "count") if has_count else 1
        if not count:
            continue
        # Rows are either individuals or totals. Totals that repeat mean that two logs were joined.
        tally = tallies[key]
        saw_repeat |= genotype in tally
        saw_totals |= count > 1
        if saw_repeat and saw_totals:
            name = genotype_name(genotype, loci)
            which = f"{name} in generation {key[1]}" if genotype in tally else "above"
            raise InputError(
                f"a genotype ({which}) is counted on two rows of one population. If the file holds several "
                "runs, give each its own name in a column `run`; otherwise add the counts up"
            )
        tally[genotype] += count
    return tallies


def _check_filled(text: str, column: str) -> None:
    if not text:
        raise InputError(f"has no {column}; every row below the header needs one")


@lru_cache(maxsize=2**12)
def _run(text: str) -> str:
    """Return the run that a cell names. A whole number is one run however it is spelt, as 1 and 1.0 are."""
    _check_filled(text, "run")
    number = None if "_" in text else whole_number(text)
    return text if number is None else str(int(number))


@lru_cache(maxsize=2**12)
def _whole(text: str, column: str) -> int:
    """Return the whole number from 0 to 10^12 in a cell, or raise an InputError that names its `column`."""
    _check_filled(text, column)
    if may_be_thousands(text):
        raise InputError(
            f"the {column} {text!r} is ambiguous: the mark may separate thousands or decimals. "
            "Write it with digits only"
        )
    number = whole_number(text)
    if number is None or not 0 <= number <= MAX_COUNT:
        hint = " (a number of individuals, not a share)" if column == "count" else ""
        raise InputError(
            f"the {column} {text[:40]!r} is not a whole number from 0 to 10^12 in plain digits{hint}"
        )
    return int(number)


@lru_cache(maxsize=2**16)
def _genotype(text: str, loci: int) -> int:
    """Return the value in binary of a cell's text, which must be `loci` bits, with or without `0b`.

    Otherwise raise an InputError that names the likely cause, such as a spreadsheet's dropping of zeros.
    """
    _check_filled(text, "genotype")
    plain = plain_genotype(text)
    bits = plain.removeprefix("0b")
    is_bits = re.fullmatch("[01]+", bits)
    if is_bits and len(bits) == loci:
        return int(bits, 2)
    shown = f"the genotype {text[:40]!r}"
    advice = "Export the original log again with the column as text, or write genotypes as 0b0110"
    if is_bits:
        mismatch = f"{shown} has {len(bits)} bits, but the problem has n = {loci}"
        if len(bits) > loci or (len(bits) > 1 and bits[0] == "0"):
            raise InputError(f"{mismatch}; correct `problem.n` in the config")
        if plain != bits:
            raise InputError(f"{mismatch}. If n is right, its leading zeros are missing, as after `bin(x)`")
        raise InputError(f"{mismatch}. If n is right, a spreadsheet dropped its leading zeros. {advice}")
    if re.fullmatch(r"[01.,]+(e\+?[0-9]+)?", plain):
        raise InputError(
            f"{shown} is not {loci} bits. A spreadsheet may have taken it for a number, "
            f"which loses leading zeros. {advice}"
        )
    raise InputError(f"{shown} is not a string of 0s and 1s")


def _assemble(tallies: dict[_Key, Counter[int]], loci: int) -> Populations:
    """Return the populations in `tallies`, sorted by run (2 before 10) and generation.

    `tallies` has, by (run, generation), the count of each genotype's index. The strings have `loci` bits.
    """
    places = {run: natsort_key(run) for run, _ in tallies}
    keys = sorted(tallies, key=lambda key: (places[key[0]], key))
    genotypes = np.fromiter(chain.from_iterable(tallies[key] for key in keys), np.int64)
    numbers = np.fromiter(chain.from_iterable(tallies[key].values() for key in keys), np.int64)
    starts = np.cumsum([0, *(len(tallies[key]) for key in keys)])
    counts = csr_array((numbers, genotypes, starts), shape=(len(keys), 2**loci))
    counts.sort_indices()
    return Populations([run for run, _ in keys], np.array([generation for _, generation in keys]), counts)


def _check_run_names(populations: Populations, path: str | Path) -> None:
    """Raise InputError if some runs are numbered, but a run with another name has only one generation.

    That is a damaged cell, such as NaN or #REF!, which would silently take its row out of its population.
    `path` names the file in the message.
    """
    lengths = Counter(populations.runs)
    strays = [run for run, length in lengths.items() if length == 1 and not run.isdigit()]
    if strays and any(run.isdigit() for run in lengths):
        raise InputError(
            f"{path}: the runs are numbered, but {strays[0][:40]!r} stands in one generation's `run` "
            "column; give its rows their run's number, or remove them"
        )


def _warn_of_doubts(table: Table, populations: Populations) -> None:
    """Log warnings about `populations`, which were read from `table`, where they may have been misread.

    That is if the column `run` or `count` is absent while unknown columns are ignored, or if the populations
    differ in size.
    """
    ignored = ", ".join(repr(name[:40]) for name in table.header if name and name not in table.columns)
    for column, meaning in (("run", "all rows are one run"), ("count", "each row is one individual")):
        if ignored and column not in table.columns:
            notices.warning(
                f"{table.path}: there is no column `{column}`, so {meaning}; ignored columns: {ignored}"
            )
    sizes = populations.counts.sum(axis=1)
    if sizes.min() != sizes.max():
        notices.warning(
            f"{table.path}: populations differ in size, from {sizes.min()} in "
            f"{populations.name(int(sizes.argmin()))} to {sizes.max()}; each is taken to be complete"
        )

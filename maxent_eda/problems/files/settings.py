"""Problems read from files: one instance per file."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.core.alphabet import Letters
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import matching_files
from maxent_eda.core.settings import PathPattern
from maxent_eda.problems.base import Blocks, Problem
from maxent_eda.problems.common_settings import BuiltInSettings
from maxent_eda.problems.evaluation.additive import FixedInstances, check_optimum
from maxent_eda.problems.evaluation.formula_problems import measured_problem
from maxent_eda.problems.files.declared import entries_for
from maxent_eda.problems.files.formats.registry import MINIMISED, Format, Instance, read_instance
from maxent_eda.problems.files.formats.table import Measured
from maxent_eda.problems.files.formats.table_letters import BITS
from maxent_eda.problems.files.lines import MAX_TABLE_VALUES
from maxent_eda.tabular.text import decode, read_bytes, unpacked

MAX_FILE_BYTES = 512 * 2**20  # of all the files of a problem, and again once they are unpacked


class FileSettings(BuiltInSettings):
    type: Literal["file"] = "file"
    path: PathPattern
    format: Format
    direction: Literal["maximize", "minimize"] | None = Field(None, validate_default=True)
    optimum: float | dict[str, float | None] | None = None
    columns: tuple[str, ...] | None = None
    alphabet: Letters | None = None

    @field_validator("direction")
    @classmethod
    def _is_usual_unless_given(cls, direction: str | None, info: ValidationInfo) -> str:
        return direction or _usual_direction(info.data.get("format"))

    @field_validator("columns", "alphabet")
    @classmethod
    def _is_of_a_table(cls, value: object, info: ValidationInfo) -> object:
        if value is not None and info.data.get("format", "table") != "table":
            raise ValueError("is only for format: table")
        return value

    @field_validator("columns")
    @classmethod
    def _are_two(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if (
            names is not None
            and not len(names) == len({name.strip().casefold() for name in names} - {""}) == 2
        ):
            raise ValueError("must name two different columns, as in [genotype, fitness]")
        return names

    @property
    def is_reversed(self) -> bool:
        return self.direction != _usual_direction(self.format)

    def build(self) -> Problem:
        paths = matching_files(self.path)
        declared = self._declared(paths)
        hashes: dict[str, str] = {}
        instances = list(self._read(paths, hashes))
        if isinstance(self.optimum, dict) and (missing := [path for path in paths if path not in declared]):
            others = f" and {len(missing) - 1:,} more" if missing[1:] else ""
            notices.warning(f"`optimum` has no entry for the file {missing[0].name}{others}.")
        if self.format == "wcnf" and self.is_reversed:
            notices.warning("The fitness of a wcnf file is its cost, so `maximize` seeks to break clauses.")
        return self._problem(instances, hashes, [declared.get(path) for path in paths])

    def as_used(self, problem: Problem) -> Self:
        """Files count by content and not by name, so their optima count by position.

        Letters that differ by locus count too, as release 0.2.0 searched such a table with all its letters.
        """
        alphabet = problem.alphabet if isinstance(problem.alphabet, tuple) else self.alphabet
        optimum = self.optimum
        if isinstance(optimum, dict):
            paths = matching_files(self.path)
            optima = list(map(self._declared(paths).get, paths))
            by_position = {str(number): value for number, value in enumerate(optima)}
            optimum = optima[0] if len(set(optima)) == 1 else by_position
        return self.model_copy(update={"optimum": optimum, "alphabet": alphabet})

    def _declared(self, paths: list[Path]) -> dict[Path, float | None]:
        if isinstance(self.optimum, dict):
            return {path: self.optimum[key] for path, key in entries_for(paths, self.optimum).items()}
        return dict.fromkeys(paths, self.optimum)

    def _read(self, paths: list[Path], hashes: dict[str, str]) -> Iterator[Instance]:
        limit = f"the limit of {MAX_FILE_BYTES // 2**20} MiB"
        if sum(path.stat().st_size for path in paths if path.exists()) > MAX_FILE_BYTES:
            raise InputError(f"the files {self.path} are larger than {limit}")
        folder = os.path.commonpath([path.parent for path in paths])
        room, table_values = MAX_FILE_BYTES, 0
        for path in paths:
            data = read_bytes(path, MAX_FILE_BYTES)
            hashes[path.relative_to(folder).as_posix()] = hashlib.sha256(data).hexdigest()
            data = unpacked(data, path, room)
            if (room := room - len(data)) < 0:
                raise InputError(f"{path}: once it is unpacked, the problem's files pass {limit}")
            instance = read_instance(decode(data, path), self.format, str(path), self.columns, self.alphabet)
            if isinstance(instance.function, Blocks):
                table_values += sum(map(len, instance.function.tables))
            if table_values > MAX_TABLE_VALUES:
                raise InputError(f"with {path} the tables pass the limit of {MAX_TABLE_VALUES:,} values")
            yield instance

    def _searched(self, table: Measured) -> Measured:
        """Return the table with the letters that a search may use. `ones` and `flip` need both bits."""
        if self.alphabet or (table.letters == BITS and (self.ones or self.flip)):
            return table
        if len(table.fitness) == 1:
            raise InputError(
                f"{self.path} has only one genotype with a fitness, so there is nothing to search"
            )
        return table.with_own_letters()

    def _problem(
        self, instances: list[Instance], hashes: dict[str, str], declared: list[float | None]
    ) -> Problem:
        minimize = self.direction == "minimize"
        functions, names = [instance.function for instance in instances], list(hashes)
        tables = [self._searched(function) for function in functions if isinstance(function, Measured)]
        alphabet = _common_alphabet(names, tables) if tables else 2
        lengths = [each.genotypes.shape[1] if isinstance(each, Measured) else each.n for each in functions]
        limits = []
        for name, n in zip(names, lengths, strict=True):
            if mistake := self.mistake_in(space := Space(n, alphabet, self.ones)):
                raise InputError(f"with {name}, `{mistake[0]}` {mistake[1]}")
            limits.append(space.allowed_ones)
        if any(limit and given is not None for limit, given in zip(limits, declared, strict=True)):
            notices.warning("`optimum` is that of all strings, so it is not used with `ones`.")
        declared = [None if limit else given for limit, given in zip(limits, declared, strict=True)]
        if tables:
            for name, (_, fitness, _), given in zip(names, tables, declared, strict=True):
                if given is not None:
                    check_optimum(name, given, float(fitness.min() if minimize else fitness.max()))
            within = list(map(_rows_within, names, tables, limits))
            return measured_problem(within, hashes, minimize, alphabet, self.ones)
        all_blocks = [function for function in functions if isinstance(function, Blocks)]
        problem = FixedInstances.of(all_blocks, hashes, minimize, declared, ones=self.ones)
        problem.check_declared(names)
        # A file's own record is not refused if it is wrong: the exact optimum just takes its place.
        optima = (
            instance.recorded if given is None and not self.is_reversed and not limit else given
            for instance, given, limit in zip(instances, declared, limits, strict=True)
        )
        return replace(problem, declared=tuple(optima))


def _common_alphabet(names: list[str], tables: list[Measured]) -> SpaceAlphabet:
    first = tables[0].letters
    for name, table in zip(names, tables, strict=True):
        if table.letters != first:
            raise InputError(
                f"{names[0]} has the letters {first!s:.200}, but {name} has {table.letters!s:.200}; make "
                "them two `problems`, or write all the letters in `alphabet`"
            )
    return 2 if first == BITS else first


def _rows_within(name: str, table: Measured, ones: range | None) -> tuple[Array, Floats]:
    if not ones:
        return table.genotypes, table.fitness
    if not (kept := np.isin(table.genotypes.sum(axis=1), ones)).any():
        raise InputError(f"{name} has no genotype with a fitness whose number of ones is within `ones`")
    return table.genotypes[kept], table.fitness[kept]


def _usual_direction(format: str | None) -> str:
    return "minimize" if format in MINIMISED else "maximize"

"""A problem of `type: file` has one instance for each file."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.parameters import alphabet_of
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.core.alphabet import Letters
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import matching_files
from maxent_eda.core.settings import Mistake, PathPattern
from maxent_eda.core.wording import first_few
from maxent_eda.problems.base import Problem
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.common_settings import BuiltInSettings
from maxent_eda.problems.evaluation.additive import FixedInstances
from maxent_eda.problems.evaluation.formula_problems import measured_problem
from maxent_eda.problems.files.declared_optima import check_optima, entries_for
from maxent_eda.problems.files.formats.registry import MINIMISED, Format, Instance, read_instance
from maxent_eda.problems.files.formats.table import Measured
from maxent_eda.problems.files.lines import MAX_TABLE_VALUES
from maxent_eda.problems.files.table_letters import BITS
from maxent_eda.tabular.text import Files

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
    def _are_distinct(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        """Return the `names` in the key `columns`, or raise ValueError unless they are None, or two or more.

        They must not be blank, and must differ by more than case and surrounding spaces.
        """
        if names is not None:
            distinct = {name.strip().casefold() for name in names} - {""}
            if len(names) < 2 or len(distinct) != len(names):
                raise ValueError(
                    "must name two different columns, as in [genotype, fitness], or more, as in "
                    "[base, celsius, yield]"
                )
        return names

    def mistake(self) -> Mistake | None:
        if self.columns and len(self.columns) > 2:
            for key in ("alphabet", "ones", "shuffle", "flip"):
                if getattr(self, key):
                    return key, "is for genotypes, and cannot be used with `columns` that name factors"
        return super().mistake()

    @property
    def is_reversed(self) -> bool:
        """Whether `direction` is the opposite of the format's usual one."""
        return self.direction != _usual_direction(self.format)

    def build(self) -> Problem:
        """Read the files that `path` matches, and return their problem without its disguise and noise.

        It raises InputError for a bad file, or for a declared optimum that is wrong.
        """
        paths = matching_files(self.path)
        declared = self._declared(paths)
        instances, hashes = self._read(paths)
        if missing := [path.name for path in paths if path not in declared]:
            notices.warning(f"`optimum` has no entry for the file {first_few(missing, 1, ', ')}.")
        if self.format == "wcnf" and self.is_reversed:
            notices.warning("The fitness of a wcnf file is its cost, so `maximize` seeks to break clauses.")
        return self._problem(instances, hashes, [declared.get(path) for path in paths])

    def as_used(self, problem: Problem) -> Self:
        """Return a copy of these settings that identifies the prepared `problem` in the key of a stored cell.

        That key decides whether stored trials are reused. Files count by content and not by name, so a
        mapping in `optimum` is keyed by position, or becomes one value if all files have the same. If a
        table's letters differ by locus they go in `alphabet`, since stored trials that searched all its
        letters must not match.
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
        """Return the optimum, or None, that the config gives each file. A mapping may leave files out."""
        if isinstance(self.optimum, dict):
            return {path: self.optimum[key] for path, key in entries_for(paths, self.optimum).items()}
        return dict.fromkeys(paths, self.optimum)

    def _read(self, paths: list[Path]) -> tuple[list[Instance], dict[str, str]]:
        """Return the instance in each file, and each file's SHA-256 by its name within their common folder.

        It raises InputError for a bad file, or if the files together pass a limit on their size.
        """
        limit = f"the limit of {MAX_FILE_BYTES // 2**20} MiB"
        if sum(path.stat().st_size for path in paths if path.exists()) > MAX_FILE_BYTES:
            raise InputError(f"the files {self.path} are larger than {limit}")
        files = Files(
            MAX_FILE_BYTES, lambda path: f"{path}: once it is unpacked, the problem's files pass {limit}"
        )
        instances = []
        table_values = 0
        for path in paths:
            instance = read_instance(files.text(path), self.format, str(path), self.columns, self.alphabet)
            if isinstance(instance.function, Blocks):
                table_values += sum(map(len, instance.function.tables))
            if table_values > MAX_TABLE_VALUES:
                raise InputError(f"with {path} the tables pass the limit of {MAX_TABLE_VALUES:,} values")
            instances.append(instance)
        folder = os.path.commonpath([path.parent for path in paths])
        return instances, {path.relative_to(folder).as_posix(): files.hashes[path] for path in paths}

    def _searched(self, table: Measured) -> Measured:
        """Return the table with the letters that a search may use at each locus.

        Those are the letters that occur there, unless `alphabet` is given, or `ones` or `flip` needs both
        bits. It raises InputError if that leaves only one string.
        """
        if self.alphabet or (table.letters == BITS and (self.ones or self.flip)):
            return table
        if len(table.fitness) == 1:
            raise InputError(
                f"{self.path} has only one genotype with a fitness, so there is nothing to search"
            )
        return table if table.parameters else table.with_own_letters()

    def _problem(
        self, instances: list[Instance], hashes: dict[str, str], declared: list[float | None]
    ) -> Problem:
        """Return the problem that has these instances, or raise InputError if the other keys do not fit them.

        `hashes` has each file's SHA-256 by name, and `declared` its optimum in the config or None, both in
        the order of `instances`. A wrong declared optimum raises InputError too, but one is ignored, with a
        notice, if `ones` rules out any string.
        """
        minimize = self.direction == "minimize"
        names = list(hashes)
        tables = [self._searched(function) for function, _ in instances if isinstance(function, Measured)]
        alphabet = _common_alphabet(names, tables) if tables else 2
        spaces = [Space(function.n, alphabet, self.ones) for function, _ in instances]
        for name, space in zip(names, spaces, strict=True):
            if mistake := self.mistake_in(space):
                raise InputError(f"with {name}, `{mistake[0]}` {mistake[1]}")
        usable = [None if space.is_limited else given for space, given in zip(spaces, declared, strict=True)]
        if usable != declared:
            notices.warning("`optimum` is that of all strings, so it is not used with `ones`.")
        if tables:
            allowed = list(map(_allowed_rows, names, tables, spaces))
            problem = measured_problem(allowed, hashes, minimize, alphabet, self.ones)
            problem = replace(problem, parameters=tables[0].parameters)
        else:
            all_blocks = [function for function, _ in instances if isinstance(function, Blocks)]
            optima = [
                recorded if given is None and not self.is_reversed and not space.is_limited else given
                for (_, recorded), given, space in zip(instances, usable, spaces, strict=True)
            ]
            problem = FixedInstances.of(all_blocks, hashes, minimize, optima, ones=self.ones)
        # A file's own record is not refused if it is wrong: the exact optimum just takes its place.
        check_optima(problem, usable)
        return problem


def _common_alphabet(names: list[str], tables: list[Measured]) -> SpaceAlphabet:
    """Return the letters that all the tables have, or 2 for bits. Raise InputError if they differ.

    `names` has the name of each table's file.
    """
    first = tables[0].letters
    for name, table in zip(names, tables, strict=True):
        for ours, theirs in zip(tables[0].parameters, table.parameters, strict=True):
            if ours != theirs:
                raise InputError(
                    f"`{ours.name}` has the values {list(ours.values)!r:.200} in {names[0]}, but "
                    f"{list(theirs.values)!r:.200} in {name}; make them two `problems`"
                )
        if table.letters != first:
            raise InputError(
                f"{names[0]} has the letters {first!s:.200}, but {name} has {table.letters!s:.200}; make "
                "them two `problems`, or write all the letters in `alphabet`"
            )
    return alphabet_of(tables[0].parameters) or (2 if first == BITS else first)


def _allowed_rows(name: str, table: Measured, space: Space) -> tuple[Array, Floats]:
    """Return the genotypes of the file `name` that the space allows, and their fitness. It must have one."""
    kept = space.allows(table.genotypes)
    if not kept.any():
        raise InputError(f"{name} has no genotype with a fitness whose number of ones is within `ones`")
    return table.genotypes[kept], table.fitness[kept]


def _usual_direction(format: str | None) -> str:
    return "minimize" if format in MINIMISED else "maximize"

"""The additively decomposable functions of BinaryGOMEA: `n m`, then m blocks of any size."""

from maxent_eda.problems.base import Blocks
from maxent_eda.problems.files.formats.blocks import read_scope, read_table
from maxent_eda.problems.files.lines import Lines, shown


def read_gomea(lines: Lines) -> Blocks:
    n, count = lines.sizes(lines.header("variables blocks"), "blocks")
    scopes, tables = [], []
    for block in range(count):
        size, *variables = lines.take(f"block {block + 1:,} of {count:,}")
        if not variables or size.lstrip("0") != str(len(variables)):
            raise lines.error(
                f"expected a block's size and that many variables, found {shown([size, *variables])}"
            )
        scopes.append(read_scope(lines, variables, n))
        tables.append(read_table(lines, len(variables)))
    lines.finish(f"{count:,} blocks")
    return Blocks(n, scopes, tables)


def gomea_text(blocks: Blocks) -> str:
    rows = [f"{blocks.n} {len(blocks.scopes)}"]
    for scope, table in zip(blocks.scopes, blocks.full_tables(), strict=True):
        rows.append(" ".join(map(str, (len(scope), *scope))))
        rows += (f'"{index:0{len(scope)}b}" {value!r}' for index, value in enumerate(table.ravel().tolist()))
    return "\n".join(rows) + "\n"

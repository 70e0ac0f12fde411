"""BinaryGOMEA writes a sum of tables as `n m`, and then m blocks of any size."""

from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.files.lines import Lines, shown
from maxent_eda.problems.files.pattern_blocks import read_block


def read_gomea(lines: Lines) -> Blocks:
    """Read a whole file in the gomea format and return its sum of tables, or raise InputError."""
    n, count = lines.sizes(lines.header("variables blocks"), "blocks")
    blocks = []
    for size, *variables in lines.records(count, "blocks", "block {}"):
        if not variables or size.lstrip("0") != str(len(variables)):
            raise lines.error(
                f"expected a block's size and that many variables, found {shown([size, *variables])}"
            )
        blocks.append(read_block(lines, variables, n))
    return Blocks.of(n, blocks)


def gomea_text(blocks: Blocks) -> str:
    """Return the text of a file in the gomea format that holds these binary blocks."""
    rows = [f"{blocks.n} {len(blocks.scopes)}"]
    for scope, table in zip(blocks.scopes, blocks.full_tables(), strict=True):
        rows.append(" ".join(map(str, (len(scope), *scope))))
        rows += (f'"{index:0{len(scope)}b}" {value!r}' for index, value in enumerate(table.ravel().tolist()))
    return "\n".join(rows) + "\n"

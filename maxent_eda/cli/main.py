"""This module starts the program, prints its notices and gives its exit statuses."""

import gc
import io
import logging
import os
import sys
from typing import Any, NoReturn

import click

from maxent_eda.cli.commands import check, clean, configs, export, report, run
from maxent_eda.cli.dynamics import dynamics
from maxent_eda.core.errors import InputError, RunError, notices
from maxent_eda.core.version import VERSION

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


class _Program(click.Group):
    def invoke(self, context: click.Context) -> Any:
        """Run the chosen command, and return its result. Print an expected failure without a traceback.

        The program then exits with the status 2 for bad input, and 1 for any other such failure.
        """
        try:
            return super().invoke(context)
        except InputError as error:
            _fail(str(error), BAD_INPUT)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of our output has gone.
        except (RunError, OSError) as error:
            _fail(str(error), FAILED)
        except EOFError as error:  # click would take it for Ctrl-C.
            _fail(f"a file or stream ended too early: {error}", FAILED)
        except MemoryError:
            _fail("out of memory; try fewer --workers", FAILED)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    raise click.exceptions.Exit(status)


@click.group(
    cls=_Program,
    commands=[run, check, configs, report, export, clean, dynamics],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION)
def program() -> None:
    """Compare maximum-entropy EDAs with genetic algorithms. Start with: maxent-eda run figure1"""


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(record.getMessage(), file=sys.stderr)  # This does not garble a progress bar.


def main() -> None:
    """Run the command in `sys.argv`, with UTF-8 output and notices on stderr, and exit with its status."""
    gc.set_threshold(100_000)  # The imports ahead make many objects and little garbage.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # UTF-8 holds any label, and is how a config is read back.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    notices.addHandler(_Notices())
    notices.setLevel(logging.INFO)
    notices.propagate = False
    try:
        sys.exit(program.main(prog_name="maxent-eda", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_INPUT)
    except click.Abort:
        click.echo("Interrupted. `run` keeps its finished trials, and continues when repeated.", err=True)
        os._exit(INTERRUPTED)  # Python's own exit would wait for a thread that is still in a kernel.

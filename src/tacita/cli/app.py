"""Gather the commands, and end every run with a message rather than a traceback."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any, NoReturn

import typer

from tacita.cli import commands
from tacita.cli.output import note, say
from tacita.errors import Error

_BY_SIGNAL = 128  # Shells report a process that a signal ended as this plus its number.
_SIGPIPE = 13
_KEYWORD = re.compile(r"`(memory|samples)=?`")  # The library's remedies, which are options here.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Run the command line and exit: with 0, with 1 after an error, or 2 for wrong usage."""
    try:
        with _as_a_command(), _seldom_collecting():
            command = typer.main.get_command(build_app())
            command.main(args, prog_name="tacita")
    except Error as error:
        _fail(_KEYWORD.sub(r"--\1", str(error)))
    except MemoryError:
        _fail("The machine ran out of memory. Ask for less at once, or lower --memory.")
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(_BY_SIGNAL + _SIGPIPE)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except KeyboardInterrupt:
        sys.exit(_BY_SIGNAL + signal.SIGINT)
    sys.exit(0)


def build_app() -> typer.Typer:
    """The app, with the `commands` of every module in `tacita.cli.commands`."""
    app = typer.Typer(
        help="Exact inference and learning in Bayesian networks and Testing Bayesian Networks.",
        callback=_global_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    modules = pkgutil.iter_modules(commands.__path__, f"{commands.__name__}.")
    found = {
        command.callback.__name__: command.callback
        for module in modules
        for command in importlib.import_module(module.name).commands.registered_commands
    }
    for _, function in sorted(found.items()):
        # Left to itself, --help cuts each summary short at the end of its line.
        app.command(short_help=(function.__doc__ or "").partition("\n")[0])(function)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"tacita {version('tacita')}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Options that come before the command."""


@contextmanager
def _as_a_command() -> Iterator[None]:
    """Show warnings as plain lines, and let `kill` unwind so that no half-written file is left."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, _terminate) if on_main_thread else None
    hook = sys.unraisablehook
    sys.unraisablehook = partial(_signal_again, hook)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            yield
    finally:
        sys.unraisablehook = hook
        if before is not None:
            signal.signal(signal.SIGTERM, before)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Imports make many objects and no garbage. Scanning them takes a fifth of a short run."""
    before = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*before)


class _Terminated(SystemExit):
    pass


def _terminate(number: int, frame: object) -> NoReturn:
    raise _Terminated(_BY_SIGNAL + number)


def _signal_again(otherwise: Callable[[Any], object], ignored: Any) -> None:
    """Python drops an exception inside a finaliser, and with it any signal that landed there."""
    number = {KeyboardInterrupt: signal.SIGINT, _Terminated: signal.SIGTERM}.get(ignored.exc_type)
    if number is None:
        otherwise(ignored)
    else:
        again = threading.Timer(0.02, signal.raise_signal, [number])
        again.daemon = True
        again.start()


def _fail(message: str) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(1)

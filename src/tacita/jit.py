"""The one way that this package compiles a function with Numba."""

import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


class _Notice(event.Listener):  # type: ignore[misc]
    """Tells someone at a terminal, once, why the first call is slow."""

    is_due = True

    def on_start(self, started: Any) -> None:
        if self.is_due and str(started.data["dispatcher"].__module__).startswith("tacita."):
            self.is_due = False
            if sys.stderr is not None and sys.stderr.isatty():
                print("tacita: compiling kernels for first use ...", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: F, **options: Any) -> F:
    """Compile on first call, without the GIL, and cache on disk if any folder is writable."""
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the install folder nor a home folder can be written.
        return cast(F, numba.njit(**options)(function))


def bare_kernel(function: F) -> F:
    """A `kernel` that allocates nothing, and so need not count references to its arrays."""
    return kernel(function, _nrt=False)


def routine(function: F) -> F:
    """A part of a `bare_kernel`, which is compiled into it and never called from Python."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(error_model="numpy", forceinline=True, **options)(function))


def built_from(*sources: Path) -> Callable[[F], F]:
    """Tie a kernel's cache entry to other files, since Numba watches only the kernel's own."""

    def rename(function: F) -> F:
        checksum = zlib.crc32(b"".join(source.read_bytes() for source in sorted(sources)))
        function.__qualname__ += f"_{checksum:08x}"
        return function

    return rename

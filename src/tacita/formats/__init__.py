"""Model files. The suffix picks the format, whose module is imported on first use.

Each format's module has `read(data) -> Network` and, if it is written too, `write(net) -> bytes`.
"""

import gzip
import importlib
from collections.abc import Iterator
from contextlib import contextmanager

from tacita.errors import FormatError, TooLarge
from tacita.files import FilePath, as_path, replacing
from tacita.formats.source import MAX_TEXT_BYTES, Fault, load
from tacita.model import Network, State

__all__ = ["READ_SUFFIXES", "WRITE_SUFFIXES", "read", "read_evidence", "write"]

_WRITTEN = {
    ".tacita": "native",
    ".bif": "bif",
    ".xml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".bifxml": "xmlbif",
    ".net": "hugin",
    ".xdsl": "xdsl",
    ".uai": "uai",
}
_READ = _WRITTEN | {".dsc": "dsc", ".dne": "netica", ".dnet": "netica"}
READ_SUFFIXES = tuple(_READ)
WRITE_SUFFIXES = tuple(_WRITTEN)


def read(path: FilePath) -> Network:
    """Read a network from a file, plain or gzipped, in the format that its suffix names.

    Raises:
        FormatError: The file is malformed, or holds a kind of node that a network cannot.
        TooLarge: The file is beyond a limit on size or nesting.
    """
    module = _module_for(path, _READ, "read")
    with _placed(str(path)):
        net: Network = importlib.import_module(module).read(load(as_path(path)))
    return net


def write(net: Network, path: FilePath) -> None:
    """Write a network in the format that the suffix names, gzipped if `.gz` follows it.

    Only `.tacita` holds every network. If the write fails, an existing file stays as it was.
    """
    if not isinstance(net, Network):
        raise FormatError(f"write takes a Network and then a path, not a {type(net).__name__}.")
    module = _module_for(path, _WRITTEN, "write")
    with _placed(f"Cannot write {path}"):
        data = importlib.import_module(module).write(net)
        if len(data) > MAX_TEXT_BYTES and not module.endswith("native"):
            raise TooLarge("it would be too large to read back. Write a .tacita file.")
    if as_path(path).suffix.lower() == ".gz":
        data = gzip.compress(data, compresslevel=6, mtime=0)
    with replacing(path) as draft:
        draft.write_bytes(data)


def read_evidence(path: FilePath, net: Network) -> dict[str, State]:
    """Read a UAI evidence file as a mapping from variable to state, ready for `query`.

    Variable i is the node named i if the network came from a UAI file, else its i-th node.
    """
    from tacita.formats import uai

    with _placed(str(path)):
        return uai.read_evidence(load(as_path(path)), net)


def _module_for(path: FilePath, modules: dict[str, str], verb: str) -> str:
    name = as_path(path).name.lower().removesuffix(".gz")
    for suffix, module in modules.items():
        if name.endswith(suffix):
            return f"{__name__}.{module}"
    raise FormatError(
        f"Cannot {verb} {path}: its suffix names no model format that tacita can {verb}. "
        f"Use one of {', '.join(modules)}, with or without .gz after it."
    )


@contextmanager
def _placed(place: str) -> Iterator[None]:
    """Put the file, and the line where there is one, at the head of an error's message."""
    try:
        yield
    except Fault as fault:
        raise fault.kind(f"{place}, line {fault.line}: {fault}") from None
    except (FormatError, TooLarge) as error:
        raise type(error)(f"{place}: {error}") from None

"""The `.tacita` format: a zip archive of a JSON description and the numbers that it refers to.

docs/files.md specifies it. Loading calls only the CPTs' constructors, never code that the
file names.
"""

import io
import json
import math
import zipfile
import zlib
from typing import Any

import numpy as np

from tacita.arrays import Floats
from tacita.errors import Error, FormatError, ModelError, TooLarge
from tacita.formats.source import MAX_ARCHIVE_BYTES, MAX_TEXT_BYTES
from tacita.formats.stored import Stored, restore, store
from tacita.model import CPT, Network

VERSION = 1

_DESCRIPTION, _NUMBERS = "network.json", "numbers.bin"
_FLOAT = np.dtype("<f8")
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_BAD_DESCRIPTION = (ValueError, LookupError, TypeError, AttributeError, OverflowError)


def write(net: Network) -> bytes:
    places = {node.name: place for place, node in enumerate(net)}
    cpts, arrays, numbers = [], [], {}
    for number, (cpt, users) in enumerate(net.cpts.items()):
        stored = store(users[0])
        shapes = {name: values.shape for name, values in stored.arrays.items()}
        numbers[cpt] = number
        cpts.append({"kind": stored.kind, "arrays": shapes, **stored.options})
        arrays += [values.ravel() for values in stored.arrays.values()]
    nodes = []
    for node in net:
        entry = {
            "name": node.name,
            "states": node.states or None,
            "parents": [places[parent] for parent in node.parents],
            "cpt": numbers[node.cpt],
            "title": node.title,
            "position": None if node.position is None else [float(x) for x in node.position],
        }
        nodes.append({key: value for key, value in entry.items() if value is not None})
    head = {"format": "tacita", "version": VERSION, "name": net.name, "scope": net.scope}
    description = json.dumps(head | {"nodes": nodes, "cpts": cpts}, separators=(",", ":")).encode()
    values = np.concatenate([np.empty(0), *arrays], dtype=_FLOAT).tobytes()
    _check_sizes(len(description), len(values))
    return _packed({_DESCRIPTION: description, _NUMBERS: values})


def _packed(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date, so the same network always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=4)
    return buffer.getvalue()


def _check_sizes(description: int, numbers: int) -> None:
    if description > MAX_TEXT_BYTES or numbers > MAX_ARCHIVE_BYTES:
        raise TooLarge(
            f"the network takes {description >> 20:,} MiB to describe and {numbers >> 20:,} MiB of "
            f"numbers. The limits are {MAX_TEXT_BYTES >> 20:,} and {MAX_ARCHIVE_BYTES >> 20:,} MiB."
        )


def read(data: bytes) -> Network:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_sizes(*(archive.getinfo(name).file_size for name in (_DESCRIPTION, _NUMBERS)))
            description = json.loads(_unpacked(archive, _DESCRIPTION))
            _check_version(description)
            return _network(description, archive)
    except ModelError as error:
        raise FormatError(f"it describes a malformed network. {error}") from None
    except Error:
        raise
    except _BAD_ARCHIVE + _BAD_DESCRIPTION as error:
        raise FormatError(
            f"it is cut off, damaged or not a .tacita file ({type(error).__name__}: "
            f"{str(error)[:200]}). Copy or write it again."
        ) from None


def _unpacked(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member's content. Asking for its declared size stops a bomb that understates it."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is neither stored nor deflated")
    with archive.open(member) as content:
        return content.read(member.file_size + 1)


def _check_version(description: dict[str, Any]) -> None:
    if description["format"] != "tacita":
        raise ValueError("its description is of something else")
    if description["version"] != VERSION:
        raise FormatError(
            f"it has version {description['version']!r} of the format, and this tacita reads "
            f"version {VERSION}. Upgrade tacita."
        )


def _network(description: dict[str, Any], archive: zipfile.ZipFile) -> Network:
    stored = _stored(description["cpts"], archive)
    net = Network(description["scope"], name=_text(description.get("name")))
    names: dict[int, str] = {}
    cpts: dict[int, CPT] = {}
    for place, entry in enumerate(description["nodes"]):
        number, parents = entry["cpt"], [names[parent] for parent in entry["parents"]]
        if number not in cpts:
            cpts[number] = restore(stored[number], has_parents=bool(parents))
        x, y = entry.get("position", (None, None))
        node = net.add(
            entry["name"],
            entry.get("states"),
            parents,
            cpts[number],
            title=_text(entry.get("title")),
            position=None if x is None else (float(x), float(y)),
        )
        names[place], cpts[number] = node.name, node.cpt
    return net


def _stored(entries: list[dict[str, Any]], archive: zipfile.ZipFile) -> dict[int, Stored]:
    """Each CPT's description, with its arrays cut from the numbers."""
    shapes = [shape for entry in entries for shape in entry["arrays"].values()]
    if not all(len(shape) <= 64 and all(0 < size < 2**31 for size in shape) for shape in shapes):
        raise ValueError("an array has an impossible shape")
    if sum(map(math.prod, shapes)) * _FLOAT.itemsize != archive.getinfo(_NUMBERS).file_size:
        raise ValueError("the arrays' shapes do not add up to the numbers that it holds")
    values = np.frombuffer(_unpacked(archive, _NUMBERS), _FLOAT)
    stored, start = {}, 0
    for number, entry in enumerate(entries):
        arrays: dict[str, Floats] = {}
        for name, shape in entry["arrays"].items():
            arrays[name] = values[start : start + math.prod(shape)].reshape(shape)
            start += arrays[name].size
        stored[number] = Stored(entry["kind"], arrays, entry)
    return stored


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise TypeError("a name or a title is not text")

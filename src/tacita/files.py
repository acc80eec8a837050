"""What every reader and writer of users' files shares: names, encodings, and atomic writes."""

import math
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from tacita.errors import FormatError

FilePath: TypeAlias = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_path(path: FilePath) -> Path:
    """A file's name as a path, with ~ for the home folder."""
    if not isinstance(path, str | os.PathLike):
        raise FormatError(f"Give the name of a file, not a {type(path).__name__}.")
    if isinstance(path, str) and path.count("\n") > 1:
        raise FormatError("Give the name of a file, not its content. Save that to a file first.")
    return Path(path).expanduser() if Path(path).parts[:1] == ("~",) else Path(path)


def encoding_of(data: bytes) -> str:
    """The codec for text saved as UTF-8, UTF-16 or Windows-1252. It drops a byte-order mark.

    >>> data = "Größe (cm)".encode("cp1252")
    >>> data.decode(encoding_of(data))
    'Größe (cm)'
    """
    import charset_normalizer

    # Its ranking by how much the text looks like prose garbles files of numbers and symbols, so
    # take the strictest encoding that fits. The ranking is unused, hence its tiny sample.
    matches = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=32,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    fitting = [name for match in matches for name in match.could_be_from_charset]
    if not fitting:
        raise FormatError("This is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return min(fitting, key=_ENCODINGS.index).replace("utf_8", "utf_8_sig")


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a path to write to, whose content replaces `path` in one step if the block succeeds.

    After a failure the target is as it was. A replaced file keeps its permissions, and a symbolic
    link keeps pointing at it. A device or a pipe cannot be replaced, so it is yielded itself.
    """
    path = as_path(path)
    try:
        if path.is_char_device() or path.is_fifo():
            yield path
            return
        target = Path(os.path.realpath(path))
        if target.is_dir():
            raise FormatError(f"Cannot write {path}: it is a folder. Give the name of a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise FormatError(f"Cannot write {path}: it is read-only. Choose another name.")
        draft = target.with_name(f".tacita-{secrets.token_hex(6)}{target.suffix}")
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FormatError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check that its folder exists, has room and may be written to."
        ) from error

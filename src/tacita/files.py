"""What every reader and writer of users' files shares: encodings, and atomic writes."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tacita.errors import FormatError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def encoding_of(data: bytes) -> str:
    """The codec for text saved as UTF-8, UTF-16 or Windows-1252. It drops a byte-order mark.

    >>> data = "Größe (cm)".encode("cp1252")
    >>> data.decode(encoding_of(data))
    'Größe (cm)'
    """
    import charset_normalizer

    # Left free to choose among all encodings, it garbles one Windows file in five.
    best = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    ).best()
    if best is None:
        raise FormatError("This is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return "utf_8_sig" if best.encoding == "utf_8" else best.encoding


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, whose content replaces `path` in one step if the block succeeds.

    After a failure the target is as it was. A replaced file keeps its permissions, and a symbolic
    link keeps pointing at it. A device or a pipe cannot be replaced, so it is yielded itself.
    """
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            yield Path(path)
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

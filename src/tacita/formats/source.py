"""From a file to its bytes, text and numbers, with the limits that every reader shares."""

import gzip
import io
import math
import zlib
from pathlib import Path

import numpy as np

from tacita.arrays import Floats
from tacita.errors import Error, FormatError, TooLarge
from tacita.files import encoding_of

MAX_TEXT_BYTES = 2**28
"""The most text in one file, once unpacked. The largest published networks take a few MiB."""

MAX_ARCHIVE_BYTES = 2**31
"""The largest `.tacita` file, and the most that its numbers may unpack to."""

MAX_FILE_ENTRIES = 2**25
"""The most table entries that one text file may declare, all its tables together."""

MAX_DEPTH = 100
"""The deepest nesting of elements or blocks."""


class Fault(Error):
    """What is wrong on one line. `read` adds the file's name, and raises it as `kind`."""

    def __init__(self, line: int, message: str, kind: type[Error] = FormatError) -> None:
        super().__init__(message)
        self.line = line
        self.kind = kind


def load(path: Path) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file, _unpacking(file) as stream:
            chunks = [stream.read(2**20)]
            limit = MAX_ARCHIVE_BYTES if chunks[0].startswith(b"PK") else MAX_TEXT_BYTES
            while chunks[-1] and len(chunks) <= limit >> 20:
                chunks.append(stream.read(2**20))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FormatError(
            f"its gzip data is cut off or damaged ({error}). Copy it again."
        ) from None
    except OSError as error:
        raise FormatError(f"{error.strerror or error}. Check the path of the file.") from None
    if chunks[-1]:
        raise TooLarge(f"it holds more than the limit of {limit >> 20:,} MiB for a model file.")
    return b"".join(chunks)


def _unpacking(file: io.BufferedReader) -> io.BufferedIOBase:
    # Browsers unpack a download and keep its name, so go by the content and not by the suffix.
    return gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text of a file, with every line ending as a line feed."""
    try:
        text = data.decode(encoding or encoding_of(data))
    except (UnicodeError, LookupError) as error:
        raise FormatError(f"its text cannot be decoded ({error}). Save it as UTF-8.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Fault(line, "the file holds a zero byte, so is not plain text. Save it as UTF-8.")
    if not text.strip():
        raise Fault(1, "the file is empty. Save or copy it again.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def floats(words: list[str], line: int) -> Floats:
    """Words as finite numbers."""
    try:
        values = np.array(words, dtype=np.float64)
        if np.isfinite(values).all():
            return values
    except ValueError:
        pass
    word = next(word for word in words if not is_number(word))
    raise Fault(line, f"{excerpt(word)} is not a finite number. Write numbers such as 0.25.")


def is_number(word: str) -> bool:
    try:
        return math.isfinite(float(word))
    except ValueError:
        return False


def whole(word: str, line: int, what: str) -> int:
    """A word as a count or an index."""
    if not (word.isascii() and word.isdigit() and len(word) < 19):
        raise Fault(line, f"expected {what}, a whole number, but found {excerpt(word)}.")
    return int(word)


def excerpt(text: str) -> str:
    """The start of some text, quoted for a message.

    >>> print(excerpt("0.5;" * 20))
    '0.5;0.5;0.5;0.5;0.5;0.5;0.5;0.5;0.5;0.5;...'
    """
    return repr(text if len(text) <= 40 else text[:40] + "...")


def too_deep(line: int) -> Fault:
    return Fault(line, f"the nesting is deeper than the limit of {MAX_DEPTH} levels.", TooLarge)

"""The errors that users can cause. Each message gives the place, the cause and the remedy."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class Error(Exception):
    """The base of every error that a user's model, data or query can cause."""


class ModelError(Error, ValueError):
    """A network or CPT is malformed, or does not suit what was asked of it."""


class DataError(Error, ValueError):
    """Evidence or a table does not fit the network."""


class UnknownVariable(DataError, KeyError):
    """A name is not among the variables at hand."""

    __str__ = Error.__str__  # KeyError would put the message in quotes.


class FormatError(Error, ValueError):
    """A file cannot be read, or a network cannot be written in the format asked for."""


class ImpossibleEvidence(Error):
    """The evidence has probability zero, so there is no posterior."""


class RareEvidence(Error):
    """No sample agreed with the evidence, which is not known to be impossible."""


class TooLarge(Error):
    """The job is beyond the memory budget or a stated limit."""


class MissingExtra(Error, ImportError):
    """An optional dependency is not installed."""


class ImpossibleEvidenceWarning(UserWarning):
    """Some rows of a batch have probability zero. Their posteriors are NaN."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs the package {error.name!r}. Install it by running "
            f'`pip install ".[{extra}]"` in your clone of tacita.'
        ) from error


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(items: Iterable[object], most: int = 12) -> str:
    """Quote items for a message, cutting a long list short.

    >>> listing(["a", 2, True, "d"], most=3)
    "'a', 2, True and 1 more"
    """
    quoted = [repr(item) for item in items]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def unknown_variable(name: object, names: Iterable[str], among: str) -> UnknownVariable:
    """The error for a name that is not one of `names`, with the nearest as a hint."""
    known = {known.casefold(): known for known in names}
    near = difflib.get_close_matches(str(name).strip().casefold(), known, n=1)
    hint = f"Did you mean {known[near[0]]!r}?" if near else f"It has {listing(known.values())}."
    return UnknownVariable(f"There is no variable {name!r} in {among}. {hint if known else ''}")

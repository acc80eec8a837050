"""Follows zeros and equal entries through one contraction.

An operand is an array of entry numbers, with −1 for a known zero. A term with a zero is dropped,
and outputs that add up the same terms become one entry, so the next step starts as small.
"""

import numpy as np

from tacita.arrays import Ints
from tacita.jit import kernel


@kernel
def surviving_terms(x: Ints, y: Ints, room: int) -> tuple[Ints, Ints, Ints, Ints, int]:
    """Contract (batch, m, k) with (batch, n, k) over k.

    Returns:
        The result's entry numbers, flat in (batch, m, n) order; the terms, as their `out`, `a`
        and `b`; and the number of entries. That is −1 if there are more than `room` terms.
    """
    batches, ms, ks = x.shape
    index = np.full(batches * ms * y.shape[1], -1, dtype=np.int32)
    most = min(len(index), room + 1)
    # A term is one integer, `a` above `b`, so that terms are quick to sort, hash and compare.
    terms = np.empty(room + ks, dtype=np.int64)
    starts = np.zeros(most + 1, dtype=np.int64)
    buckets = 4
    while buckets < 2 * most:
        buckets *= 2
    table = np.zeros(buckets, dtype=np.int32)
    present = np.empty(ks, dtype=np.int64)
    entries = cell = 0
    for batch in range(batches):
        for m in range(ms):
            count = 0
            for k in range(ks):
                present[count] = k
                count += x[batch, m, k] >= 0
            for n in range(y.shape[1] if count else 0):
                start = end = starts[entries]
                digest = 0
                for i in range(count):
                    if y[batch, n, present[i]] >= 0:
                        term = np.int64(x[batch, m, present[i]]) << 32 | y[batch, n, present[i]]
                        place = end
                        # Sorting finds equal sums in another order; long sums seldom repay it.
                        while ks <= 32 and place > start and terms[place - 1] > term:
                            terms[place] = terms[place - 1]
                            place -= 1
                        terms[place] = term
                        digest += _scramble(term)
                        end += 1
                if end == start:
                    continue
                slot = digest & (buckets - 1)
                while table[slot] and not _same(terms, starts, table[slot] - 1, start, end):
                    slot = (slot + 1) & (buckets - 1)
                if not table[slot]:
                    if end > room:
                        return index, index, index, index, -1
                    entries += 1
                    table[slot], starts[entries] = entries, end
                index[cell + n] = table[slot] - 1
            cell += y.shape[1]

    out, a, b = np.empty((3, starts[entries]), dtype=np.int32)
    for entry in range(entries):
        for i in range(starts[entry], starts[entry + 1]):
            out[i], a[i], b[i] = entry, terms[i] >> 32, terms[i] & 0x7FFFFFFF
    return index, out, a, b, entries


@kernel
def _scramble(term: int) -> int:
    """Two rounds, since after one the sums of regular terms still crowd into a few buckets."""
    term = (term ^ term >> 29) * 0x2545F4914F6CDD1D
    term = (term ^ term >> 32) * 0x2545F4914F6CDD1D
    return term ^ term >> 29


@kernel
def _same(terms: Ints, starts: Ints, entry: int, start: int, end: int) -> bool:
    other = starts[entry]
    if starts[entry + 1] - other != end - start:
        return False
    i = start
    while i < end and terms[i] == terms[other + i - start]:
        i += 1
    return i == end

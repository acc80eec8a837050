"""Places values in a workspace, reusing the cells of those that have died."""

import bisect


class Slots:
    """A first-fit allocator. Low cells are reused first, so that a small circuit stays in L1.

    >>> slots = Slots()
    >>> first, second = slots.claim(4), slots.claim(2)
    >>> slots.release(first, 4)
    >>> slots.claim(3) == first, slots.size
    (True, 7)
    """

    def __init__(self) -> None:
        self.size = 1  # Cell 0 marks the live lanes.
        self._holes: list[tuple[int, int]] = []

    def claim(self, count: int) -> int:
        for i, (start, stop) in enumerate(self._holes):
            if stop - start > count:
                self._holes[i] = start + count, stop
                return start
            if stop - start == count or stop == self.size:
                del self._holes[i]
                self.size = max(self.size, start + count)
                return start
        self.size += count
        return self.size - count

    def release(self, start: int, count: int) -> None:
        stop = start + count
        i = bisect.bisect(self._holes, (start, stop))
        if i < len(self._holes) and self._holes[i][0] == stop:
            stop = self._holes.pop(i)[1]
        if i and self._holes[i - 1][1] == start:
            i -= 1
            start = self._holes.pop(i)[0]
        self._holes.insert(i, (start, stop))

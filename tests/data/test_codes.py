import numpy as np
import pytest

from tacita.data import Codes, open_source
from tacita.errors import DataError
from tacita.model import Gaussian, Network

NET = Network()
NODES = [NET.add(f"v{size}", range(size)) for size in (2, 1, 5)]

LAYOUTS = {
    "by row": np.ascontiguousarray,
    "by column": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "masked": lambda array: np.ma.masked_equal(np.where(array == -1, 9, array), 9),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_any_layout_is_transposed(layout, dtype):
    array = np.random.default_rng(0).integers([-1, 0, 0], [2, 1, 5], (200, 3)).astype(dtype)
    batch = open_source(Codes(LAYOUTS[layout](array)), NODES).batch(7, 999)
    assert batch.codes.dtype == np.int32
    assert batch.codes.flags.c_contiguous
    assert batch.codes.tolist() == array[7:].T.tolist()
    assert batch.gaps.tolist() == [True, False, False]
    assert batch.rows == 193


def test_the_array_is_not_copied():
    array = np.zeros((4, 3), np.uint16, order="F")
    assert Codes(array).array is array


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("dtype", "code"), [(np.int64, 5), (np.int64, -2), (np.int64, 2**32), (np.uint64, 2**64 - 1)]
)
def test_a_code_out_of_range_is_placed(order, dtype, code):
    array = np.zeros((300, 3), dtype, order=order)
    array[270, 2] = code
    with pytest.raises(DataError, match=f"'v5', row 270: the code {code} .* 0, 1, 2, 3, 4"):
        open_source(Codes(array), NODES).batch(100, 300)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ([0, 1, 0], "shape"),
        ([[0.0, 0.0, 1.0]], "integers"),
        ([[0, 0], [0]], "differ in length"),
        ([[0, 0]], "2 columns, but there are 3 inputs"),
    ],
)
def test_malformed_codes_are_refused(array, message):
    with pytest.raises(DataError, match=message):
        open_source(Codes(array), NODES)


def test_a_continuous_input_has_no_codes():
    sensor = Network().add("x", None, cpt=Gaussian(0, 1))
    with pytest.raises(DataError, match="'x' is continuous"):
        open_source(Codes([[0]]), [sensor])


def test_no_rows_and_no_inputs():
    assert open_source(Codes(np.empty((0, 3), int)), NODES).batch(0, 0).rows == 0
    assert open_source(Codes(np.empty((5, 0), int)), []).batch(0, 5).rows == 5

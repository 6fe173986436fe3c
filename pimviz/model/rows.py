"""The rows of structured arrays, whose fields compiled code reads and writes in place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def row_type(**fields: type) -> np.dtype[np.void]:
    """Each field's name and type. `int` and `float` have 64 bits."""
    return np.dtype(list(fields.items()))


def copied(rows: NDArray[Any]) -> NDArray[Any]:
    """NumPy copies rows a field at a time, which is several times slower than copying their bytes."""
    return rows.view(np.uint8).copy().view(rows.dtype)

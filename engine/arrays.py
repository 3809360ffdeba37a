"""Names for the arrays that pass between modules, and the one coordinate convention.

Images are indexed [y, x]. Points and boxes are (x, y) and (x0, y0, x1, y1), from the top left
corner; pixel [y, x] covers x to x + 1. Angles run counter-clockwise as seen on the page.
"""

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]
Bytes = NDArray[np.uint8]
Ink = NDArray[np.uint8]  # 1 for ink and 0 for paper, C-contiguous
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Harmonics = NDArray[np.complex64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

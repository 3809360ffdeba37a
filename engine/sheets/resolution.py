"""Which stated resolutions to believe, and when to search at a lower one."""

import math

from ridgefind.engine.sheets.sheet import DEFAULT_DPI

_SOFTWARE_DEFAULTS = (72, 96)
_LOWEST, _HIGHEST = 50, 2400  # what scanners and faxes produce
_MOST_UNEQUAL = 4.5  # a fax's 408 × 98
_FEWEST_PIXELS = 8_000_000  # an A4 sheet at 300 dpi: nothing is reduced below this


def believed(across: float, down: float) -> tuple[float, float]:
    """Dots an inch along each axis, or the default in place of a missing or absurd pair."""
    pair = round(across, 1), round(down, 1)  # formats that count in metres say 299.9994
    if not all(_LOWEST <= dpi <= _HIGHEST for dpi in pair) or max(pair) > _MOST_UNEQUAL * min(pair):
        return DEFAULT_DPI, DEFAULT_DPI
    if not math.isclose(across, down, rel_tol=0.01):
        return pair
    dpi = DEFAULT_DPI if round(across) in _SOFTWARE_DEFAULTS else pair[0]
    return dpi, dpi


def reduction(dpi: float, pixels: float) -> int:
    """The whole factor that takes a large, finely scanned sheet nearest to the default."""
    return max(1, min(round(dpi / DEFAULT_DPI), math.isqrt(int(pixels / _FEWEST_PIXELS))))

"""How large a drawing may be. Each limit is well above what archives hold."""

from ridgefind.engine.errors import DrawingError

MAX_PIXELS = 1_000_000_000  # of one sheet; A0 at 600 dpi has 558 million
MAX_PLOT_PIXELS = 10_000_000_000  # of all the parts of one DXF layout
MAX_PAGES = 10_000  # of one drawing
MAX_SVG_COPIES = 1_000_000  # elements with text or fixed strokes that an SVG repeats by `use`
MAX_NESTING = 32  # DXF blocks within blocks
MAX_ENTITIES = 5_000_000  # on one DXF sheet, once its blocks are expanded


def too_large() -> DrawingError:
    """The refusal of a sheet with too many pixels."""
    return DrawingError(
        f"too large: over the limit of {MAX_PIXELS // 10**6:,} megapixels a sheet; "
        "split it or lower its resolution"
    )


def check_pixels(width: float, height: float) -> None:
    """Refuse a sheet that is too large, before any memory is spent on it."""
    if not width * height <= MAX_PIXELS:
        raise too_large()


def check_pages(count: int) -> None:
    """Refuse a drawing of too many pages."""
    if count > MAX_PAGES:
        raise DrawingError(f"too many pages: over the limit of {MAX_PAGES:,} a drawing; split it")

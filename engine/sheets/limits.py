"""How large a drawing may be. Each limit is well above what archives hold."""

from ridgefind.engine.errors import DrawingError

MAX_PIXELS = 1_000_000_000  # of one sheet; A0 at 600 dpi has 558 million
MAX_PAGES = 10_000  # of one drawing
MAX_NESTING = 32  # DXF blocks within blocks
MAX_ENTITIES = 20_000_000  # on one DXF sheet, once its blocks are expanded


def check_pixels(width: float, height: float) -> None:
    """Refuse a sheet that is too large, before any memory is spent on it."""
    if not width * height <= MAX_PIXELS:
        raise DrawingError(
            f"too large: {width:,.0f} × {height:,.0f} pixels, over the limit of "
            f"{MAX_PIXELS // 10**6:,} megapixels a sheet; split it or lower its resolution"
        )


def check_pages(count: int) -> None:
    """Refuse a drawing of too many pages."""
    if count > MAX_PAGES:
        raise DrawingError(f"too many pages: {count:,}, over the limit of {MAX_PAGES:,}; split it")

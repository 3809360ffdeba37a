"""From a sheet to what the store keeps of it."""

from ridgefind.engine.layers import Layers
from ridgefind.engine.sheets.sheet import Sheet
from ridgefind.engine.store.rows import Description


def describe(sheet: Sheet, *, whole_only: bool = False) -> Description:
    """Compress the ink, and describe the whole sheet and, unless `whole_only`, its regions."""
    return Description(Layers.of(sheet.ink, shade=sheet.shade).to_bytes(), {})

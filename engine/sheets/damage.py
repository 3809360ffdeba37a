"""Telling a damaged file from a fault of ours or of the machine."""

import contextlib
import errno
from collections.abc import Iterator

from ridgefind.engine.errors import DrawingError, RidgefindError


@contextlib.contextmanager
def parsing() -> Iterator[None]:
    """Blame the file for what a library raises here. Wrap only its calls that decode the file.

    Parsers raise all kinds of exception on damaged input. A lack of memory, a missing module and
    an error of the operating system are not the file's fault, and pass through.
    """
    try:
        yield
    except (RidgefindError, MemoryError, ImportError):
        raise
    except RecursionError as error:
        raise DrawingError("its parts are nested too deeply") from error
    except Exception as error:
        # Pillow refuses with a bare OSError, and a seek to a damaged offset gives EINVAL.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise DrawingError(f"damaged or truncated ({detail})") from error

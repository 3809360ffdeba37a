"""Writing among a user's own files: exports, models, saved queries and the demo."""

import uuid
from pathlib import Path


def is_vacant(folder: Path) -> bool:
    """Whether nothing is at this path but, at most, an empty folder."""
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file at one stroke. If it is a link, what it points to is left alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)

"""Image files and arrays: to grey or RGB, upright, in square pixels."""

import contextlib
import itertools
import math
import warnings
from collections.abc import Iterator
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.damage import parsing
from ridgefind.engine.sheets.limits import MAX_PAGES, MAX_PIXELS, check_pixels, too_large
from ridgefind.engine.sheets.picture import to_sheet
from ridgefind.engine.sheets.resolution import believed, reduction
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, Options, Sheet

# Pillow's own limit is process-wide, and lower than an A0 sheet: raise it to ours.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")  # damage is raised instead
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")  # some of the others run programs
_BAND_PIXELS = 1 << 23  # a large picture is converted this many pixels at a time
_ORIENTATION, _SUBFILE_TYPE = 274, 254  # TIFF tags
_SIDEWAYS = (5, 6, 7, 8)  # orientations that swap width and height
_THUMBNAIL_OR_MASK = 0b101  # subfile types


class Raster:
    """An open image file. Only a TIFF has pages: an animation counts as its first frame."""

    def __init__(self, image: Image.Image, enlarge: bool) -> None:
        self._image, self._enlarge = image, enlarge
        with _decoding():
            self._frames = _tiff_pages(image) if isinstance(image, TiffImageFile) else [0]

    def __len__(self) -> int:
        return len(self._frames)

    def sheet(self, page: int) -> Sheet:
        """Decode one page."""
        with _decoding():
            self._image.seek(self._frames[page - 1])
        return from_image(self._image, self._enlarge, page)


@contextlib.contextmanager
def open_drawing(file: BinaryIO, options: Options) -> Iterator[Raster]:
    """Open an image file, whichever of the formats its name claims."""
    with _decoding():
        image = Image.open(file, formats=_FORMATS)
    with image:
        yield Raster(image, options.enlarge)


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    with parsing():
        try:
            yield
        except UnidentifiedImageError as error:
            raise DrawingError(
                "not a PNG, JPEG, TIFF, BMP, GIF or WebP image, or damaged or truncated"
            ) from error
        except Image.DecompressionBombError as error:
            raise too_large() from error


def from_image(image: Image.Image, enlarge: bool, page: int = 1) -> Sheet:
    """The present frame of a PIL image, which is left as it is."""
    if not image.width * image.height:
        raise DrawingError("not a picture: it has no pixels")
    check_pixels(*image.size)
    with _decoding():
        across, down = _resolution(image.info)
        if image.getexif().get(_ORIENTATION) in _SIDEWAYS:
            across, down = down, across
        image.load()  # this turns a TIFF upright, and takes its tag away
        if image.getexif().get(_ORIENTATION, 1) != 1:
            image = ImageOps.exif_transpose(image)
    dpi = max(across, down)
    width, height = image.width * dpi / across, image.height * dpi / down
    factor = reduction(dpi, width * height)
    check_pixels(width / factor, height / factor)
    picture = _resampled(image, math.ceil(width / factor), math.ceil(height / factor))
    return to_sheet(picture, image.size, dpi / factor, page, enlarge=enlarge)


def _resolution(info: dict[Any, Any]) -> tuple[float, float]:
    """Dots an inch across and down. A file that names no unit may still give their ratio."""
    if "dpi" in info:
        return believed(*map(float, info["dpi"]))
    ratio = info.get("resolution") or info.get("aspect") or info.get("jfif_density") or (1, 1)
    across, down = map(float, ratio)
    scale = DEFAULT_DPI / (max(across, down) or 1)
    return believed(across * scale, down * scale)


def from_array(array: NDArray[Any], enlarge: bool) -> Sheet:
    """Bool with True as ink, or grey, RGB or RGBA in any range of numbers."""
    channels = array.shape[2] if array.ndim == 3 else 1
    if (
        array.ndim not in (2, 3)
        or channels > 4
        or array.size == 0
        or array.dtype.kind not in "biuf"
    ):
        raise DrawingError(
            f"not a picture: an array of {array.dtype} with shape {array.shape}; "
            "give numbers as (height, width), or with 3 or 4 channels last"
        )
    height, width = array.shape[:2]
    check_pixels(width, height)
    if array.dtype == bool:
        marked = array.reshape(height, width, channels).any(axis=2)
        return Sheet(np.array(marked, np.uint8, order="C"), (width, height))
    pixels = _eight_bit(array).reshape((height, width) if channels == 1 else array.shape)
    picture = _resampled(Image.fromarray(pixels), width, height)
    return to_sheet(picture, (width, height), enlarge=enlarge)


def _tiff_pages(image: TiffImageFile) -> list[int]:
    """The frames that are pages, up to one more than the limit."""
    frames = []
    with contextlib.suppress(EOFError):
        for frame in itertools.count():
            image.seek(frame)
            if image.tag_v2.next == image.tag_v2.offset:  # Pillow could not read on to the link
                raise DrawingError("damaged or truncated (its list of pages breaks off)")
            if not image.tag_v2.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
                frames.append(frame)
            if len(frames) > MAX_PAGES:
                break
    return frames or [0]


def _resampled(image: Image.Image, width: int, height: int) -> Bytes:
    """The picture in grey or RGB at a size. Averaging leaves a thin line paler, but whole."""
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    backdrop = _backdrop(image)
    mode = "L" if image.mode in ("1", "L", "LA", "La", "LAB") else "RGB"
    picture = np.empty((height, width) if mode == "L" else (height, width, 3), np.uint8)
    method = cv2.INTER_AREA if height <= image.height and width <= image.width else cv2.INTER_LINEAR
    bands = min(height, image.height, 1 + image.width * image.height // _BAND_PIXELS)
    for n in range(bands):
        top, bottom = (edge * height // bands for edge in (n, n + 1))
        first, last = (round(edge * image.height / height) for edge in (top, bottom))
        band = image.crop((0, first, image.width, last)) if bands > 1 else image
        pixels = np.asarray(_flattened(band, mode, backdrop))
        cv2.resize(pixels, (width, bottom - top), picture[top:bottom], interpolation=method)
    return picture


def _backdrop(image: Image.Image) -> int | None:
    """The grey to put behind a transparent picture: white, or black behind white lines."""
    if not image.has_transparency_data:
        return None
    step = 1 + max(image.size) // 2000
    size = (math.ceil(image.width / step), math.ceil(image.height / step))
    sample = image.resize(size, Image.Resampling.NEAREST).convert("RGBA")
    tones, opacity = np.asarray(sample.convert("L")), np.asarray(sample.getchannel("A"))
    visible = tones[opacity > opacity.max() // 2]
    return 0 if visible.size and visible.min() > 235 else 255


def _flattened(image: Image.Image, mode: str, backdrop: int | None) -> Image.Image:
    if backdrop is None:
        return image.getchannel("L") if image.mode == "LAB" else image.convert(mode)
    coloured = image.convert("RGBA")
    flat = Image.new("L", image.size, backdrop).convert(mode)
    flat.paste(coloured.convert(mode), mask=coloured)
    return flat


def _eight_bit(array: NDArray[Any]) -> Bytes:
    """Numbers of any depth as bytes. Their range is 1, or the least power of two that fits."""
    if array.dtype == np.uint8 and array.max() > 1:
        return array
    if not np.isfinite(array).all():
        raise DrawingError("not a picture: it holds numbers that are not finite")
    low, high = min(0.0, float(array.min())), float(array.max())
    span = 1.0 if high - low <= 1 else max(255, 2 ** math.ceil(high - low).bit_length() - 1)
    eight = np.empty(array.shape, np.uint8)
    for row, numbers in zip(eight, array, strict=True):
        row[:] = (numbers - low) * (255 / span) + 0.5
    return eight

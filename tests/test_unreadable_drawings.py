"""A file that cannot be read raises one line that names the cause."""

import contextlib
import io
import os
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import ezdwg
import ezdxf
import numpy as np
import pytest
from pictures import cover, encoded, painted, pdf
from PIL import Image

from ridgefind.engine.errors import DrawingError, ReadError
from ridgefind.engine.sheets import limits, picture
from ridgefind.engine.sheets.read import SUFFIXES, UNREADABLE, count_pages, read_image, read_sheets

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")

GREY = painted(cover())


def dxf():
    document, text = ezdxf.new(), io.StringIO()
    document.modelspace().add_circle((0, 0), 5)
    document.write(text)
    return text.getvalue().encode()


def dwg():
    drawing = ezdwg.new()
    drawing.modelspace().add_circle((0, 0), 5)
    with tempfile.TemporaryDirectory() as folder:
        drawing.save(Path(folder, "circle.dwg"))
        return Path(folder, "circle.dwg").read_bytes()


def whole(suffix):
    if suffix == ".dwg":
        return dwg()
    if suffix == ".pdf":
        return pdf("10 10 20 20 re f")
    if suffix == ".dxf":
        return dxf()
    if suffix == ".svg":
        return b'<svg width="90" height="90"><circle cx="40" cy="40" r="9"/></svg>'
    return encoded(GREY, Image.registered_extensions()[suffix])


def cause(path, data=None, error=DrawingError):
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(error) as raised:
        list(read_sheets(path))
    message = str(raised.value)
    assert "\n" not in message
    assert path.name not in message
    return message


@pytest.mark.parametrize("suffix", sorted(SUFFIXES))
def test_empty_truncated_and_foreign_files(tmp_path, suffix):
    path, data = tmp_path / f"drawing{suffix}", whole(suffix)
    assert "empty" in cause(path, b"")
    assert "truncated" in cause(path, data[: len(data) // 2])
    assert "damaged" in cause(path, b"Dear colleague, the drawing follows.")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".gif", ".pdf", ".svg", ".dxf", ".dwg"])
def test_random_damage_gives_a_sheet_or_a_cause(tmp_path, suffix):
    """Only the libraries' decoding is blamed on the file, so a fault in our code fails this."""
    path, data, random = tmp_path / f"drawing{suffix}", whole(suffix), np.random.default_rng(0)
    refused = 0
    for _ in range(25):
        damaged = np.frombuffer(data, np.uint8).copy()
        reach = random.choice([min(len(data), 400), len(data)])
        damaged[random.integers(reach, size=random.integers(1, 7))] ^= 3
        path.write_bytes(damaged.tobytes())
        try:
            sheets = list(read_sheets(path))
        except DrawingError as error:
            assert len(str(error).splitlines()) == 1
            refused += 1
        else:
            assert sheets
            for sheet in sheets:
                assert sheet.ink.max() <= 1
                assert 0 < min(sheet.size) <= max(sheet.size) < np.inf
    assert refused


@pytest.mark.parametrize("suffix", [".tif", ".pdf"])
def test_a_cut_anywhere_loses_no_page_in_silence(tmp_path, suffix):
    path = tmp_path / f"pages{suffix}"
    pages = [Image.fromarray(cover(seed, (130, 100)) < 0.5) for seed in range(3)]
    pages[0].save(path, save_all=True, append_images=pages[1:], compression="group4")
    data, inks = path.read_bytes(), [sheet.ink.sum() for sheet in read_sheets(path)]
    for length in range(1, len(data), 7):
        path.write_bytes(data[:length])
        with contextlib.suppress(DrawingError):
            assert [sheet.ink.sum() for sheet in read_sheets(path)] == inks


def test_a_missing_file_a_folder_and_a_pipe(tmp_path):
    assert "no such file" in cause(tmp_path / "gone.png", error=ReadError)
    (tmp_path / "folder.pdf").mkdir()
    assert "not a regular file" in cause(tmp_path / "folder.pdf")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.png")
        assert "not a regular file" in cause(tmp_path / "pipe.png")


def test_an_encrypted_pdf(tmp_path):
    lock = f"<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
    data = pdf("", objects=[lock], trailer="/Encrypt 3 0 R/ID[<00><00>]")
    assert "encrypted" in cause(tmp_path / "locked.pdf", data)


@pytest.mark.parametrize("side", [40_000, 2_000_000])
def test_an_oversized_image_is_refused_from_its_header(tmp_path, side):
    data = whole(".png")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    data = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    assert "1,000 megapixels" in cause(tmp_path / "huge.png", data)


@pytest.mark.parametrize("page", ["/MediaBox[0 0 14400 14400]", "/UserUnit 5000"])
def test_an_oversized_page_is_refused(tmp_path, page):
    assert "1,000 megapixels" in cause(tmp_path / "huge.pdf", pdf("", page=page))


def test_too_many_pages_are_refused(tmp_path):
    path = tmp_path / "long.pdf"
    assert "too many pages" in cause(path, pdf(*[""] * (limits.MAX_PAGES + 1)))
    with pytest.raises(DrawingError, match="too many pages"):
        count_pages(path)


def test_a_known_format_says_what_to_do(tmp_path):
    assert not SUFFIXES & UNREADABLE.keys()
    assert "as DXF or PDF" in cause(tmp_path / "plan.DGN", b"MicroStation")


def test_a_dwg_without_its_extra_says_what_to_install(tmp_path, monkeypatch):
    data = dwg()
    monkeypatch.setitem(sys.modules, "ezdwg", None)
    monkeypatch.delitem(sys.modules, "ridgefind.engine.sheets.dwg", raising=False)
    assert "ridgefind[dwg]" in cause(tmp_path / "plan.DWG", data, ReadError)


@pytest.mark.parametrize("suffix", [".png", ".pdf", ".svg", ".dxf", ".dwg"])
@pytest.mark.parametrize("fault", [RuntimeError("cannot cache"), PermissionError(13, "denied")])
def test_a_fault_of_ours_is_not_blamed_on_the_file(tmp_path, monkeypatch, suffix, fault):
    def broken(*arguments):
        raise fault

    monkeypatch.setattr(picture, "find_ink", broken)
    (path := tmp_path / f"drawing{suffix}").write_bytes(whole(suffix))
    with pytest.raises(type(fault)):
        list(read_sheets(path))


def test_postscript_is_not_run_whatever_its_name(tmp_path):
    assert "not a PNG" in cause(tmp_path / "figure.png", encoded(GREY, "EPS"))


@pytest.mark.parametrize(
    "image",
    [b"", b"text", np.zeros(5), np.zeros((0, 4)), np.zeros((4, 4, 7)), np.full((4, 4), np.nan)],
)
def test_what_is_not_a_picture_is_refused(image):
    with pytest.raises(DrawingError, match="not a"):
        read_image(image)


def test_reading_an_image_imports_no_other_formats_library(tmp_path):
    (tmp_path / "a.png").write_bytes(whole(".png"))
    script = (
        "import sys; from ridgefind.engine.sheets.read import read_sheets; "
        "list(read_sheets(sys.argv[1])); "
        "print({'ezdxf', 'pypdfium2', 'resvg_py'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.png"]
    assert subprocess.check_output(command, text=True).strip() == "set()"

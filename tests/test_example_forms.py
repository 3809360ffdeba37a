"""Whatever Python hands over as an example is read, or refused in one line."""

import io

import numpy as np
import pytest
from pictures import cover, encoded, painted, pdf
from PIL import Image

from ridgefind import Example, ExampleError

INK = cover(0, (140, 110)) > 0.5
PICTURE = painted(INK * 1.0)
FORMS = {
    "bool": lambda: INK,
    "black on white": lambda: PICTURE,
    "a mask of 255": lambda: ~PICTURE,
    "grey": lambda: painted(INK * 1.0, 40, 220),
    "fractions": lambda: PICTURE / 300,
    "strided": lambda: np.asfortranarray(INK),
    "rgb": lambda: np.dstack([PICTURE] * 3),
    "pil": lambda: Image.fromarray(PICTURE),
    "pil of one bit": lambda: Image.fromarray(~INK),
    "bytes": lambda: encoded(PICTURE, "PNG"),
    "bytearray": lambda: bytearray(encoded(PICTURE, "PNG")),
    "open file": lambda: io.BytesIO(encoded(PICTURE, "PNG")),
}


@pytest.mark.parametrize("make", [Example, Example.load])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ink(form, make):
    ink = make(FORMS[form]()).ink
    assert np.array_equal(ink, INK)
    assert ink.dtype == np.uint8
    assert ink.flags.c_contiguous


def test_an_open_pdf_is_read_by_page_and_box(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf("", "30 20 40 10 re f"))
    with (tmp_path / "a.pdf").open("rb") as file:
        example = Example.load(file, 2, (35, 72, 65, 78))
    assert example.ink.all()
    assert example.name == str(tmp_path / "a.pdf")


def test_an_example_keeps_its_own_copy():
    ink = INK.astype(np.uint8)
    example = Example(ink)
    ink[:] = 200
    assert example.ink.max() == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"ink": np.zeros((0, 5))},
        {"ink": np.ones(5)},
        {"ink": np.full((4, 4), np.nan)},
        {"ink": np.array([["a"]])},
        {"ink": None},
        {"ink": io.StringIO("words")},
        {"ink": Image.new("L", (0, 0))},
        {"ink": INK, "shade": INK[:9]},
        {"ink": INK, "shade": PICTURE},
        {"ink": INK, "pens": PICTURE},
        {"ink": INK, "pens": -INK.astype(int)},
        {"ink": INK, "dpi": 0},
        {"ink": INK, "dpi": float("nan")},
    ],
)
def test_what_a_kernel_could_not_take_is_refused(fields):
    with pytest.raises(ExampleError) as raised:
        Example(**fields)
    assert "\n" not in str(raised.value)

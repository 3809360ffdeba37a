"""Each way of drawing on a terminal, decoded again, gives the picture back."""

import base64
import re
import sys
import zlib

import numpy as np
import pytest
from commands import Terminal

from ridgefind.cli.graphics import Graphics

PICTURE = np.random.default_rng(0).integers(0, 256, (100, 90, 3), np.uint8)


def test_kitty_chunks_join_up_to_the_picture():
    chunks = re.findall(r"\x1b_G(.*?);(.*?)\x1b\\", Graphics("kitty", (10, 20)).draw(PICTURE))
    assert "s=90,v=100" in chunks[0][0]
    assert [keys[-3:] for keys, _ in chunks] == ["m=1"] * (len(chunks) - 1) + ["m=0"]
    assert max(len(data) for _, data in chunks) == 4096
    pixels = zlib.decompress(base64.b64decode("".join(data for _, data in chunks)))
    assert np.array_equal(np.frombuffer(pixels, np.uint8), PICTURE.ravel())


def test_sixels_give_the_picture_in_four_greys_and_red():
    grey = np.sort(PICTURE[..., 0], axis=1)  # long runs, which are written as counts
    picture, expected = np.dstack([grey] * 3), grey // 64
    picture[7, :9], expected[7, :9] = (220, 30, 30), 4
    picture[8, :9], expected[8, :9] = (255, 255, 0), 0  # a yellow line must not pass for paper
    output = Graphics("sixel", (10, 20)).draw(picture)
    body = re.search(r"#5;2;0;59;16(.*)\x1b\\", output)[1]
    assert "!" in body
    levels = np.full((102, 90), -1)
    for number, band in enumerate(body.split("-")):
        for layer in band.split("$"):
            row = re.sub(r"!(\d+)(.)", lambda run: run[2] * int(run[1]), layer[2:])
            bits = (np.frombuffer(row.encode(), np.uint8) - 63) >> np.arange(6)[:, None] & 1
            levels[6 * number : 6 * number + 6][bits == 1] = int(layer[1])
    assert np.array_equal(levels[:100], expected)


def test_blocks_keep_a_faint_line_the_right_way_up():
    picture = np.full((4, 4, 3), 255, np.uint8)
    picture[0, :] = picture[:, 0] = 200
    assert re.sub(r"\x1b.*?m", "", Graphics().draw(picture)) == "▛▀\n▌ \n"
    picture[3, 3] = 0, 150, 40
    assert "\x1b[38;5;28;48;5;231m▗" in Graphics().draw(picture)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminal")
@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("\x1b_Gi=1;OK\x1b\\\x1b[6;20;10t\x1b[?62;c", "\x1b_Ga=T"),
        ("\x1b[6;20;10t\x1b[?63;4;22c", "\x1bP0;1q"),
        (None, "▌"),
    ],
    ids=["kitty", "sixel", "silent"],
)
def test_the_terminal_is_asked_what_it_can_show(archive, answer, code):
    arguments = "search", "examples/lamp.png", "--top", 2
    with Terminal(*arguments, cwd=archive.folder, answer=answer) as terminal:
        assert terminal.finish() == 0
    assert {each for each in ("\x1b_Ga=T", "\x1bP0;1q", "▌") if each in terminal.output} == {code}

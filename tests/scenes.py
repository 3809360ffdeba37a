"""Small sheets of the demo's symbols, for the tests of search. Points are complex millimetres."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ridgefind import Index
from ridgefind.engine.demo.canvas import Canvas, to_pdf


@dataclass
class Scene(Canvas):
    """A canvas that remembers its strokes, so that it can be written in any format."""

    strokes: list = field(default_factory=list)

    def stroke(self, points, pen=None, solid=False):
        self.strokes.append(np.asarray(points, complex))
        super().stroke(points, pen, solid)

    def pdf(self):
        return to_pdf([self])

    def middles(self, name=None):
        """The middles of the symbols' boxes, in millimetres from the top left corner."""
        boxes = [self.box(stamp) for stamp in self.stamps if name in (None, stamp.name)]
        return np.array([complex(x0 + x1, y0 + y1) / 2 for x0, y0, x1, y1 in boxes])

    def box(self, stamp):
        x, y = stamp.outline.real, self.size.imag - stamp.outline.imag
        return np.array([x.min(), y.min(), x.max(), y.max()])


def heading(degrees, scale=1):
    return scale * np.exp(1j * np.radians(degrees))


def alone(name, degrees=0, scale=1, **style):
    """One symbol in the middle of a sheet, with a pen that grows with it."""
    scene = Scene(scale * (16 + 16j), pen=0.25 * scale)
    scene.stamp(name, scene.size / 2, heading(degrees, scale), **style)
    return scene


def grid(names, across, pitch=20, random=None):
    """Symbols in rows, upright or, with `random`, at any angle and perhaps mirrored."""
    scene = Scene(pitch * complex(across, -(-len(names) // across)))
    for number, name in enumerate(names):
        centre = pitch * complex(number % across + 0.5, number // across + 0.5)
        pose = (heading(random.uniform(0, 360)), random.random() < 0.5) if random else ()
        scene.stamp(name, centre, *pose)
    return scene


def indexed(folder, drawings):
    """An index of some files, given as their content by their name."""
    for name, content in drawings.items():
        (folder / "sheets" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "sheets" / name).write_bytes(content)
    index = Index(folder / "index")
    assert index.add(folder / "sheets", workers=1).skipped == []
    return index


def on(hits, name, page=1):
    """The hits on one sheet."""
    return [hit for hit in hits if (Path(hit.path).name, hit.page) == (name, page)]


def centres(hits, scene):
    """The middles of the hits' boxes, in the scene's millimetres whatever the sheet's unit."""
    shares = np.array([np.divide(hit.box, hit.page_size * 2) for hit in hits]).reshape(-1, 4)
    x, y = (shares[:, :2] + shares[:, 2:]).T / 2
    return x * scene.size.real + 1j * y * scene.size.imag


def assert_one_each(found, drawn, within=1.5):
    """Every drawn point has exactly one found point near it, and no other point was found."""
    near = abs(np.subtract.outer(found, drawn)) < within
    missed, false = drawn[~near.any(axis=0)], found[~near.any(axis=1)]
    assert not len(missed) + len(false), f"missed {missed.round()}, false {false.round()}"
    assert len(found) == len(drawn), "an instance was found twice"


def assert_finds(hits, scene, name=None):
    """The hits are the scene's symbols of that name, each once."""
    assert_one_each(centres(hits, scene), scene.middles(name))


def turn_between(first, second):
    """In degrees, from 0 to 180."""
    return abs((first - second + 180) % 360 - 180)

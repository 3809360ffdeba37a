"""Write the frozen index, take-off and model of the current format for later releases to open.

Run this once for a format, before its release: `python tests/frozen/make.py`. Never run it to mend
a failing test. The truth comes from where the symbols were drawn, not from a search.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from ridgefind import Index, Model
from ridgefind.demo import draw_archive, draw_model
from ridgefind.engine.store.head import FORMAT
from ridgefind.indexer.writer import writing
from ridgefind.takeoff import Takeoff

WANTED = ("diode", "capacitor", "ground")


def save(grey, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(grey > 127).save(path, dpi=(300, 300))


def write_index(folder):
    """Index with text, a deleted sheet, a failure and a take-off. Give the truth."""
    placements = draw_archive(folder / "sheets", sheets=1, scans=0)
    assert set(WANTED) <= {each.name for each in placements}
    for name in (*WANTED, "pump"):
        save(draw_model(name), folder / "symbols" / f"{name}.png")
    (folder / "sheets/empty.png").touch()
    index = Index(folder / "index")
    index.add([folder / "sheets", folder / "symbols"])
    takeoff = Takeoff(index)
    takeoff.add("diode", folder / "symbols/diode.png")
    hits = [
        hit
        for hit in takeoff.count().results["diode"].hits
        if Path(hit.path).parent.name == "sheets"
    ]
    takeoff.mark("diode", hits[:2], True)
    takeoff.mark("diode", hits[2:3], False)
    takeoff.save("checked diodes")
    with writing(folder / "index") as writer:
        writer.manifest.home = "/archive/index"
        writer.remove(str(folder / "symbols/pump.png"))
        writer.commit(lambda weights: [])
        writer.shrink_catalog()
    return {
        name: [
            {"path": Path(each.path).name, "page": each.page, "box": each.box}
            for each in placements
            if each.name == name
        ]
        for name in WANTED
    }


def main():
    target = Path(__file__).parent / f"format-{FORMAT}"
    shutil.rmtree(target, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        truth = write_index(folder)
        shutil.copytree(folder / "index", target / "index", ignore=shutil.ignore_patterns("*lock"))
    (target / "truth.json").write_text(json.dumps(truth) + "\n")
    rng = np.random.default_rng(0)
    for name in WANTED:
        save(draw_model(name), target / "examples" / f"{name}.png")
    Model.train({name: [draw_model(name, rng)] for name in WANTED}).save(target / "model")


if __name__ == "__main__":
    main()

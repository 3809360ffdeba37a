"""From raw evidence to measures, and from those to a score.

Each measure is a classifier of its own evidence. Their geometric mean under IN weights ranks the
poses. It is then calibrated against the other poses on the same sheet, which show how exact copies
are there. `benchmarks/fit_search.py` fits all of this on generated sheets.
"""

import functools
import json

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats, Ints
from ridgefind.engine.fusion.trees import FOLDER, fitted
from ridgefind.engine.search.rescore import DISTANCES
from ridgefind.engine.search.suppress import winners

THRESHOLD = 0.5
CERTAIN = 0.995  # no score is higher, so a search for the top K may stop at K of these
DIGITS = 4  # of a score
MEASURES = (*DISTANCES, "missing ink", "extra ink")
WEIGHTS_FILE = FOLDER / "weights.json"

_PEERS = 12  # the best poses on a sheet, which stand for it

Evidence = dict[str, Floats]


@functools.cache
def weights() -> Doubles:
    """The IN weight of each of the MEASURES."""
    by_name = json.loads(WEIGHTS_FILE.read_bytes())
    return np.array([by_name[name] for name in MEASURES]) / sum(by_name.values())


def with_totals(evidence: Evidence, facts: dict[str, float]) -> Evidence:
    """The evidence with the template's facts, and with sums and shares that trees cannot form."""
    full = evidence | {name: np.full_like(evidence["pixels"], each) for name, each in facts.items()}
    grain = np.minimum(full["pixels"], full["example's pixels"])
    full |= {
        "pen's change": abs(full["pen"]),
        "sheet's pen": full["example's pen"] + 2 * full["pen"],
        "grain": grain,
        "roughness in pixels": full["exact roughness"] * grain,
        "loose beside": full["loose rim"] + full["loose around"],
        "own extra": _total(full, ("attached", "loose")),
        "foreign": _total(full, ("letters", "other pens", "crossing", "leads", "stubs")),
    }
    length = facts["body's length"] + facts["leads' length"] + 10
    for name in (
        "lost sure",
        "lost unhidden",
        "lost grossly",
        "own extra",
        "gross extra",
        "foreign",
    ):
        full[f"{name}, share"] = full[name] / length
    return full


def _total(evidence: Evidence, kinds: tuple[str, ...]) -> Floats:
    return np.sum([evidence[f"{kind} {zone}"] for kind in kinds for zone in ("inside", "rim")], 0)


def without_letters(evidence: Evidence) -> Evidence:
    """The evidence as though every loose mark inside a pose were known to be lettering."""
    loose = evidence["loose inside"]
    rest = (evidence["own extra"] - loose) / (evidence["own extra"] + 1e-3)
    own = ("own extra", "own extra, share", "gross extra", "gross extra, share", "extra spot")
    changed = {name: evidence[name] * rest for name in (*own, *DISTANCES)}
    changed |= {"loose inside": 0 * loose, "letters inside": evidence["letters inside"] + loose}
    return evidence | changed


def with_letters(evidence: Evidence) -> Evidence:
    """Fused evidence in which a pose that lacks the example's lettering has no chance."""
    return evidence | {"fused": evidence["fused"] - 40 * (0.85 - evidence["marks found"]).clip(0)}


def measures_of(evidence: Evidence) -> Doubles:
    """The logarithm of each measure (poses, MEASURES), before calibration."""
    odds = np.column_stack([fitted(name).log_odds(evidence) for name in MEASURES])
    return -np.logaddexp(0, -odds.astype(float))


def fuse(
    evidence: Evidence, sheets: Ints, bodies: Doubles, looks: Floats
) -> tuple[Ints, Evidence, Doubles]:
    """The rows of the best pose at each spot, all their evidence, and their `measures_of`."""
    measures = measures_of(evidence)
    fused = measures @ weights()
    kept = np.flatnonzero(winners(sheets, bodies, fused))
    evidence = {name: column[kept] for name, column in evidence.items()}
    return (
        kept,
        _with_peers(evidence, fused[kept], sheets[kept], looks[kept].astype(np.float32)),
        measures[kept],
    )


def _with_peers(evidence: Evidence, fused: Doubles, sheets: Ints, looks: Floats) -> Evidence:
    """The evidence with how each pose compares with the best others on its sheet."""
    odds = (fused - np.log1p(1e-6 - np.exp(fused))).astype(np.float32)
    order = np.lexsort((-odds, sheets))
    places = np.searchsorted(sheets[order], sheets)[:, None] + np.arange(_PEERS)
    peers = order[places.clip(max=len(order) - 1)]
    real = (places < len(order)) & (sheets[peers] == sheets[:, None])
    real &= peers != np.arange(len(order))[:, None]
    others = -np.sort(np.where(real, -odds[peers], 8), axis=1)
    trust = np.where(real, np.exp(fused)[peers], 0)
    support = trust.sum(axis=1)

    def usual(values: Floats) -> Doubles:
        return (trust * values).sum(axis=1) / (support + 0.05)

    def beyond(name: str) -> Doubles:
        return usual(evidence[name][:, None] - evidence[name][peers])

    sizes = np.log(evidence["pixels"])
    energies = np.square(looks).sum(axis=1)
    apart = energies[:, None] + energies[peers] - 2 * np.einsum("nk,npk->np", looks, looks[peers])
    apart = np.where(real, apart.clip(0), 1)
    found = {
        "fused": odds,
        "best peer": others[:, 0],
        "second peer": others[:, 1],
        "fifth peer": others[:, 4],
        "under the best peer": others[:, 0] - odds,
        "under the second peer": others[:, 1] - odds,
        "peers": support,
        "peers of its size": usual(np.exp(-np.square((sizes[:, None] - sizes[peers]) / 0.12))),
        "peers' size": abs(usual(sizes[:, None] - sizes[peers])),
        "peers' roughness": usual(evidence["exact roughness"][peers]),
        "peers' bending": usual(evidence["bending"][peers]),
        "peers' stretch": usual(evidence["stretch"][peers]),
        "likest peer": apart.min(axis=1) / (energies + 1e-3),
        "likest better peer": np.where(odds[peers] > odds[:, None], apart, 1).min(axis=1)
        / (energies + 1e-3),
    }
    compared = (
        "lost sure",
        "lost marks",
        "own extra",
        "exact 1.0",
        "pen",
        "stretch",
        "ridgelets 2",
    )
    found |= {f"{name}, beyond peers": beyond(name) for name in compared}
    return evidence | {name: column.astype(np.float32) for name, column in found.items()}


def calibrated(measures: Doubles, evidence: Evidence) -> tuple[Doubles, Doubles]:
    """The scores, and the measures raised to the power that makes each score their fusion."""
    odds = evidence["fused"] + fitted("calibration").log_odds(evidence)
    odds = odds + _corrections(evidence)
    logarithms = np.minimum(-np.logaddexp(0, -odds.astype(float)), np.log(CERTAIN))
    return np.exp(logarithms), np.exp(measures * (logarithms / (measures @ weights()))[:, None])


def _corrections(evidence: Evidence) -> Floats:
    """Log-odds that are set by hand, for four cases that generated sheets teach too weakly."""
    roughness, beside = evidence["exact roughness"], evidence["loose beside"]
    stem = evidence["attached rim"] + evidence["attached around"]
    other_pen = (evidence["pen"] < -0.08) | (evidence["pen"] > 0.15)  # shows other details
    redrawn = other_pen & (roughness < 0.2) & (beside < 10) & (stem < 60)
    in_pieces = (evidence["found on other parts"] > 0.55) & (evidence["part's size"] < 0.1)
    further = (beside > 20) | (stem > 15)  # as an LED has beside a diode
    adorned = further & (roughness < 0.1) & (evidence["lost sure"] < 4)
    wall = (evidence["found on crossing"] - 0.6).clip(0)  # or a table: all of its lines run on
    return 1.2 * redrawn + 0.9 * (in_pieces & (beside < 10)) - 1.3 * adorned - 20 * wall

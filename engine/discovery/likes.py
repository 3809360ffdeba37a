"""Gather bodies into sets of likes, and rank those by how much they look like symbols."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ridgefind.engine.arrays import Doubles, Ints
from ridgefind.engine.discovery.bodies import ALL_PENS, Bodies, windings
from ridgefind.engine.discovery.wholeness import whole_sets
from ridgefind.engine.text.lines import chains, groups

# Likes have outlines within this distance, plus so many pixels as a share of their radius.
_ALIKE, _PIXELS = 0.05, 1.0
_BY_HAND = 2.5  # a factor on that distance for the bodies that have too few likes within it
_SAME_SPOT = 8.0  # pixels between the middles of two bodies that are one instance, cut in two ways
_PLAIN = 4.2  # windings: so plain a shape is like too many others to be compared loosely
_LETTERED = 0.1  # a set of which this share stands in words is a letter
_SAMPLE = 12  # members of a set by which it is judged
_MOST_SETS = 5000  # the likeliest; no discovery gets further down the list


class Likes(NamedTuple):
    """Bodies of one shape and size, one for each spot, with the most typical first."""

    members: Ints
    loose: bool  # whether they are only as alike as a hand makes them


def likely_symbols(bodies: Bodies) -> list[Likes]:
    """The sets of likes that may be whole symbols, the likeliest first."""
    sets = _sets_of_likes(bodies)
    bold = _boldness(bodies)
    merits = np.array(
        [_merit(bodies, each) * _lettering_factor(bodies, bold, each) for each in sets]
    )
    order = np.argsort(-merits, kind="stable")[: min(np.count_nonzero(merits > 0), _MOST_SETS)]
    whole = whole_sets(bodies, [sets[n].members for n in order], merits[order])
    return [sets[n] for n in order[whole]]


def _sets_of_likes(bodies: Bodies) -> list[Likes]:
    """Leader clustering of the outlines in a k-d tree, first tightly and then loosely."""
    middles = (bodies["box"][:, :2] + bodies["box"][:, 2:]) / 2
    places = KDTree(np.column_stack([middles, bodies["sheet"] * 2 * _SAME_SPOT]))
    spots = chains(places.query_pairs(_SAME_SPOT, output_type="ndarray"), len(bodies))
    sets, left = [], np.arange(len(bodies))
    for factor, least in ((1.0, 3), (_BY_HAND, 2)):
        unplaced = [left[:0]]
        for members in _clusters(bodies["outline"][left], factor):
            members = left[members]
            if (
                len(members) > 2 and bodies["lettered"][members].mean() >= _LETTERED
            ):  # only a wire tells a ring from an O
                members = members[(bodies["wires"][members] > 0) & ~bodies["lettered"][members]]
            first = np.sort(np.unique(spots[members], return_index=True)[1])
            if len(first) >= least and not bodies["lettered"][members].all():
                sets.append(Likes(members[first], factor > 1))
            else:
                unplaced.append(members)
        left = np.concatenate(unplaced)
    return sets


def _clusters(outlines: NDArray[np.float32], factor: float) -> list[Ints]:
    """Each densest outline that is left takes all that are left near it, the nearest first."""
    if not len(outlines):
        return []
    step = factor * _ALIKE / 2  # outlines in one cell of a fine grid are handled as one
    cells = np.rint(outlines / step).astype(np.int16).view(f"V{2 * outlines.shape[1]}").ravel()
    _, first, cell_of, weights = np.unique(cells, True, True, True)
    points = outlines[first].astype(np.float64)
    tree, reaches = KDTree(points), factor * (_ALIKE + _PIXELS / np.exp(points[:, 1] / 2))
    distances, near = tree.query(points, 6, distance_upper_bound=reaches.max())
    density = (np.append(weights, 0)[near] * (1 - distances / reaches[:, None]).clip(0)).sum(axis=1)
    leaders = np.where(distances[:, 1] > reaches, np.arange(len(points)), -1)
    for cell in np.argsort(-density, kind="stable").tolist():
        if leaders[cell] < 0:
            near = np.array(tree.query_ball_point(points[cell], reaches[cell]))
            leaders[near[leaders[near] < 0]] = cell
    leaders = leaders[cell_of]
    order = np.argsort(np.linalg.norm(outlines - points[leaders], axis=1), kind="stable")
    return groups(order, leaders[order])


def _merit(bodies: Bodies, likes: Likes) -> float:
    """More copies, richer strokes, and standing apart in several cuts make a symbol likelier."""
    own = bodies[likes.members[:_SAMPLE]]
    length, figure = np.median(own["length"]), np.median(own["figure"])
    radius, wound = np.exp(own["outline"][0, 1] / 2), float(np.median(windings(own)))
    if likes.loose and (wound < _PLAIN or figure < 0.6 * length):
        return 0.0
    copies = np.log(min(len(likes.members), 400)) * (0.7 if likes.loose else 1)
    richness = np.log(min(wound, 20) / 2) * min(1.0, radius / 11) * radius**0.15
    return float(copies * richness * (figure / length * min(own["ways"].mean(), 2)) ** 0.5)


def _lettering_factor(bodies: Bodies, bold: Doubles, likes: Likes) -> float:
    """A factor on the merit of what looks like writing, or like a frame that is cut to fit some."""
    own = bodies[likes.members[:_SAMPLE]]
    alone = np.mean((own["wires"] == 0) & (own["pen"] == ALL_PENS)) >= 0.5
    text, round_or_square = np.median(own["text"]), own["outline"][0, 5] < 0.12
    if text > 0.8 or (text > 0.3 and not round_or_square):
        return 0.3
    if alone and np.median(own["blackness"]) > (0.15 if likes.loose else 0.25):
        return 0.3
    if np.median(bold[likes.members[:_SAMPLE]]) > 1.4 and np.median(own["blackness"]) > 0.18:
        return 0.6
    return 1.0


def _boldness(bodies: Bodies) -> Doubles:
    """How many times as wide as is usual on its sheet each body's lines are."""
    areas = (bodies["box"][:, 2:] - bodies["box"][:, :2] + 8).prod(axis=1)
    widths = (bodies["blackness"] * areas / bodies["length"]).astype(np.float64)
    for rows in groups(np.arange(len(bodies)), bodies["sheet"]):
        drawn = rows[~bodies["lettered"][rows]]
        widths[rows] /= max(np.median(widths[drawn]), 1) if len(drawn) else 1
    return widths

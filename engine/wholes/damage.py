"""The three kinds of damage in the thesis's tests (5.3): pose, Kanungo noise and distortion."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from ridgefind.engine.arrays import Ink
from ridgefind.engine.wholes.speckle import checked_ink

_COVER = 100  # A resampled pixel above this, of 255, is ink. Under half keeps hairlines.
_WAVES = 6  # A distortion is the sum of this many plane waves.
_KNOTS = 24  # It is computed on a grid this wide, and then interpolated.
_NOISE_MARGIN = 8  # This many pixels of paper are added for the noise to spread into.
_SCALES = 0.5, 1.5  # The scale test draws from this range.
_WORN_SIDES = 96, 288  # A copy is resized into this range, for which the noise models are made.
_GAP = 0.01  # The gaps in a broken copy have about this size, as a share of the image's.
_HARD_BENDS = 0.01, 0.035  # A hard copy's distortion is drawn from this range.
_HARD_BREAKS = 0.2, 0.5  # So is the share of its ink that a hard copy loses.
_SURVIVING = 0.2  # A worn copy that keeps less of the ink is no longer the same symbol.


class Noise(NamedTuple):
    """Kanungo's model: a pixel d from the edge flips with chance a₀·exp(−a·d²) + η."""

    name: str
    eta: float  # the chance for any pixel
    ink: tuple[float, float]  # α₀ and α, for ink turning to paper
    paper: tuple[float, float]  # β₀ and β, for paper turning to ink
    closing: int = 0  # the width of a final morphological closing


# Nine models that span the kinds shown in the thesis's figure 5.3, for lines 3 to 5 pixels wide.
NOISES = (
    Noise("light edge noise", 0.0, (0.5, 1.5), (0.5, 1.5)),
    Noise("heavy edge noise", 0.0, (0.8, 0.8), (0.8, 0.8)),
    Noise("light speckle", 0.005, (0.5, 1.5), (0.5, 1.5)),
    Noise("medium speckle", 0.02, (0.5, 1.0), (0.5, 1.0)),
    Noise("heavy speckle", 0.05, (0.8, 0.8), (0.8, 0.8)),
    Noise("thickened", 0.0, (0.0, 1.0), (1.0, 0.5), 3),
    Noise("much thickened", 0.0, (0.0, 1.0), (1.0, 0.2), 3),
    Noise("broken", 0.0, (0.6, 0.1), (0.0, 1.0), 2),
    Noise("thinned", 0.0, (1.0, 0.25), (0.0, 1.0)),
)
DISTORTIONS = (0.006, 0.012, 0.02)  # the `amount` of the three levels


def pose(ink: Ink, angle: float = 0.0, scale: float = 1.0, mirrored: bool = False) -> Ink:
    """Mirror left to right, turn counter-clockwise by `angle` degrees, then scale."""
    cover = checked_ink(ink)[:, :: -1 if mirrored else 1] * np.uint8(255)
    least = _COVER * min(scale, 1)
    if scale < 1:  # warping alone would step over thin lines
        size = [max(round(length * scale), 1) for length in ink.shape[::-1]]
        cover = np.asarray(cv2.resize(cover, size, interpolation=cv2.INTER_AREA), np.uint8)
        scale = 1.0
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    linear = scale * np.array([[cos, sin], [-sin, cos]])
    before = np.array(cover.shape[::-1])
    after = (np.abs(linear) @ before).round().astype(int) + 2
    shift = (after - 1) / 2 - linear @ (before - 1) / 2
    turned = cv2.warpAffine(cover, np.column_stack([linear, shift]), after.tolist())
    return (turned > least).view(np.uint8)


def resized(ink: Ink, side: int) -> Ink:
    """Scale an image so that its longer side is about `side` pixels."""
    return ink if side == max(ink.shape) else pose(ink, scale=side / max(ink.shape))


def kanungo(ink: Ink, rng: Generator, noise: Noise = NOISES[0]) -> Ink:
    """What printing, copying and scanning do to a symbol (Kanungo, Haralick and Phillips)."""
    ink = np.pad(checked_ink(ink), _NOISE_MARGIN)
    damaged = np.zeros_like(ink)
    draws = rng.random(ink.shape, np.float32) - noise.eta
    for value, (peak, decay) in ((1, noise.ink), (0, noise.paper)):
        side = ink == value
        depth = cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)[side]
        damaged[side] = value ^ (draws[side] < peak * np.exp(-decay * np.minimum(depth, 99) ** 2))
    if not noise.closing:
        return damaged
    pen = np.ones((noise.closing, noise.closing), np.uint8)
    return np.asarray(cv2.morphologyEx(damaged, cv2.MORPH_CLOSE, pen), np.uint8)


def distort(ink: Ink, rng: Generator, amount: float = DISTORTIONS[1]) -> Ink:
    """Bend a symbol as a hand would, moving each point by about `amount` of the image's size.

    The displacement along each axis is a sum of random plane waves, about one to the image.
    """
    reach = amount * max(ink.shape)
    cover = np.pad(checked_ink(ink), math.ceil(3 * reach) + 1) * np.uint8(255)
    height, width = cover.shape
    knots = np.stack(np.meshgrid(*(np.linspace(0, n, _KNOTS) for n in (width, height))), axis=-1)
    waves = rng.normal(0, 1.5 * np.pi / max(ink.shape), (2, 2 * _WAVES))
    ripples = np.sin(knots @ waves + rng.uniform(0, 2 * np.pi, 2 * _WAVES))
    shifts = ripples.reshape(_KNOTS, _KNOTS, 2, _WAVES).sum(axis=-1) * reach * math.sqrt(2 / _WAVES)
    field = cv2.resize(shifts.astype(np.float32), (width, height))
    x = field[..., 0] + np.arange(width, dtype=np.float32)
    y = field[..., 1] + np.arange(height, dtype=np.float32)[:, None]
    return (cv2.remap(cover, x, y, cv2.INTER_LINEAR) > _COVER).view(np.uint8)


@dataclass(frozen=True)
class Damage:
    """One test's way of spoiling a symbol: distortion, then a random pose, then noise."""

    name: str
    distortion: float = 0.0
    turned: bool = False
    scales: tuple[float, float] = (1.0, 1.0)
    noise: Noise | None = None

    def __call__(self, ink: Ink, rng: Generator) -> Ink:
        """A spoilt copy. Damage that would leave no ink at all is not done."""
        spoilt = distort(ink, rng, self.distortion) if self.distortion else ink
        if self.turned or self.scales != (1, 1):
            spoilt = pose(spoilt, rng.uniform(0, 360) * self.turned, rng.uniform(*self.scales))
        if self.noise:
            spoilt = kanungo(spoilt, rng, self.noise)
        return spoilt if spoilt.any() else ink


DAMAGE_TESTS = {
    "pose": (
        Damage("rotation", turned=True),
        Damage("scale", scales=_SCALES),
        Damage("rotation and scale", turned=True, scales=_SCALES),
    ),
    "kanungo": tuple(Damage(noise.name, noise=noise) for noise in NOISES),
    "distortion": tuple(Damage(f"distortion {n}", bend) for n, bend in enumerate(DISTORTIONS, 1)),
}


def broken(ink: Ink, rng: Generator, share: float) -> Ink:
    """Erase `share` of the picture in small patches, which leaves gaps in every line."""
    noise = rng.standard_normal(ink.shape, np.float32)
    field = np.asarray(cv2.GaussianBlur(noise, (0, 0), _GAP * max(ink.shape)), np.float32)
    return ink & (field > np.quantile(field, share))


def hard_copy(ink: Ink, rng: Generator, turn: bool) -> Ink:
    """A copy near the limit of what should still be named: much bent, broken, or worn."""
    ink, kind = resized(ink, int(np.clip(max(ink.shape), *_WORN_SIDES))), rng.integers(3)
    if turn:
        ink = pose(ink, rng.uniform(0, 360))
    if kind == 0:
        copy = distort(ink, rng, rng.uniform(*_HARD_BENDS))
    elif kind == 1:
        copy = broken(ink, rng, rng.uniform(*_HARD_BREAKS))
    else:
        copy = worn_copy(ink, rng, turn=False)
    return copy if copy.any() else ink


def worn_copy(ink: Ink, rng: Generator, turn: bool = True) -> Ink:
    """Another example of the same symbol: bent, perhaps turned, and with one of the noises."""
    ink = checked_ink(ink)
    ink = resized(ink, int(np.clip(max(ink.shape), *_WORN_SIDES)))
    bend, noise = rng.uniform(0, DISTORTIONS[-1]), NOISES[rng.integers(len(NOISES))]
    worn = Damage("worn", bend, turn, noise=noise)(ink, rng)
    return worn if worn.sum() > _SURVIVING * ink.sum() else ink

"""Elastic alignment: undo the smooth bend by which a hand's copy differs from its original.

The displacement along each axis is a sum of a few products of cosines. Gauss–Newton steps fit it
on blurred half-size patches, with a stiffness that grows with frequency. The steps use the
example's gradients, so one matrix serves every candidate and every step.
"""

import functools

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Flags, Floats
from ridgefind.engine.kernels import inlined, kernel

_WAVES = 5  # More cosines follow a shakier hand, but can bend one symbol into another.
_STIFFNESS = 0.06  # Less stiffness has the same effect.
_BLUR = 0.9  # More blur, in half-size pixels, reaches a farther line but fits it less exactly.
_STEPS = 5


def unbent(example: Bytes, patches: Bytes, angles: Floats, mirrored: Flags) -> Floats:
    """`patches` resampled to lie on the example, given the poses that take it to each of them."""
    target = _softened(example)
    target /= np.linalg.norm(target) + 1e-6
    softened = np.array([_softened(patch) for patch in patches])
    gain, spring = _step_matrices(target)
    poses = np.array([np.cos(angles), np.sin(angles), np.where(mirrored, -1, 1)], np.float32).T
    waves = _cosines(len(target)), _cosines(len(example))
    return _unbent(target, softened, patches.astype(np.float32), poses.copy(), gain, spring, *waves)


def _softened(patch: Bytes) -> Floats:
    half = cv2.resize(patch, (len(patch) // 2,) * 2, interpolation=cv2.INTER_AREA)
    blurred = cv2.GaussianBlur(
        half.astype(np.float32), (5, 5), _BLUR, borderType=cv2.BORDER_CONSTANT
    )
    return np.asarray(blurred, np.float32)


@functools.cache
def _cosines(side: int) -> Floats:
    places = (np.arange(side) + 0.5) / side
    return np.cos(np.pi * np.outer(np.arange(_WAVES), places)).astype(np.float32)


@functools.cache
def _fields(side: int) -> tuple[Floats, Floats]:
    """Each product of cosines as a flat image, and the stiffness of each amplitude."""
    squares = np.arange(_WAVES) ** 2
    stiffness = _STIFFNESS * (1 + squares[:, None] + squares).ravel() ** 1.5
    products = np.kron(_cosines(side), _cosines(side)).astype(np.float32)
    return products, np.tile(stiffness, 2).astype(np.float32)


def _step_matrices(target: Floats) -> tuple[Floats, Floats]:
    """A step takes gain·residual + spring·amplitudes off the amplitudes."""
    products, stiffness = _fields(len(target))
    per_radius = len(target) / 4  # a central difference spans two pixels, and a radius half a side
    across, down = (cv2.Sobel(target, -1, dx, 1 - dx, ksize=1, scale=per_radius) for dx in (1, 0))
    slopes = np.concatenate([products * across.ravel(), products * down.ravel()])
    inverse = np.linalg.inv(slopes @ slopes.T + np.diag(stiffness))
    return inverse @ slopes, inverse * stiffness


@inlined
def _bilinear(image: Floats, x: np.float32, y: np.float32) -> np.float32:
    if not (0 <= x < len(image) - 1 and 0 <= y < len(image) - 1):
        return np.float32(0)
    column, row, one = np.uint32(x), np.uint32(y), np.uint32(1)
    x, y = x - np.float32(column), y - np.float32(row)
    upper = image[row, column] + x * (image[row, column + one] - image[row, column])
    lower = image[row + one, column] + x * (
        image[row + one, column + one] - image[row + one, column]
    )
    return upper + y * (lower - upper)


@kernel
def _resample(image: Floats, pose: Floats, amplitudes: Floats, waves: Floats, out: Floats) -> None:
    """out(p) = image(pose(p + displacement(p))), where a pose is (cosine, sine, mirror's sign)."""
    side = len(image)
    radius, middle = np.float32(side / 2), np.float32((side - 1) / 2)
    across = np.zeros((2 * _WAVES, side), np.float32)
    for row in range(2 * _WAVES):
        for wave in range(_WAVES):
            for x in range(side):
                across[row, x] += radius * amplitudes[row * _WAVES + wave] * waves[wave, x]
    for y in range(side):
        for x in range(side):
            u, v = np.float32(x) - middle, np.float32(y) - middle
            for wave in range(_WAVES):
                u += across[wave, x] * waves[wave, y]
                v += across[_WAVES + wave, x] * waves[wave, y]
            u *= pose[2]
            turned_x, turned_y = pose[0] * u + pose[1] * v, pose[0] * v - pose[1] * u
            out[y, x] = _bilinear(image, middle + turned_x, middle + turned_y)


@inlined
def _dot(first: Floats, second: Floats) -> np.float32:
    total = np.float32(0)
    for n in range(len(first)):
        total += first[n] * second[n]
    return total


@kernel
def _unbent(
    target: Floats,
    softened: Floats,
    patches: Floats,
    poses: Floats,
    gain: Floats,
    spring: Floats,
    half_waves: Floats,
    waves: Floats,
) -> Floats:
    aligned, moved = np.empty_like(patches), np.empty_like(target)
    residual, wanted = moved.reshape(-1), target.reshape(-1)
    step = np.empty(len(gain), np.float32)
    for n in range(len(patches)):
        amplitudes = np.zeros(len(gain), np.float32)
        for _ in range(_STEPS):
            _resample(softened[n], poses[n], amplitudes, half_waves, moved)
            scale = np.float32((_dot(residual, residual) + 1e-6) ** -0.5)
            for pixel in range(len(residual)):
                residual[pixel] = residual[pixel] * scale - wanted[pixel]
            for row in range(len(step)):
                step[row] = _dot(gain[row], residual) + _dot(spring[row], amplitudes)
            for row in range(len(step)):
                amplitudes[row] -= step[row]
        _resample(patches[n], poses[n], amplitudes, waves, aligned[n])
    return aligned

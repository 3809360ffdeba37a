"""A sheet's edges as the index keeps them: eight bytes each, filed in a grid, and read in place."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Flags, Floats
from ridgefind.engine.kernels import borrowing, inlined, single
from ridgefind.engine.regions.edges import Contours

CELL = 64  # pixels. An edge is filed by its middle, and is cut to at most PIECE pixels.
PIECE = 32

# The bytes of an edge: its two ends in half pixels from 32 pixels before its cell's corner, its
# two reaches and the size of its connected part as `LENGTHS`, and its pen's family and LETTER.
BACK, FORTH, PART, PEN = 4, 5, 6, 7
LETTER = 16
LENGTHS = (2 ** (np.arange(256) / 16)).astype(np.float32)

FINEST = 8  # pixels to a cell of the finest map of directions
TILE = 8  # cells to the side of a tile
_SPREAD = 1.0  # how many of the eight directions, on each side of its own, an edge stands for


class Grid(NamedTuple):
    """The edges in order of cell, and where each cell's start. Lettering has a second grid."""

    edges: Bytes
    starts: NDArray[np.uint32]
    columns: int
    rows: int


class Directions(NamedTuple):
    """Ever coarser maps of a sheet, each with cells of twice the side of the one before.

    A byte has a bit for each of eight directions in which an edge runs within one cell's width of
    the cell's top left corner. Lettering is left out. Maps are cut into tiles, and like tiles are
    stored once.
    """

    tiles: Bytes  # (tiles, TILE, TILE)
    places: NDArray[np.uint32]  # the tile at each place of each map
    levels: NDArray[np.uint32]  # for each map: its start in `places`, and its tiles across and down


class Linework(NamedTuple):
    """All that matching reads of a sheet. See `views.unevenness` for the last field."""

    grid: Grid
    directions: Directions
    unevenness: float


def pack_linework(
    contours: Contours,
    shape: tuple[int, ...],
    part_sizes: Floats,
    lettered: Flags,
    searchable: Flags,
    unevenness: float,
) -> bytes:
    """File the contours of an image, given the facts of each edge.

    The bytes are 32-bit words: the grid's columns and rows, the unevenness in thousandths, the
    lengths of five arrays, and then those arrays.
    """
    lengths, (first, last) = contours.lengths, contours.lines.reshape(-1, 2, 2).swapaxes(0, 1)
    counts = (lengths // PIECE).astype(np.int64) + 1
    edge = np.repeat(np.arange(len(counts)), counts)
    share = (np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge] + 0.5) / counts[edge]
    span = (last - first)[edge]
    middles, half = first[edge] + share[:, None] * span, span / (2 * counts[edge, None])
    cells = (middles // CELL).astype(np.int64)
    middles -= cells * CELL - PIECE
    reaches = contours.reaches[edge] + np.outer((share - 0.5) * lengths[edge], (1, -1))
    sizes = 16 * np.log2(np.column_stack([reaches, part_sizes[edge]]).clip(1))
    tags = (contours.pens + LETTER * lettered)[edge]
    edges = np.column_stack([2 * (middles - half), 2 * (middles + half), sizes, tags])
    rows, columns = (side // CELL + 1 for side in shape)
    keys = cells @ (1, columns) + rows * columns * ~searchable[edge]
    order = np.argsort(keys, kind="stable")
    starts = np.searchsorted(keys[order], np.arange(2 * rows * columns + 1)).astype(np.uint32)
    grid = Grid(edges.round().clip(0, 255).astype(np.uint8)[order], starts, columns, rows)
    arrays = [each.reshape(-1).view(np.uint32) for each in (*grid[:2], *_directions(grid))]
    head = np.array([columns, rows, round(1000 * unevenness), *map(len, arrays)], np.uint32)
    return np.concatenate([head, *arrays]).tobytes()


def unpack_linework(data: bytes | memoryview) -> Linework:
    """View what `pack_linework` wrote, without a copy if it is aligned."""
    words = np.require(np.frombuffer(data, np.uint32), requirements="A")
    words.flags.writeable = False
    columns, rows, thousandths, *lengths = words[:8].tolist()
    bounds = itertools.pairwise(itertools.accumulate(lengths, initial=8))
    edges, starts, tiles, places, levels = (words[start:stop] for start, stop in bounds)
    return Linework(
        Grid(edges.view(np.uint8).reshape(-1, 8), starts, columns, rows),
        Directions(tiles.view(np.uint8).reshape(-1, TILE, TILE), places, levels.reshape(-1, 3)),
        thousandths / 1000,
    )


def _directions(grid: Grid) -> Directions:
    cells = np.zeros([(side + 1) * CELL // FINEST for side in (grid.rows, grid.columns)], np.uint8)
    _mark_directions(grid, cells)
    tiles, levels = list[Bytes](), []
    for _ in range((max(cells.shape) // TILE).bit_length() + 1):
        cells = np.pad(cells, [(0, TILE - side % TILE) for side in cells.shape])
        cells[1:] |= cells[:-1].copy()
        cells[:, 1:] |= cells[:, :-1].copy()
        down, across = (side // TILE for side in cells.shape)
        levels.append((sum(map(len, tiles)), across, down))
        tiles.append(cells.reshape(down, TILE, across, TILE).swapaxes(1, 2).reshape(-1, TILE**2))
        cells = cells[1::2, 1::2]
    unique, places = np.unique(np.vstack(tiles).view(f"V{TILE**2}")[:, 0], return_inverse=True)
    return Directions(unique.view(np.uint8), places.astype(np.uint32), np.array(levels, np.uint32))


@inlined
def ends_of(edges: Bytes, edge: int, column: int, row: int) -> tuple[float, float, float, float]:
    """An edge's first point and its span, in pixels of the sheet."""
    half = single(0.5)
    x, y = half * single(edges[edge, 0]), half * single(edges[edge, 1])
    dx, dy = half * single(edges[edge, 2]) - x, half * single(edges[edge, 3]) - y
    return x + single(column * CELL - PIECE), y + single(row * CELL - PIECE), dx, dy


def _direction_bits() -> Bytes:
    """The bits for each span of an edge, in half pixels from −2 × PIECE − 2."""
    spans = np.arange(-2 * PIECE - 2, 2 * PIECE + 3)
    eighths = np.arctan2(spans[:, None], spans) * 8 / np.pi
    near = np.abs((eighths[..., None] - np.arange(8) + 4) % 8 - 4) <= _SPREAD + 0.2
    return np.packbits(near, axis=2, bitorder="little")[..., 0]


_BITS = _direction_bits()


@borrowing
def _mark_directions(grid: Grid, cells: Bytes) -> None:
    """Set the bits of each edge in the cells that it passes through."""
    for cell in range(grid.rows * grid.columns):
        row, column = divmod(cell, grid.columns)
        for edge in range(grid.starts[cell], grid.starts[cell + 1]):
            x, y, dx, dy = ends_of(grid.edges, edge, column, row)
            bits = _BITS[int(2 * dy) + 2 * PIECE + 2, int(2 * dx) + 2 * PIECE + 2]
            steps = int(max(abs(dx), abs(dy)) / (0.75 * FINEST)) + 1
            for step in range(steps):
                share = (step + 0.5) / steps
                cells[int((y + share * dy) / FINEST), int((x + share * dx) / FINEST)] |= bits

"""The columns in which a pose's differences from the template are kept.

An amount of ink is the length of stroke that it makes, in sizes of the symbol, after weighting by
the template's maps.
"""

# From the template's edges, in `fit`.
MISSING = 0  # the share of the body's outline that the sheet lacks
MISSING_WORST = 1  # the most ink that it lacks in any one small square
MISSING_LEADS = 2
MISSING_INNER = 3  # of the details inside the body
MISSING_OUTER = 4  # and of those outside it
HOLLOW = 5  # paper where the template is solid
ROUGH = 6  # the mean squared offset of the edges that are there, in units of the slack allowed
STRETCH = 7  # |log| of the ratio of the two scales
THINNER = 8  # log of how many times finer the sheet's pen is than the template's, scaled
PIXELS = 9  # the size on the sheet
STROKES = 10  # the body's own ink: how elaborate the symbol is
EDGE_COLUMNS = 11

# From the sheet's ink that the template does not explain, in `surplus`.
INSIDE = 11  # in the body's hull, and joined to the body or to the world outside
ATTACHED = 12  # outside the hull, joined to the body and ending nearby
FOREIGN = 13  # the same, but running on: a wire, a wall, a neighbour
LOOSE_INSIDE = 14  # joined to nothing, and not a word
AROUND = 15  # the same, outside the hull, and large enough to enclose it
SLANTED = 16  # the same, but small and slanting, like an arrow and unlike a letter
DASHES = 17  # short dashes near the body, counted
TEXT = 18  # words inside the hull
WORD = 19  # how far the match itself is letters among other letters
WIRES = 20  # straight lines right through the body, counted
OVERSHOOT = 21  # the part of ATTACHED and FOREIGN that is at the free end of a stroke
PEN_STEP = 22  # which of the template's patches has the sheet's pen
COLUMNS = 23

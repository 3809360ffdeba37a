"""The shape descriptors of Ramos Terrades (2006) and of Ferri, Frosini, Lovato and Zambelli (1998).

Functions of a symbol take its ink, as `Example.load(path).ink` gives it. Functions of patches take
a stack of what `normalise` returns. `DESCRIPTORS` offers them all by name, behind one interface.
"""

from ridgefind.engine.descriptors.ridgelets import Ridgelets, correlation, local_norms
from ridgefind.engine.descriptors.size_functions import (
    angular_points,
    multiplicities,
    size_distance,
    size_function,
)
from ridgefind.engine.papers.normalise import enclosing_disc, normalise
from ridgefind.engine.papers.point_selection import (
    invariant_size_functions,
    likelihood,
    outline_size_functions,
    profile_size_functions,
    testing_matrix,
    training_matrix,
)
from ridgefind.engine.papers.radon import art, r_signature, radon
from ridgefind.engine.papers.registry import DESCRIPTORS, Descriptor
from ridgefind.engine.papers.shape_model import (
    THESIS_RIDGELETS,
    decomposition_level,
    horizontal,
    level_similarity,
    lnr,
    over_angles,
    ridgelet_matrices,
    similarity,
    smoothed_model,
)
from ridgefind.engine.wholes.speckle import despeckle

__all__ = [
    "DESCRIPTORS",
    "THESIS_RIDGELETS",
    "Descriptor",
    "Ridgelets",
    "angular_points",
    "art",
    "correlation",
    "decomposition_level",
    "despeckle",
    "enclosing_disc",
    "horizontal",
    "invariant_size_functions",
    "level_similarity",
    "likelihood",
    "lnr",
    "local_norms",
    "multiplicities",
    "normalise",
    "outline_size_functions",
    "over_angles",
    "profile_size_functions",
    "r_signature",
    "radon",
    "ridgelet_matrices",
    "similarity",
    "size_distance",
    "size_function",
    "smoothed_model",
    "testing_matrix",
    "training_matrix",
]

"""Classifier fusion, after chapters 4 and 5 of Ramos Terrades (2006).

`Fusion` works on any matrix of scores or distances. `Recogniser` runs the whole of the thesis's
pipeline on symbols, with the descriptors, classifier and rule that a `Method` names.
"""

from ridgefind.engine.fusion.weights import dn_weights, in_weights
from ridgefind.engine.papers.estimator import Fusion
from ridgefind.engine.papers.recogniser import Method, Recogniser
from ridgefind.engine.papers.rules import RULES, cr_vote, max_rule, product_rule
from ridgefind.engine.papers.two_class import CLASSIFIERS
from ridgefind.engine.papers.weights import (
    NEAR_DIRAC,
    expected_error,
    pdn_weights,
    pin_weights,
)

__all__ = [
    "CLASSIFIERS",
    "NEAR_DIRAC",
    "RULES",
    "Fusion",
    "Method",
    "Recogniser",
    "cr_vote",
    "dn_weights",
    "expected_error",
    "in_weights",
    "max_rule",
    "pdn_weights",
    "pin_weights",
    "product_rule",
]

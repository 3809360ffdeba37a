"""Patterns that select labels and tags, and that fold tags together for totals."""

import fnmatch
import re

from ridgefind.engine.errors import OptionError
from ridgefind.engine.store.labels import DASHES, plain

LONGEST_GLOB = 200  # characters
# Folding may backtrack at each star, so these two bound its time.
_MOST_STARS = 4
_LONGEST_FOLDED = 60

_WILDCARD = re.compile(r"\[!?+\]?+[^\]]*\]|[*?]")


class TextGlob:
    """A glob that matches a whole text or a run of its words, without regard to case.

    `fv-10?` matches "FV-103" and "SEE FV-103", but not "FV-1030". `pieces` are the runs of
    characters that every match contains, with a space at either end where a word must end there.
    """

    def __init__(self, glob: str) -> None:
        padded = f" {plain(glob)} "
        if not 2 < len(padded) <= LONGEST_GLOB + 2:
            raise OptionError(
                f"a text pattern has 1 to {LONGEST_GLOB} characters, such as 'FV-103' or 'FT-*'"
            )
        self._match = re.compile(fnmatch.translate(f"*{padded}*")).match
        self.has_space = " " in padded[1:-1]
        literals = _WILDCARD.split(padded)
        self.pieces = [each for run in literals for each in re.findall(r"(?=( [^ ]+ ?))", run)]
        self.pieces += [start[0] for run in literals if (start := re.match(r"[^ ]+ ?", run))]

    def matches(self, text: str | None) -> bool:
        """Whether a label or a tag matches. A missing tag never does."""
        return bool(text and self._match(f" {plain(text)} "))


class Fold:
    """A glob with parentheses round the part of a tag to keep: `(*)-*` folds FT-101 into FT.

    `*` takes as little as it can, `#` stands for a whole run of digits, and several parentheses
    are joined by spaces. A tag that does not match stays as it is.
    """

    def __init__(self, pattern: str) -> None:
        if not re.fullmatch(r"[^()]*(\([^()]+\)[^()]*)+", pattern) or len(pattern) > LONGEST_GLOB:
            raise OptionError(
                f"{pattern!r} is not a pattern to fold tags by; put parentheses round the part to "
                "keep, as in '(*)-*' for FT-101, or '(*)#' for R12"
            )
        if pattern.count("*") > _MOST_STARS:
            raise OptionError(f"a pattern to fold tags by has at most {_MOST_STARS} stars")
        tokens = re.split(f"({_WILDCARD.pattern}|[()#])", DASHES.sub("-", pattern))
        self._match = re.compile("".join(map(_expression, tokens)), re.I | re.S).fullmatch

    def __call__(self, tag: str) -> str:
        """The part of a tag that it is totalled under."""
        match = self._match(DASHES.sub("-", tag)) if len(tag) <= _LONGEST_FOLDED else None
        return (" ".join(" ".join(match.groups()).split()) if match else "") or tag


def _expression(token: str) -> str:
    """The regular expression for one token of a folding pattern."""
    special = {"*": ".*?", "#": r"\d++", "(": "(", ")": ")"}
    return special.get(token) or fnmatch.translate(token)[:-2]  # less its anchor at the end

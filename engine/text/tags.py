"""Give each hit on a sheet the label that a person would read as its tag.

Each label near a hit is an offer, whose gain grows with its nearness, with how much it reads like a
tag, and with how many other hits have a label of its family in the same place. An auction then
gives each label to at most one hit.
"""

import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Floats, Ints
from ridgefind.engine.kernels import borrowing, inlined, kernel
from ridgefind.engine.store.labels import Labels
from ridgefind.engine.text.auction import auction
from ridgefind.engine.text.stacks import stacked
from ridgefind.engine.text.wording import CODE, NUMBER, SIGN, wording

_MOST_LINES = 3  # a symbol with more labels in it is a block with pins or a table, not a bubble
_CENTRED = 0.25  # of its size; lettering further from the middle of a symbol is a pin's number
_MOST_OFFERS = 10  # a hit considers only its best labels
_ROUNDS = 3  # of auctions; the winners of each vote in the next
_VOTERS = 12  # hits whose labels show where the others have theirs; more only take longer

# Gains are in text heights: a label one height further from the symbol gains 1 less.
_REACH = 6.5
_OFF_CENTRE = 0.7  # the cost of each height that the label lies off the symbol's centre lines
_KINDS = (2.8, 2.0, -1.0, 0.5)  # for each kind of wording
_CHARACTER = 0.12  # the cost of each character, since a part number is longer than a tag
_INSIDE = 6.0
_INSIDE_NUMBER = 1.0  # a value in a resistor's body gives way to the R12 beside it
_SAME_FAMILY, _SAME_PLACE = 3.0, 1.5  # if all the other hits agree

_stacked = inlined(stacked)


def tag_hits(labels: Labels, boxes: Doubles, accepted: Flags) -> list[str | None]:
    """The tag of each of one query's candidates on one sheet, or None if it has none.

    `boxes` is (n, 4), in the sheet's own unit. The accepted candidates choose first, and only they
    show where tags lie, so the others do not change their tags.
    """
    if not labels.texts:
        return [None] * len(boxes)
    text = np.frombuffer("\n".join(labels.texts).encode(errors="replace"), np.uint8)
    lines = _tag_lines(
        text,
        np.array(labels.boxes, np.float32),
        np.array(boxes, np.float64, order="C"),
        np.array(accepted, bool),
    )
    texts = labels.texts
    return [
        " ".join([texts[n] for n in row if n >= 0]) if row[0] >= 0 else None
        for row in lines.tolist()
    ]


@kernel
def _tag_lines(text: Bytes, labels: Floats, boxes: Doubles, accepted: Flags) -> Ints:
    """For each hit, the labels that are the lines of its tag, padded with −1."""
    facts = np.empty((len(labels), 3), np.int64)  # kind, family and length
    start = 0
    for label in range(len(labels)):
        stop = start
        while stop < len(text) and text[stop] != 10:
            stop += 1
        facts[label, 0], facts[label, 1] = wording(text, start, stop)
        facts[label, 2], start = stop - start, stop + 1

    starts = np.zeros(len(boxes) + 1, np.int64)
    items = np.empty(len(boxes) * _MOST_OFFERS, np.int64)
    gains = np.empty(len(items))
    lines = np.full((len(boxes), _MOST_LINES), -1, np.int64)
    for hit in range(len(boxes)):
        _lines_inside(labels, facts, boxes[hit], lines[hit])
        starts[hit + 1] = starts[hit] + _offers(
            labels, facts, boxes[hit], lines[hit], items[starts[hit] :], gains[starts[hit] :]
        )

    prices, voted = np.empty(len(labels)), np.empty(len(gains))
    won, by = np.full(len(boxes), -1, np.int64), np.empty(len(labels), np.int64)
    jury = np.empty((_VOTERS, 2), np.int64)
    bidders = accepted.copy()
    for stage in range(_ROUNDS + 1):
        if stage < _ROUNDS:
            prices[:], by[:] = 0.0, -1
            for hit in range(len(boxes)):  # the later lines in a symbol go with the first
                for label in lines[hit, 1:]:
                    if accepted[hit] and label >= 0:
                        prices[label] = np.inf
            voters = _choose_voters(won, items, jury)
            _add_votes(labels, facts, boxes, jury[:voters], starts, items, gains, voted)
        auction(starts, items, voted, bidders, prices, won, by)
        for hit in range(len(boxes) if stage >= _ROUNDS - 1 else 0):
            if bidders[hit]:
                _complete(labels, facts, items[won[hit]] if won[hit] >= 0 else -1, lines[hit], by)
                for label in lines[hit]:
                    if label >= 0:
                        prices[label], by[label] = np.inf, hit
            bidders[hit] = not bidders[hit]  # the candidates that are not accepted bid last
    return lines


@borrowing
def _lines_inside(labels: Floats, facts: Ints, box: Doubles, lines: Ints) -> None:
    """Fill in the labels inside a symbol in reading order, if they are the lines of one tag."""
    count = 0
    for label in range(len(labels)):
        if facts[label, 0] != SIGN and _inside(labels, label, box):
            if count == _MOST_LINES:
                lines[:] = -1
                return
            lines[count] = label
            count += 1
    for along in range(2):
        across = 1 - along
        for _ in range(count):
            for n in range(count - 1):
                if labels[lines[n], across] > labels[lines[n + 1], across]:
                    lines[n], lines[n + 1] = lines[n + 1], lines[n]
        one_tag = True
        for n in range(count):
            one_tag &= _off_centre(labels, lines[n], lines[n], box, along) < _CENTRED
            one_tag &= n == 0 or _stacked(labels, lines[n - 1], lines[n], along)
        if count == 0 or (
            one_tag and _off_centre(labels, lines[0], lines[count - 1], box, across) < _CENTRED
        ):
            return
    lines[:] = -1


@inlined
def _off_centre(labels: Floats, first: int, last: int, box: Doubles, axis: int) -> float:
    """How far the middle of some lines is from the middle of a box, as a share of the box."""
    shift = labels[first, axis] + labels[last, axis + 2] - box[axis] - box[axis + 2]
    return abs(shift) / 2 / (box[axis + 2] - box[axis])


@inlined
def _inside(labels: Floats, label: int, box: Doubles) -> bool:
    """Whether most of a label lies in a box. A long tag may stick out of its bubble."""
    across = min(labels[label, 2], box[2]) - max(labels[label, 0], box[0])
    down = min(labels[label, 3], box[3]) - max(labels[label, 1], box[1])
    width, height = labels[label, 2] - labels[label, 0], labels[label, 3] - labels[label, 1]
    return across > 0.6 * width and down > 0.6 * height


@inlined
def _height(labels: Floats, label: int) -> float:
    return min(labels[label, 2] - labels[label, 0], labels[label, 3] - labels[label, 1])


@borrowing
def _offers(
    labels: Floats, facts: Ints, box: Doubles, inside: Ints, items: Ints, gains: Doubles
) -> int:
    """Fill in a hit's best labels and their gains, and return how many there are."""
    count, size = 0, max(box[2] - box[0], box[3] - box[1])
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    for label in range(len(labels)):
        left, top, right, bottom = (
            labels[label, 0],
            labels[label, 1],
            labels[label, 2],
            labels[label, 3],
        )
        unit = min(max(_height(labels, label), size / 5), size)
        dx, dy = max(left - box[2], box[0] - right, 0.0), max(top - box[3], box[1] - bottom, 0.0)
        if max(dx, dy) >= _REACH * unit or facts[label, 0] == SIGN:
            continue
        kind = facts[label, 0]
        aside = min(max(left - x, x - right, 0.0), max(top - y, y - bottom, 0.0))
        gain = _REACH - (np.sqrt(dx * dx + dy * dy) + _OFF_CENTRE * aside) / unit
        gain += _KINDS[kind] - _CHARACTER * facts[label, 2]
        if label == inside[0]:
            gain += _INSIDE_NUMBER if kind == NUMBER and inside[1] < 0 else _INSIDE
        elif label == inside[1] or label == inside[2]:
            continue
        place = min(count, _MOST_OFFERS - 1)
        if gain > (gains[place] if count == _MOST_OFFERS else 0):
            while place and gains[place - 1] < gain:
                items[place], gains[place] = items[place - 1], gains[place - 1]
                place -= 1
            items[place], gains[place] = label, gain
            count = min(count + 1, _MOST_OFFERS)
    return count


@borrowing
def _choose_voters(won: Ints, items: Ints, jury: Ints) -> int:
    """Fill in an even sample of the hits that have won a label, each with its label."""
    total = seen = count = 0
    for offer in won:
        total += offer >= 0
    for hit in range(len(won)):
        if won[hit] >= 0:
            if seen * _VOTERS >= count * total:
                jury[count, 0], jury[count, 1] = hit, items[won[hit]]
                count += 1
            seen += 1
    return count


@borrowing
def _add_votes(
    labels: Floats,
    facts: Ints,
    boxes: Doubles,
    jury: Ints,
    starts: Ints,
    items: Ints,
    gains: Doubles,
    voted: Doubles,
) -> None:
    """Raise each offer by the shares of voters whose label is of its family, and in its place."""
    for hit in range(len(boxes)):
        for k in range(starts[hit], starts[hit + 1]):
            voters = peers = family = place = 0
            for n in range(len(jury)):
                voter, label = jury[n, 0], jury[n, 1]
                if voter != hit:
                    peer = _lies_along(boxes, voter) == _lies_along(boxes, hit)
                    voters, peers = voters + 1, peers + peer
                    family += facts[label, 1] == facts[items[k], 1]
                    place += peer and _same_place(labels, items[k], label, boxes, hit, voter)
            votes = _SAME_FAMILY * family / (voters + 1) + _SAME_PLACE * place / (peers + 1)
            voted[k] = gains[k] + votes


@inlined
def _lies_along(boxes: Doubles, hit: int) -> int:
    """1 for a wide box, −1 for a tall one, and 0 for a square."""
    width, height = boxes[hit, 2] - boxes[hit, 0], boxes[hit, 3] - boxes[hit, 1]
    return int(width > 1.2 * height) - int(height > 1.2 * width)


@inlined
def _same_place(labels: Floats, one: int, other: int, boxes: Doubles, hit: int, voter: int) -> bool:
    """Whether two labels lie alike about their hits, by their starts, middles or ends."""
    same = True
    for axis in range(2):
        shift = (
            boxes[hit, axis] + boxes[hit, axis + 2] - boxes[voter, axis] - boxes[voter, axis + 2]
        ) / 2
        start = labels[one, axis] - labels[other, axis] - shift
        end = labels[one, axis + 2] - labels[other, axis + 2] - shift
        same &= min(abs(start), abs(end), abs(start + end) / 2) < _height(labels, one) / 2
    return same


@borrowing
def _complete(labels: Floats, facts: Ints, chosen: int, lines: Ints, by: Ints) -> None:
    """Turn the lines inside a hit into the lines of its tag, given the label that it won.

    Outside a symbol, only a code over a number is one tag: R12 over 10k is not.
    """
    if chosen == lines[0]:
        for n in range(1, _MOST_LINES):
            if lines[n] >= 0 and by[lines[n]] >= 0:  # an overlapping hit has it
                lines[n] = -1
        return
    lines[:] = -1
    lines[0] = chosen
    for other in range(len(labels) if chosen >= 0 else 0):
        first, second = (chosen, other) if facts[chosen, 0] == CODE else (other, chosen)
        if by[other] < 0 and facts[first, 0] == CODE and facts[second, 0] == NUMBER:
            along = int(
                labels[second, 3] - labels[second, 1] > labels[second, 2] - labels[second, 0]
            )
            if _stacked(labels, first, second, along):
                lines[0], lines[1] = first, second
                return

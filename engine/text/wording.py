"""What kind of thing a label says, judged by its characters alone."""

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.kernels import borrowing

DESIGNATOR = 0  # a few capitals and then a number: R12, -KM1, FV-103, 20-PT-4A
CODE = 1  # a few capitals alone: M, FC, GND
NUMBER = 2  # anything else that starts with a digit: 101, 3380A, 4k7, 100nF
PROSE = 3
SIGN = 4  # no letter or digit at all, as in the + and − of an amplifier

_MOST_CAPITALS = 4
_LONGEST_DESIGNATOR = 20


@borrowing
def wording(text: Bytes, start: int, stop: int) -> tuple[int, int]:
    """The kind of the UTF-8 text in a range, and a number that is equal for texts of one family.

    A family has the same kind and the same letters before its number, as R1 and R27 do.
    """
    leading = capitals = digits = others = family = 0
    plain = True  # whether it has only what a designator may have
    for at in range(start, stop):
        byte = text[at]
        if 48 <= byte <= 57:
            leading += capitals + others == 0
            digits += capitals + others > 0
        elif 65 <= byte <= 90 or 97 <= byte <= 122 or byte >= 128:
            if not digits:
                family = 0 if leading else (family * 31 + byte) % 1_000_003
                capitals += byte <= 90
                others += byte > 90
        elif byte == 32 and digits:  # what follows a number is a remark, as in V15 DN50
            stop = at
            break
        elif byte == 95:  # an underscore
            plain = False
        elif leading and not capitals and byte == 45:  # the hyphen after a plant's area number
            leading = 0
    if not capitals + others + digits + leading:
        return SIGN, 0
    if leading and text[start] != 43 and text[start] != 45:  # +5V and -12V name supplies
        return NUMBER, NUMBER
    kind = PROSE
    if plain and not others and capitals <= _MOST_CAPITALS and stop - start <= _LONGEST_DESIGNATOR:
        kind = DESIGNATOR if digits + leading else CODE
    return kind, family * 8 + kind

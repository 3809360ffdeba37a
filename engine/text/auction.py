"""The assignment problem, solved by Bertsekas's auction for sparse costs."""

from ridgefind.engine.arrays import Doubles, Flags, Ints
from ridgefind.engine.kernels import borrowing

_LEAST_RAISE = 0.02  # the total cost is within this much a bidder of the least; less takes longer


@borrowing
def auction(
    starts: Ints, items: Ints, gains: Doubles, bidders: Flags, prices: Doubles, won: Ints, by: Ints
) -> None:
    """Give each bidder at most one item, and each item one bidder, for the greatest total gain.

    Bidder n gains `gains[k]` from `items[k]`, for k from `starts[n]` up to `starts[n + 1]`, and 0
    from nothing. It fills in `won`, the k of each bidder, and `by`, the bidder of each item, which
    both start at −1. An item whose price starts infinite is not for sale.
    """
    for first in range(len(bidders)):
        bidder = first if bidders[first] else -1
        while bidder >= 0:
            choice, best, second = -1, 0.0, 0.0
            for k in range(starts[bidder], starts[bidder + 1]):
                profit = gains[k] - prices[items[k]]
                if profit > best:
                    choice, best, second = k, profit, best
                elif profit > second:
                    second = profit
            won[bidder] = choice
            if choice < 0:
                break
            item = items[choice]
            prices[item] += best - second + _LEAST_RAISE
            by[item], bidder = bidder, by[item]

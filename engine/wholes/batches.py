"""Reading and answering many examples: in batches, on every core, and past any bad ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from ridgefind.engine.arrays import Ink
from ridgefind.engine.cores import core_count
from ridgefind.engine.errors import ExampleError
from ridgefind.engine.example import Example, Source
from ridgefind.engine.prefetch import prefetch
from ridgefind.engine.wholes.frame import cleaned

Answer = TypeVar("Answer")

_BATCH = 32  # Larger batches make better matrix products, but delay the first answer.
_MOST_THREADS = 4  # More threads would only wait for the interpreter's lock.


def read_ink(example: Example | Source) -> Ink:
    """An example's ink at its own resolution, at which speckle can still be told from lines."""
    return Example.load(example, enlarge=False).ink


def answer_in_batches(
    examples: Iterable[Example | Source], answer: Callable[[list[Ink]], Sequence[Answer]]
) -> Iterator[Answer | ExampleError]:
    """For each example in order, the answer to its cleaned ink, or the error in reading it."""

    def attempt(example: Example | Source) -> Ink | ExampleError:
        try:
            return cleaned(read_ink(example))
        except ExampleError as error:
            return error

    def work(batch: list[Example | Source]) -> list[Answer | ExampleError]:
        attempts = [attempt(example) for example in batch]
        good = [each for each in attempts if not isinstance(each, ExampleError)]
        answers = iter(answer(good) if good else ())
        return [each if isinstance(each, ExampleError) else next(answers) for each in attempts]

    remaining = iter(examples)
    batches = iter(lambda: list(islice(remaining, _BATCH)), [])
    for future in prefetch(work, batches, min(core_count(), _MOST_THREADS)):
        yield from future.result()

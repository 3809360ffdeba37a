"""Many examples at once: in batches, on every core, and with a bad one stopping no other."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from ridgefind.engine.cores import core_count
from ridgefind.engine.errors import ExampleError

Given = TypeVar("Given")
Read = TypeVar("Read")
Answer = TypeVar("Answer")

_BATCH = 32  # larger makes for better matrix products, and a later first answer
_MOST_THREADS = 4  # more would only wait for the interpreter's lock


def answer_in_batches(
    examples: Iterable[Given],
    read: Callable[[Given], Read],
    answer: Callable[[list[Read]], Sequence[Answer]],
) -> Iterator[Answer | ExampleError]:
    """For each example in order, its answer, or the error that `read` raised for it."""

    def attempt(example: Given) -> Read | ExampleError:
        try:
            return read(example)
        except ExampleError as error:
            return error

    def work(batch: list[Given]) -> list[Answer | ExampleError]:
        attempts = [attempt(example) for example in batch]
        good = [each for each in attempts if not isinstance(each, ExampleError)]
        answers = iter(answer(good) if good else ())
        return [each if isinstance(each, ExampleError) else next(answers) for each in attempts]

    remaining, threads = iter(examples), min(core_count(), _MOST_THREADS)
    pending: deque[Future[list[Answer | ExampleError]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        while batch := list(islice(remaining, _BATCH)):
            pending.append(pool.submit(work, batch))
            if len(pending) > threads:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()

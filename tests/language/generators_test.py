import contextlib
import itertools

from support import run_tests, unknown


def countdown(n, log):
    while n > 0:
        log.append(n)
        yield n
        n -= 1


def test_a_generator_runs_only_when_asked():
    log = []
    numbers = countdown(3, log)
    assert log == []
    assert next(numbers) == 3
    assert log == [3]
    assert list(numbers) == [2, 1]
    assert next(numbers, None) is None


def test_a_generator_of_unknown_length():
    log = []
    for n in countdown(unknown(5), log):
        if n == unknown(3):
            break
    assert log == [5, 4, 3]
    assert [1 for _ in (0 for _ in range(unknown(0)))] == []


def test_one_of_two_generators():
    numbers = countdown(2, []) if unknown(False) else (2 * n for n in range(3))
    assert list(numbers) == [0, 2, 4]


def test_any_and_all_stop_early():
    items = [unknown(2), None]
    assert any(item > 1 for item in items)
    assert not all(item < 1 for item in items)


def test_endless_iterators():
    assert unknown(9) in (n * n for n in itertools.count())
    assert list(itertools.islice(itertools.cycle("ab"), 3)) == ["a", "b", "a"]


def test_an_iterator_is_used_up():
    items = iter([1, 2, 3, 4, 5])
    assert list(zip(items, items, strict=False)) == [(1, 2), (3, 4)]
    assert list(items) == []


def test_a_generator_expression_sees_later_writes():
    sizes = [1]
    sizes.extend(2 * sizes[-1] for _ in range(3))
    assert sizes == [1, 2, 4, 8]


def test_filter_of_a_list_of_unknown_length():
    assert list(filter(lambda n: n % 2, range(unknown(6)))) == [1, 3, 5]


def test_send_and_yield_from():
    def total():
        seen = 0
        while seen < 5:
            seen += yield seen
        return seen

    def outer():
        result = yield from (n for n in (1, 2))
        yield result

    running = total()
    assert (next(running), running.send(2), running.send(1)) == (0, 2, 3)
    assert list(outer()) == [1, 2, None]


def test_a_context_manager_written_as_a_generator():
    log = []

    @contextlib.contextmanager
    def noting():
        log.append("in")
        try:
            yield 7
        except KeyError:
            log.append("caught")
        finally:
            log.append("out")

    with noting() as value:
        raise KeyError(value)
    assert log == ["in", "caught", "out"]


def test_a_for_sees_what_its_body_writes():
    sums = [1, 2, 3, 0]
    for i, value in enumerate(sums):
        if i < 3:
            sums[i + 1] += value
    assert sums == [1, 3, 6, 6]
    for value in reversed(sums):
        sums[0] += value
    assert sums[0] == 32


def test_unpacking_an_iterable_that_is_chosen_at_run_time():
    class Pair:
        def __init__(self, items):
            self.items = items

        def __iter__(self):
            return iter(self.items)

    first, second = [Pair(tuple(range(n + 2))) for n in range(unknown(2))][0]
    assert (first, second) == (0, 1)


def test_a_loop_with_keywords_sees_what_its_body_writes():
    sums = [1, 2, 3]
    for after, value in enumerate(sums, start=1):
        sums[after % 3] += value
    assert sums == [7, 3, 6]
    for after, value in zip((1, 2, 0), sums, strict=True):
        sums[after] += value
    assert sums == [23, 10, 16]


def test_another_function_may_be_called_sum():
    def sum(items):  # noqa: A001
        return max(items)

    assert sum(n for n in range(unknown(4))) == 3


def main():
    return run_tests(globals())

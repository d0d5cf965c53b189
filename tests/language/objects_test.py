"""Objects whose identity or contents depend on control flow that stays in the program."""

from collections import defaultdict

from support import raises, run_tests, unknown


def make_counter():
    count = 0

    def bump():
        nonlocal count
        count += 1
        return count

    return bump


class Key:
    def __init__(self, value):
        self.value = value

    def __hash__(self):
        return self.value % 2

    def __eq__(self, other):
        return self.value == other.value


class Base:
    def name(self):
        return "base"


class Left(Base):
    def name(self):
        return "left " + super().name()


class Right(Left):
    pass


def test_a_closure_that_is_chosen_keeps_its_cell():
    bump = make_counter() if unknown(True) else make_counter()
    bump()
    if unknown(True):
        bump()
    assert (bump(), bump()) == (3, 4)


def test_closures_in_a_list_of_unknown_length():
    counters = [make_counter() for _ in range(unknown(3))]
    counters[1]()
    assert [bump() for bump in counters] == [1, 2, 1]


def test_a_nested_recursion_shares_its_outer_variables():
    step, seen = unknown(2), []

    def walk(n):
        if n > 0:
            seen.append(n)
            walk(n - step)
        return seen

    walk(unknown(5)).append(0)
    assert seen == [5, 3, 1, 0]


def test_a_recursion_follows_its_name_to_a_new_function():
    def count(n):
        return 0 if n == 0 else 1 + count(n - 1)

    kept = [count] * unknown(1)
    assert kept[0](unknown(2)) == 2

    def count(n):  # noqa: F811
        return 100

    assert kept[0](unknown(2)) == 101


def test_a_list_that_is_chosen_is_the_same_list():
    a, b = [1], [2]
    chosen = a if unknown(True) else b
    assert id(chosen) == id(a)
    chosen.append(3)
    assert (a, b) == ([1, 3], [2])


def test_an_instance_that_is_chosen_is_the_same_key():
    a, b = Base(), Base()
    assert {a: 1, b: 2}[a if unknown(False) else b] == 2


def test_keys_with_equal_hashes_stay_apart():
    table = {Key(1): "one", Key(3): "three"}
    assert (len(table), table[Key(3)]) == (2, "three")


def test_a_subclass_of_dict_filled_at_run_time():
    groups = defaultdict(list)
    for n in range(unknown(5)):
        groups[n % 2].append(n)
    assert dict(groups) == {0: [0, 2, 4], 1: [1, 3]}


def test_super_on_an_instance_of_one_of_two_classes():
    assert (Left() if unknown(False) else Right()).name() == "left base"


def test_built_ins_on_a_value_of_one_of_two_types():
    assert abs(2 if unknown(False) else -2.5) == 2.5
    assert len([1] if unknown(False) else (1, 2)) == 2


def test_a_recursion_gives_the_bounds_of_a_range_and_a_slice():
    def depth(n):
        return 1 + depth(n - 1) if n > 0 else 0

    assert list(range(depth(unknown(2)), 4)) == [2, 3]
    assert "abcd"[depth(unknown(3)) :] == "d"


def test_errors_at_run_time_reach_their_handlers():
    zero = unknown(0)
    assert raises(ZeroDivisionError, lambda: 1.5 / zero)
    assert raises(ValueError, lambda: 1 << zero - 1)
    assert raises(IndexError, lambda: [1, 2][zero + 2])
    assert raises(KeyError, lambda: {1: 2}[zero])


def test_a_variable_cannot_be_deleted_twice():
    def delete(times):
        value = 1
        for _ in range(times):
            del value

    assert raises(UnboundLocalError, lambda: delete(unknown(2)))


def test_a_counter_near_the_limit_of_its_range():
    count = 2**46 - 2
    for _ in range(unknown(5)):
        count += 1
    assert count > 2**46


def test_a_tuple_of_unknown_length_holds_the_same_objects():
    rows, keys = [[0] for _ in range(unknown(2))], [Key(1) for _ in range(unknown(2))]
    tuple(rows)[0].append(1)
    tuple(keys)[0].value = 2.5
    assert (rows, keys[0].value) == ([[0, 1], [0]], 2.5)
    pair = [1], [2]
    pair[unknown(1) :][0].append(3)
    assert pair == ([1], [2, 3])


def test_a_key_outlives_one_with_the_same_hash():
    table = {Key(1): "one", Key(3): "three", Key(5): "five"}
    del table[Key(1)]
    assert (Key(1) in table, table[Key(3)], table[Key(5)]) == (False, "three", "five")


def test_a_loop_goes_on_from_where_it_ended_the_last_time():
    count = 0
    for limit in 1, 2, 3:
        while count < unknown(2) * limit:
            count += 1
    assert count == 6


def main():
    return run_tests(globals())

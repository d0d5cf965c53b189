"""Another module of the user's."""

import torch

SCALE = 3
calls = 0


def scaled(x, by=None):
    return x * (SCALE if by is None else by)


def counted():
    global calls
    calls += 1


def count():
    return calls


def fail(x):
    return x @ torch.ones(7)


class Shift:
    def __init__(self, amount):
        self.__amount = amount

    def __call__(self, x):
        return x + self.__amount

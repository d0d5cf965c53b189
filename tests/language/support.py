"""For programs that check the language with assertions, which all hold under PyTorch too."""

import torch


def unknown(value):
    """The number, in such a way that the compiler cannot know it."""
    return torch.tensor(value).item()


def raises(kind, function):
    try:
        function()
    except kind:
        return True
    return False


def run_tests(names):
    tests = [test for name, test in names.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test()
    return len(tests)

"""The operators on tensors whose schema differs from the Python function of their name.

Every public name that a module here defines is that operator, and `internal_NAME` is `_NAME`. The
keyword arguments arrive as Python's functions take them. The forms that work in place are derived.
"""

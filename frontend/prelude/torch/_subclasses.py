"""The classes by which libraries tell that PyTorch is tracing them. Nothing does."""

import builtins


class FakeTensor(builtins._Lacking): ...

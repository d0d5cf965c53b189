"""The marks that models carry for `torch.fx`. Nothing traces them."""

import builtins


class Proxy(builtins._Lacking): ...


def wrap[F](fn_or_name: F) -> F:
    return fn_or_name

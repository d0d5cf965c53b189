"""Python's `operator`."""

import builtins

abs = builtins.abs
index = builtins._index
truth = bool

# ruff: noqa: E731
neg = lambda a, /: -a
pos = lambda a, /: +a
invert = lambda a, /: ~a
not_ = lambda a, /: not a

add = lambda a, b, /: a + b
sub = lambda a, b, /: a - b
mul = lambda a, b, /: a * b
matmul = lambda a, b, /: a @ b
truediv = lambda a, b, /: a / b
floordiv = lambda a, b, /: a // b
mod = lambda a, b, /: a % b
pow = lambda a, b, /: a**b
lshift = lambda a, b, /: a << b
rshift = lambda a, b, /: a >> b
and_ = lambda a, b, /: a & b
or_ = lambda a, b, /: a | b
xor = lambda a, b, /: a ^ b
eq = lambda a, b, /: a == b
ne = lambda a, b, /: a != b
lt = lambda a, b, /: a < b
le = lambda a, b, /: a <= b
gt = lambda a, b, /: a > b
ge = lambda a, b, /: a >= b
is_ = lambda a, b, /: a is b
is_not = lambda a, b, /: a is not b
contains = lambda a, b, /: b in a
getitem = lambda a, b, /: a[b]

concat = add
inv = invert


def iadd(a: Any, b: Any, /) -> Any:
    a += b
    return a


def isub(a: Any, b: Any, /) -> Any:
    a -= b
    return a


def imul(a: Any, b: Any, /) -> Any:
    a *= b
    return a


def itruediv(a: Any, b: Any, /) -> Any:
    a /= b
    return a


def ifloordiv(a: Any, b: Any, /) -> Any:
    a //= b
    return a


def imod(a: Any, b: Any, /) -> Any:
    a %= b
    return a


def ipow(a: Any, b: Any, /) -> Any:
    a **= b
    return a


def imatmul(a: Any, b: Any, /) -> Any:
    a @= b
    return a


def ilshift(a: Any, b: Any, /) -> Any:
    a <<= b
    return a


def irshift(a: Any, b: Any, /) -> Any:
    a >>= b
    return a


def iand(a: Any, b: Any, /) -> Any:
    a &= b
    return a


def ior(a: Any, b: Any, /) -> Any:
    a |= b
    return a


def ixor(a: Any, b: Any, /) -> Any:
    a ^= b
    return a


def setitem(container: Any, key: Any, value: Any, /) -> None:
    container[key] = value


def delitem(container: Any, key: Any, /) -> None:
    del container[key]


def _getter(get: Callable[[Any, Any], Any], keys: tuple[Any, ...]) -> Callable[[Any], Any]:
    if len(keys) == 1:
        return lambda target: get(target, keys[0])
    return lambda target: tuple([get(target, key) for key in keys])


def _follow(target: Any, path: str) -> Any:
    for name in path.split("."):
        target = getattr(target, name)
    return target


def itemgetter(*keys: Any) -> Callable[[Any], Any]:
    return _getter(getitem, keys)


def attrgetter(*paths: str) -> Callable[[Any], Any]:
    return _getter(_follow, paths)


def methodcaller(name: str, /, *args: Any, **named: Any) -> Callable[[Any], Any]:
    return lambda target: getattr(target, name)(*args, **named)

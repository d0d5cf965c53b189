"""Release numbers, by which models choose what to ask of PyTorch."""

import operator

import _braze


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def special(self: Version, other: Any) -> bool:
        if not isinstance(other, Version):
            return NotImplemented
        padding = (0,) * (len(self.release) - len(other.release))
        own_padding = (0,) * (len(other.release) - len(self.release))
        return compare(self.release + own_padding, other.release + padding)

    return special


class Version:
    def __init__(self, version: str) -> None:
        parts = version.split(".")
        if not all([part.isdecimal() for part in parts]):
            _braze.unsupported(f"a version with more than release numbers ({version!r})")
        self.release = tuple([int(part) for part in parts])
        self.major, self.minor, self.micro = (*self.release, 0, 0)[:3]
        self.base_version = self.public = ".".join([str(number) for number in self.release])

    def __str__(self) -> str:
        return self.public

    __eq__ = _ordering(operator.eq)
    __lt__ = _ordering(operator.lt)
    __le__ = _ordering(operator.le)
    __gt__ = _ordering(operator.gt)
    __ge__ = _ordering(operator.ge)


parse = Version

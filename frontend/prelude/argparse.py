"""The class of `argparse` in which models receive their settings."""

from types import SimpleNamespace


class Namespace(SimpleNamespace):
    def __contains__(self, name: str) -> bool:
        return name in vars(self)

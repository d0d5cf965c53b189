"""Python's `logging`. Records would go to standard error, which a program leaves empty."""

import _braze

NOTSET, DEBUG, INFO, WARNING, ERROR, CRITICAL = 0, 10, 20, 30, 40, 50


def _drop(*args: Any, **options: Any) -> None:
    pass


debug = info = warn = warning = error = exception = critical = log = disable = _drop


class Logger:
    debug = info = warn = warning = error = exception = critical = log = setLevel = _drop
    addHandler = _drop

    def __init__(self, name: str) -> None:
        self.name = name

    def __getattr__(self, name: str) -> NoReturn:
        _braze.unsupported(f"logging.Logger.{name}", "AttributeError")


class NullHandler: ...


def getLogger(name: str | None = None) -> Logger:
    return Logger(name or "root")


def basicConfig(**options: Any) -> None:
    for destination in ("filename", "handlers", "stream"):
        if destination in options:
            _braze.unsupported(f"logging.basicConfig({destination}=...)")

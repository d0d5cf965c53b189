"""Python's `contextlib`."""


class AbstractContextManager:
    def __class_getitem__(cls, key: Any) -> type:
        return cls

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *exception: Any) -> bool:
        return False


class ContextDecorator:
    def __call__(self, target: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **named: Any) -> Any:
            with self:
                return target(*args, **named)

        return wrapper


class _GeneratorManager:
    def __init__(self, start: Callable[[], Any]) -> None:
        self._start = start

    def __enter__(self) -> Any:
        self._generator = self._start()
        if not self._generator._advance():
            raise RuntimeError("generator didn't yield")
        return self._generator._item

    def __exit__(self, kind: type | None, exception: Any, traceback: Any) -> bool:
        if self._generator._advance(None, exception):
            raise RuntimeError("generator didn't stop")
        return kind is not None

    def __call__(self, target: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **named: Any) -> Any:
            with _GeneratorManager(self._start):
                return target(*args, **named)

        return wrapper


def contextmanager(generator: Callable[..., Any]) -> Callable[..., _GeneratorManager]:
    return lambda *args, **named: _GeneratorManager(lambda: generator(*args, **named))


class nullcontext(AbstractContextManager):
    def __init__(self, enter_result: Any = None) -> None:
        self.enter_result = enter_result

    def __enter__(self) -> Any:
        return self.enter_result


class ExitStack(AbstractContextManager):
    def __init__(self) -> None:
        self._managers = []

    def __exit__(self, *exception: Any) -> bool:
        swallowed = False
        while self._managers:
            if self._managers.pop().__exit__(*exception):
                swallowed, exception = True, (None, None, None)
        return swallowed

    def enter_context(self, manager: Any) -> Any:
        entered = manager.__enter__()
        self._managers.append(manager)
        return entered


class suppress(AbstractContextManager):
    def __init__(self, *kinds: type) -> None:
        self._kinds = kinds

    def __exit__(self, kind: type | None, exception: Any, traceback: Any) -> bool:
        return isinstance(exception, self._kinds)

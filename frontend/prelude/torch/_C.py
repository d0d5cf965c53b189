"""The private functions of PyTorch that model libraries call."""


def _get_tracing_state() -> None:
    return None


def _log_api_usage_once(event: str, /) -> None:
    pass

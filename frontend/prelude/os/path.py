"""The part of `os.path` that works on text alone."""


def join(path: str, /, *parts: str) -> str:
    for part in parts:
        if part.startswith("/"):
            path = part
        else:
            path += part if not path or path.endswith("/") else "/" + part
    return path


def split(p: str) -> tuple[str, str]:
    head, slash, tail = p.rpartition("/")
    return head.rstrip("/") or head + slash, tail


def dirname(p: str) -> str:
    return split(p)[0]


def basename(p: str) -> str:
    return split(p)[1]


def splitext(p: str) -> tuple[str, str]:
    if "." not in basename(p).lstrip("."):
        return p, ""
    return p[: p.rfind(".")], p[p.rfind(".") :]

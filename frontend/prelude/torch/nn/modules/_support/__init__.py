"""The parts of Module that few programs use, and that the others need not load."""

from torch.nn._lazy import lazy_exports

__getattr__ = lazy_exports(
    "torch.nn.modules._support",
    {
        "hooks": "RemovableHandle call_with_hooks",
        "loading": "load_tree load_own",
        "members": "Members",
    },
)

"""Tensors that modules compute from the originals that are stored in their place."""

from _braze import unsupported

from torch import Tensor
from torch.nn.modules.container import ModuleDict, ModuleList
from torch.nn.modules.module import Module
from torch.nn.parameter import Buffer, Parameter


class ParametrizationList(ModuleList):
    """A chain of functions, with the `original`, or `original0`..., that the first one takes."""

    def __init__(self, first: Module, tensor: Tensor) -> None:
        super().__init__([first])
        self.kind = Parameter if isinstance(tensor, Parameter) else Buffer
        stored = first.right_inverse(tensor) if hasattr(first, "right_inverse") else tensor
        if isinstance(stored, Tensor):
            originals = {"original": stored}
        else:
            originals = {f"original{number}": part for number, part in enumerate(stored)}
        self.names = list(originals)
        for name, original in originals.items():
            setattr(
                self, name, original if isinstance(original, Parameter) else self.kind(original)
            )

    def forward(self) -> Tensor:
        values = [getattr(self, name) for name in self.names]
        for function in self:
            values = [function(*values)]
        return values[0]


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    chains = getattr(module, "parametrizations", ())
    return len(chains) > 0 if tensor_name is None else tensor_name in chains


def register_parametrization[M: Module](
    module: M, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> M:
    if is_parametrized(module, tensor_name):
        if hasattr(parametrization, "right_inverse"):
            unsupported("a second parametrization that has a right_inverse")
        module.parametrizations[tensor_name].append(parametrization)
        return module
    if not is_parametrized(module):
        module.parametrizations = ModuleDict()
    chain = ParametrizationList(parametrization, getattr(module, tensor_name))
    module.parametrizations[tensor_name] = chain.train(module.training)
    module._derive(tensor_name, lambda owner: owner.parametrizations[tensor_name]())
    return module


def remove_parametrizations[M: Module](
    module: M, tensor_name: str, leave_parametrized: bool = True
) -> M:
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"remove_parametrizations: '{tensor_name}' is not parametrized")
    chain = module.parametrizations.pop(tensor_name)
    module._underive(tensor_name, chain.kind(chain() if leave_parametrized else chain.original))
    if not is_parametrized(module):
        del module.parametrizations
    return module

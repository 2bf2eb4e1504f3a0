"""A device on the CPU that is as strict as a GPU: its tensors neither mix with the host's nor become arrays.

torch can register one such backend for good, so this is a program: it runs each of its arguments as a kgx command.
"""

import shlex
import sys

import pytest
import torch
from torch.utils import _pytree, backend_registration
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing

backend_registration._setup_privateuseone_for_python_backend("faux")
FAUX, aten = torch.device("faux:0"), torch.ops.aten
_INDEXING = aten.index.Tensor, aten.index_put_.default, aten.index_put.default, aten._index_put_impl_.default


class Faux(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        layout = {"strides": inner.stride(), "storage_offset": inner.storage_offset(), "dtype": inner.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, inner.shape, **layout, device=FAUX)
        tensor.inner = inner
        return tensor

    def tolist(self):
        return self.inner.tolist()

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


class FauxGenerator(torch.Generator):
    def __new__(cls, device="cpu"):
        generator = super().__new__(cls)
        generator.is_faux = torch.device(device).type == "faux"
        return generator

    def __init__(self, device="cpu"):
        pass


def _run(func, args, kwargs):
    device, leaves = kwargs.get("device"), _pytree.tree_leaves((args, kwargs))
    has_faux = any(isinstance(leaf, Faux) for leaf in leaves)
    is_faux = has_faux if device is None else device.type == "faux"
    if not (has_faux or is_faux):
        return func(*args, **kwargs)
    # As on CUDA, single numbers and the indices of a tensor on the device may be the host's.
    operands = [args[0], *args[2:]] if func in _INDEXING else leaves
    if has_faux and func is not aten.copy_.default and any(type(x) is torch.Tensor and x.dim() for x in operands):
        raise RuntimeError(f"{func} got tensors on two devices")
    plain, options = _pytree.tree_map_only(Faux, lambda tensor: tensor.inner, (args, kwargs))
    out = func(*plain, **options | ({} if device is None else {"device": torch.device("cpu")}))
    if not is_faux or (func is aten.copy_.default and not isinstance(args[0], Faux)):
        return out
    return return_and_correct_aliasing(func, args, kwargs, _pytree.tree_map_only(torch.Tensor, Faux, out))


class Factories(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


class Literals(torch.overrides.TorchFunctionMode):
    """What dispatch does not see: tensors made from Python's data, and the device of a generator."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        is_faux = torch.device(kwargs.get("device") or "cpu").type == "faux"
        if generator := kwargs.get("generator"):
            assert generator.is_faux == is_faux, f"{func} got another device's generator"
        if func is torch.tensor and is_faux:
            return func(*args, **kwargs | {"device": "cpu"}).to(FAUX)
        if func in (torch.Tensor.__getitem__, torch.Tensor.__setitem__):
            parts = args[1] if isinstance(args[1], tuple) else (args[1],)
            index = tuple(torch.as_tensor(x) if hasattr(x, "__len__") else x for x in parts)
            return func(args[0], index, *(torch.as_tensor(value, dtype=args[0].dtype) for value in args[2:]))
        return func(*args, **kwargs)


if __name__ == "__main__":
    from kgx.cli import main

    torch.Generator = FauxGenerator
    with Literals(), Factories():
        with pytest.raises(RuntimeError, match="two devices"):
            torch.ones(2, device=FAUX) + torch.ones(2)
        with pytest.raises((RuntimeError, TypeError)):
            torch.ones(2, device=FAUX).numpy()
        for command in sys.argv[1:]:
            print("kgx", command, file=sys.stderr)
            if status := main(shlex.split(command)):
                sys.exit(status)

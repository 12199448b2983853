"""Lets PyTorch's CPU tensors pass for tensors on a GPU.

Every tensor lies in host memory and says that it is on "cuda", unless its storage is marked as the host's. It is marked
when it is made with no device, moved to "cpu", or computed from marked tensors alone. A move from one side to the other
copies, as it does with a GPU, so a kernel never changes the host's original. What PyTorch makes out of sight, such as a
gradient, counts as the GPU's.
"""

import functools
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils import _device as default

_GPU, _HOST = torch.device("cuda", 0), torch.device("cpu")
_MARK = "_wavelift_is_on_host"

# What a tensor on the GPU answers.
_ANSWERS = {
    Tensor.device.__get__: _GPU,
    Tensor.is_cuda.__get__: True,
    Tensor.is_cpu.__get__: False,
    Tensor.get_device: 0,
}
# These speak of devices, but put nothing on one.
_UNCHANGED = {torch.device, torch._C._nn._parse_to}
# These may give back the memory of their first argument.
_MOVES = {Tensor.to, Tensor.type_as, torch.as_tensor, torch.asarray}

_exposed: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


def exposed() -> dict[Any, str]:
    """Names the living storages whose address the program has taken. A pointer to one may lie anywhere."""
    return dict(_exposed.items())


def resolve(device: Any) -> Any:
    """Gives the `torch.device` that a string or a number stands for."""
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if device.type == "cuda" and device.index:
        raise RuntimeError(f"there is no {device}: the simulator is one GPU")
    return device


@contextmanager
def on_the_host() -> Iterator[None]:
    mode, run_backward = _Mode(), torch.autograd._engine_run_backward

    def backward(*arguments: Any, **keywords: Any) -> Any:
        # A mode is off within the calls that it handles, but this one calls the program back.
        with ExitStack() as stack:
            if mode not in torch.overrides._get_current_function_mode_stack():
                stack.enter_context(mode)
            return run_backward(*arguments, **keywords)

    unseen: dict[str, Any] = {name: _marking(getattr(torch, name)) for name in ["from_numpy", "frombuffer"]}
    with (
        mode,
        mock.patch.multiple(torch, **unseen),
        mock.patch.object(torch.autograd, "_engine_run_backward", backward),
    ):
        yield


class _Mode(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, _types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        __tracebackhide__ = True
        keywords = dict(keywords or {})
        if function in _UNCHANGED:
            return function(*arguments, **keywords)
        if function in _ANSWERS and arguments[0].is_cpu and not _is_on_host(arguments[0]):
            return _ANSWERS[function]
        if function is Tensor.data_ptr:
            _expose(arguments[0])
        elif function is Tensor.pin_memory:
            function, arguments, keywords = Tensor.clone, arguments[:1], {}
        elif function is Tensor.record_stream:
            return None
        elif function is Tensor.cuda:
            device = arguments[1] if len(arguments) > 1 else keywords.pop("device", None)
            function, arguments = Tensor.to, (arguments[0], device or _GPU)
        elif function is Tensor.cpu:
            function, arguments = Tensor.to, (arguments[0], _HOST)
        keywords.pop("pin_memory", None)

        arguments, side = _redirect(function, list(arguments), keywords)
        result = function(*arguments, **keywords)
        if side is not None and function in _MOVES and arguments:
            result = _apart(result, arguments[0], side)
        if isinstance(result, Tensor | tuple | list) and side is not _GPU:
            inputs = _tensors([*arguments, *keywords.values()])
            if side is _HOST or all(map(_is_on_host, inputs)):
                _mark(result)
        return result


def _redirect(function: Any, arguments: list[Any], keywords: dict[str, Any]) -> tuple[list[Any], Any]:
    """Sends to the CPU what is meant for the GPU. Gives the side that the call names for its result, if any."""
    device = keywords.get("device")
    if device is not None:
        device = resolve(device)
        keywords["device"] = _HOST if device.type == "cuda" else device
    elif function in (Tensor.to, Tensor.type_as) and len(arguments) > 1:
        if isinstance(model := arguments[1], Tensor):
            return arguments, _HOST if _is_on_host(model) else _GPU
        if isinstance(model, str | int | torch.device):
            device = resolve(model)
            arguments[1] = _HOST if device.type == "cuda" else device
    elif default.CURRENT_DEVICE is not None and function in default._device_constructors():
        keywords["device"] = default.CURRENT_DEVICE
        return _redirect(function, arguments, keywords)
    return arguments, device and {"cuda": _GPU, "cpu": _HOST}.get(device.type)


def _apart(result: Any, source: Any, side: Any) -> Any:
    """Copies the result of a move if it has changed sides without changing its memory."""
    if not isinstance(source, Tensor):
        return result.clone() if side is _GPU and not result.requires_grad else result
    has_crossed = _is_on_host(source) != (side is _HOST)
    return result.clone() if has_crossed and _storage(result) is _storage(source) else result


def _tensors(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, tuple | list):
            yield from (item for item in value if isinstance(item, Tensor))


def _storage(tensor: Any) -> Any:
    """PyTorch keeps one Python object for as long as a storage lives. Sparse tensors, among others, have none."""
    try:
        return tensor.untyped_storage()
    except NotImplementedError:
        return None


def _is_on_host(tensor: Any) -> bool:
    return hasattr(_storage(tensor), _MARK)


def _mark(result: Any) -> None:
    for tensor in _tensors([result]):
        if (storage := _storage(tensor)) is not None:
            setattr(storage, _MARK, True)


def _marking(function: Callable[..., Any]) -> Callable[..., Any]:
    """For the functions that make a host tensor without asking the mode."""

    @functools.wraps(function)
    def marking(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        _mark(result)
        return result

    return marking


def _expose(tensor: Any) -> None:
    if tensor.is_cpu and (storage := _storage(tensor)) is not None:
        kind = str(tensor.dtype).removeprefix("torch.")
        _exposed[storage] = f"the storage of a tensor of {kind} with the shape {tuple(tensor.shape)}"

"""Choosing the torch device."""

import torch

from kgx.errors import UserError


def pick_device(name: str) -> torch.device:
    if name.lower() == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        device = torch.device(name.lower())
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"device={name} is not available here. Use auto, cpu, or one such as cuda:0 or mps.") from error
    return device

"""Networks inside PyTorch: a layer, and a second back end for circuits.

`machine` runs a program on any device, in the `plain` arithmetic while that is safe and else in
the `wide` one. `module` is the layer. It enters autograd and `torch.compile` as one of the
`operators`, whose two `passes` are circuits.
"""

from tacita.errors import needs_extra

with needs_extra("torch"):
    from tacita.torch.machine import TorchMachine, usable_device
    from tacita.torch.module import Answers, Module

__all__ = ["Answers", "Module", "TorchMachine", "usable_device"]

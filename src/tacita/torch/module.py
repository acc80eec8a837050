"""A network as a layer."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tacita.errors import DataError, listing, unknown_variable
from tacita.inference.arguments import Evidence, Target
from tacita.inference.circuit import batch_query
from tacita.learning import Unknowns
from tacita.learning.starts import Starts
from tacita.learning.unknowns import Learn
from tacita.model import Network, Node
from tacita.torch import operators
from tacita.torch.passes import CODES, FORMS, LIKELIHOODS, READINGS, Mode, Passes
from tacita.torch.programs import TESTS


class TensorError(DataError, RuntimeError):
    """A tensor has the wrong shape, type or device. PyTorch's own layers raise RuntimeError."""


class Answers(dict[Any, Tensor]):
    """The posterior of each output, as (rows, states), or (rows, states, states, ...) for a joint.

    Attributes:
        log_evidence: log Pr(e) for each row. It is −inf in a row that is impossible; that row's
            posteriors are NaN, and it adds nothing to any gradient.
    """

    log_evidence: Tensor


class _Input(NamedTuple):
    name: str
    states: int
    takes_codes: bool


class Module(torch.nn.Module):
    """A layer whose parameters are a network's unknown entries and thresholds.

    It is differentiable in them and in its soft evidence. It computes in float64 with no
    underflow, and rounds only its answers to the widest type among its inputs and itself.

    Args:
        inputs, outputs, given, memory: As for `tacita.compile`.
        learn: Nodes whose known entries are parameters too, or "all".
        tests: What testing nodes do in `train()`: "sigmoid", "linear", "straight-through" or
            "hard". In `eval()` they are always hard.
        backend: "auto" runs on our own engine on the CPU, where it is faster, and with PyTorch
            on any other device. "torch" uses PyTorch everywhere.

    Attributes:
        numbers: The unknowns, unconstrained: any values stand for a valid `network`.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"], cpt=[0.8, 0.2])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    >>> Module(net, ["wet"], ["rain"])({"wet": torch.tensor([[0.0, 1.0]])})["rain"]
    tensor([[0.3333, 0.6667]])
    """

    numbers: Tensor

    def __init__(
        self,
        net: Network,
        inputs: Iterable[str],
        outputs: Iterable[Target],
        given: Evidence | None = None,
        *,
        learn: Learn = None,
        tests: str = "sigmoid",
        backend: Literal["auto", "torch"] = "auto",
        memory: int | None = None,
    ) -> None:
        super().__init__()
        if tests not in TESTS:
            raise DataError(f"`tests` is one of {listing(TESTS)}, not {tests!r}.")
        if backend not in ("auto", "torch"):
            raise DataError(f"`backend` is 'auto' or 'torch', not {backend!r}.")
        query = batch_query(net, inputs, outputs, given, memory)
        unknowns = Unknowns(net, learn)
        self._passes = Passes(query, unknowns, TESTS[tests], use_engine=backend == "auto")
        self._inputs = [_Input(x, net[x].size, _takes_codes(net[x])) for x in query.inputs]
        self._shapes = {
            names[0] if len(names) == 1 else names: [net[name].size for name in names]
            for names in query.outputs
        }
        # What is too large even for hard evidence is refused now.
        easiest = "".join(CODES if x.states else READINGS for x in self._inputs)
        self._passes.circuits(Mode(easiest, training=False, log=False), torch.device("cpu"))
        if unknowns.size:
            self.numbers = torch.nn.Parameter(torch.empty(unknowns.size))
            self.reset_parameters()
        else:
            self.register_buffer("numbers", torch.empty(0), persistent=False)

    @property
    def network(self) -> Network:
        """The network as it is now. Known entries keep their bits, and its tests are hard."""
        return self._passes.unknowns.network(self._passes.vector(self.numbers))

    @torch.no_grad()
    def reset_parameters(self) -> None:
        """Draw the unknowns with PyTorch's generator. What `learn` freed stays near its value."""
        starts = Starts(unknowns := self._passes.unknowns)
        rng = np.random.default_rng(int(torch.randint(2**62, (), device="cpu")))
        vector = starts.warm(starts.random(rng, noise=0.5))
        self.numbers.copy_(torch.from_numpy(unknowns.numbers(vector)))

    def forward(self, evidence: Mapping[str, Tensor], *, log: bool = False) -> Answers:
        """The posteriors for a batch, or with `log` their logarithms, which never underflow.

        Args:
            evidence: For each input, likelihoods (rows, states); or integer state indices
                (rows,); or a continuous node's readings (rows,). A missing row is NaN, or −1
                among indices.
        """
        tensors = self._tensors(evidence)
        forms = "".join([_form(x, tensor) for x, tensor in zip(self._inputs, tensors, strict=True)])
        codes, likelihoods, readings = [
            [tensor for tensor, its in zip(tensors, forms, strict=True) if its == form]
            for form in FORMS
        ]
        rows, numbers = tensors[0].shape[0] if tensors else 1, self.numbers
        for reading in readings:
            is_present = ~(column := reading.reshape(rows, 1)).isnan()
            likelihoods += [torch.where(is_present, column, 0), is_present]
        sizes = [1] + [math.prod(shape) for shape in self._shapes.values()]
        packed = operators.answers(
            torch.stack(codes).T if codes else numbers.new_empty(rows, 0, dtype=torch.int32),
            torch.cat([numbers.new_empty(rows, 0), *likelihoods], dim=1),
            numbers,
            sum(sizes),
            self._passes.handle,
            forms,
            self.training,
            log,
        )
        answers, start = Answers(), 1
        answers.log_evidence = packed[:, 0]
        for (output, shape), size in zip(self._shapes.items(), sizes[1:], strict=True):
            answers[output] = packed[:, start : start + size].reshape(rows, *shape)
            start += size
        return answers

    def extra_repr(self) -> str:
        inputs = listing([x.name for x in self._inputs], 6)
        return f"inputs=[{inputs}], outputs=[{listing(self._shapes, 6)}]"

    def _tensors(self, evidence: Mapping[str, Tensor]) -> list[Tensor]:
        if not hasattr(evidence, "keys"):
            raise TensorError(
                f"The layer takes a dict from {listing(x.name for x in self._inputs)} to "
                f"tensors, not a {type(evidence).__name__}."
            )
        tensors: list[Tensor] = []
        device = self.numbers.device
        for name, _, _ in self._inputs:
            if name not in evidence:
                raise unknown_variable(name, map(str, evidence), "the evidence")
            if not isinstance(tensor := evidence[name], Tensor):
                raise TensorError(f"{name!r} must be a Tensor, not a {type(tensor).__name__}.")
            if tensor.device != device:
                raise TensorError(
                    f"Expected all tensors to be on the same device, but {name!r} is on "
                    f"{tensor.device} and the layer is on {device}. Move one with .to()."
                )
            if tensors and tensor.shape[:1] != tensors[0].shape[:1]:
                raise TensorError(
                    f"{name!r} has the shape {list(tensor.shape)}, but {self._inputs[0].name!r} "
                    f"has {list(tensors[0].shape)}. Give all inputs the same number of rows."
                )
            tensors.append(tensor)
        return tensors


def _form(x: _Input, tensor: Tensor) -> str:
    shape, is_real = list(tensor.shape), not tensor.is_complex()
    if not x.states and shape and shape[1:] in ([], [1]) and is_real:
        return READINGS
    if x.states and shape[1:] == [x.states] and is_real:
        return LIKELIHOODS
    is_integer = is_real and not tensor.is_floating_point() and tensor.dtype != torch.bool
    if x.takes_codes and len(shape) == 1 and is_integer:
        return CODES
    expected = f"likelihoods of shape [rows, {x.states}]" if x.states else "readings [rows]"
    if x.takes_codes:
        expected += ", or integer state indices [rows]"
    elif x.states:
        expected += ", such as one-hot rows, since indices could be mistaken for its states"
    raise TensorError(f"{x.name!r} is {tensor.dtype} of shape {shape}. Expected {expected}.")


def _takes_codes(node: Node) -> bool:
    """Whether an integer can mean only one state: not so for a die, whose 1 is at index 0."""
    positions = {str(state): code for code, state in enumerate(node.states)}
    return bool(positions) and all(positions.get(str(i), i) == i for i in range(-1, node.size))

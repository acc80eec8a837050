"""Networks, their nodes, and the kinds of CPT. Nothing here computes a posterior."""

from tacita.model.continuous import Gaussian, Sensor, StudentT
from tacita.model.cpt import CPT, Family, Table
from tacita.model.functional import Function, Selector
from tacita.model.network import Network, Node, Scope, in_order
from tacita.model.noisy import NoisyAnd, NoisyMax, NoisyOr
from tacita.model.states import MISSING, State, States
from tacita.model.testing import Gate, Testing, TestingCPT

__all__ = [
    "CPT",
    "MISSING",
    "Family",
    "Function",
    "Gate",
    "Gaussian",
    "Network",
    "Node",
    "NoisyAnd",
    "NoisyMax",
    "NoisyOr",
    "Scope",
    "Selector",
    "Sensor",
    "State",
    "States",
    "StudentT",
    "Table",
    "Testing",
    "TestingCPT",
    "in_order",
]

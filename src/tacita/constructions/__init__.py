"""The constructions of Choi and Darwiche (2018), each as an ordinary network and a query on it."""

from tacita.constructions.approximation import approximate
from tacita.constructions.classifier import noisy_or_classifier
from tacita.constructions.construction import Construction
from tacita.constructions.neural import from_neural

__all__ = ["Construction", "approximate", "from_neural", "noisy_or_classifier"]

"""A scikit-learn classifier. `features` turns columns into variables, and `structures` picks
the network over them."""

from tacita.errors import needs_extra

with needs_extra("sklearn"):
    from tacita.sklearn.classifier import Classifier

__all__ = ["Classifier"]

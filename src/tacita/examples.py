"""Small networks to try things on. Each call builds a new one.

>>> import tacita
>>> round(tacita.query(sprinkler(), "rain", {"wet": "yes"})["yes"], 4)
0.3577
"""

from tacita.model import Network, Testing

__all__ = ["asia", "cloudy_sprinkler", "figure_3b", "independent_sprinkler", "sprinkler"]

_NO_YES = ("no", "yes")
_OFF_ON = ("off", "on")


def sprinkler() -> Network:
    """Rain keeps the sprinkler off, and either of them wets the grass.

    >>> sprinkler()
    <Network: 3 nodes, 3 edges, 7 free parameters>
    """
    net = Network(name="sprinkler")
    net.add("rain", _NO_YES, cpt=[0.8, 0.2])
    net.add("sprinkler", _OFF_ON, ["rain"], [[0.6, 0.4], [0.99, 0.01]])
    return _with_grass(net)


def independent_sprinkler() -> Network:
    """`sprinkler` without the edge from rain: it runs as often, but whatever the weather.

    >>> independent_sprinkler()
    <Network: 3 nodes, 2 edges, 6 free parameters>
    """
    net = Network(name="independent sprinkler")
    net.add("rain", _NO_YES, cpt=[0.8, 0.2])
    net.add("sprinkler", _OFF_ON, cpt=[0.678, 0.322])
    return _with_grass(net)


def cloudy_sprinkler() -> Network:
    """Clouds bring rain and keep the sprinkler off. The numbers for clouds are illustrative.

    >>> cloudy_sprinkler()
    <Network: 4 nodes, 4 edges, 9 free parameters>
    """
    net = Network(name="cloudy sprinkler")
    net.add("cloudy", _NO_YES, cpt=[0.6, 0.4])
    net.add("rain", _NO_YES, ["cloudy"], [[0.95, 0.05], [0.4, 0.6]])
    net.add("sprinkler", _OFF_ON, ["cloudy"], [[0.5, 0.5], [0.9, 0.1]])
    return _with_grass(net)


def figure_3b() -> Network:
    """Figure 3(b) of Choi and Darwiche (2018): a diamond in which B and D test.

    The paper gives only the structure, so the numbers are illustrative.

    >>> figure_3b()
    <Network: 4 nodes, 4 edges, 15 free parameters, 6 thresholds>
    """
    b = Testing(
        threshold=[0.5, 0.7],
        above=[[0.9, 0.1], [0.1, 0.9]],
        below=[[0.6, 0.4], [0.45, 0.55]],
    )
    d = Testing(
        threshold=[[0.3, 0.2], [0.15, 0.35]],
        above=[[[0.95, 0.05], [0.7, 0.3]], [[0.25, 0.75], [0.05, 0.95]]],
        below=[[[0.6, 0.4], [0.5, 0.5]], [[0.45, 0.55], [0.35, 0.65]]],
    )
    net = Network(name="Figure 3(b)")
    net.add("A", _NO_YES, cpt=[0.6, 0.4])
    net.add("B", _NO_YES, ["A"], b)
    net.add("C", _NO_YES, ["A"], [[0.8, 0.2], [0.25, 0.75]])
    net.add("D", _NO_YES, ["B", "C"], d)
    return net


def asia() -> Network:
    """The chest clinic of Lauritzen and Spiegelhalter (1988), under its customary names.

    >>> asia()
    <Network: 8 nodes, 8 edges, 18 free parameters>
    """
    net = Network(name="Asia")
    net.add("asia", _NO_YES, cpt=[0.99, 0.01])
    net.add("tub", _NO_YES, ["asia"], [[0.99, 0.01], [0.95, 0.05]])
    net.add("smoke", _NO_YES, cpt=[0.5, 0.5])
    net.add("lung", _NO_YES, ["smoke"], [[0.99, 0.01], [0.9, 0.1]])
    net.add("bronc", _NO_YES, ["smoke"], [[0.7, 0.3], [0.4, 0.6]])
    net.add("either", _NO_YES, ["lung", "tub"], [[[1, 0], [0, 1]], [[0, 1], [0, 1]]])
    net.add("xray", _NO_YES, ["either"], [[0.95, 0.05], [0.02, 0.98]])
    dyspnoea = [[[0.9, 0.1], [0.3, 0.7]], [[0.2, 0.8], [0.1, 0.9]]]
    net.add("dysp", _NO_YES, ["bronc", "either"], dyspnoea)
    return net


def _with_grass(net: Network) -> Network:
    wet = [[[1, 0], [0.2, 0.8]], [[0.1, 0.9], [0.01, 0.99]]]
    net.add("wet", _NO_YES, ["sprinkler", "rain"], wet)
    return net

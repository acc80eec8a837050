"""A tour: build a testing network, ask it questions, score a million rows, and learn.

The first run compiles the engine's kernels, which takes about a minute. Later runs reuse them.
"""

import time

import numpy as np

import tacita

NO_YES = ["no", "yes"]


def boiler_room():
    """Two noisy sensors of a fire, and a sprinkler that opens once the fire is likely enough."""
    net = tacita.Network(scope="available")
    net.add("fire", NO_YES, cpt=[0.98, 0.02])
    net.add("smoke", NO_YES, parents=["fire"], cpt=[[0.95, 0.05], [0.1, 0.9]])
    net.add("heat", NO_YES, parents=["fire"], cpt=[[0.9, 0.1], [0.2, 0.8]])
    opens = tacita.Gate(test={"fire": "yes"}, threshold=0.5, above=[0.01, 0.99], below=[1, 0])
    net.add("sprinkler", ["off", "on"], parents=["fire"], cpt=opens)
    return net


def ask(net):
    for story, evidence in [
        ("Smoke alone leaves the fire below the threshold of 50%:", {"smoke": "yes"}),
        ("Smoke and heat together pass it:", {"smoke": "yes", "heat": "yes"}),
    ]:
        print(f"\n{story}")
        for target in ("fire", "sprinkler"):
            print(tacita.query(net, target, evidence))


def score(circuit, rows=1_000_000):
    codes = tacita.Codes(np.random.default_rng(0).integers(-1, 2, (rows, 2)))  # −1 is a gap.
    circuit(codes)
    start = time.perf_counter()
    result = circuit(codes)
    print(f"{rows:,} random rows with gaps took {time.perf_counter() - start:.3f} s. The first:")
    print(result.to_frame().head(4).round(3).to_string())


def learn():
    """A regular query is monotone in each soft input, so only the testing network can bend."""
    x = np.linspace(0, 1, 201)
    bump = 0.1 + 0.8 * np.exp(-30 * (x - 0.5) ** 2)
    data = {"x": np.stack([1 - x, x], axis=1), "y": np.stack([1 - bump, bump], axis=1)}
    curves = {"wanted": bump}
    for kind, cpt in [("regular", tacita.Table), ("testing", tacita.Testing)]:
        net = tacita.Network()
        net.add("x", NO_YES, cpt=[0.5, 0.5])
        for parent, name in [("x", "a"), ("a", "b"), ("b", "c"), ("c", "y")]:
            net.add(name, NO_YES if name == "y" else range(3), parents=[parent], cpt=cpt())
        fitted = tacita.fit(net, data, target="y").network
        curves[kind] = tacita.compile(fitted, inputs=["x"], outputs=["y"])(data)["y"][:, 1]
    for kind, curve in curves.items():
        bars = "".join("▁▂▃▄▅▆▇█"[min(7, int(8 * value))] for value in curve[::5])
        error = "" if kind == "wanted" else f"mean squared error {np.mean((curve - bump) ** 2):.4f}"
        print(f"  {kind:8} {bars}  {error}")


def main():
    print(__doc__)
    net = boiler_room()
    print(f"1. The network\n\n{boiler_room.__doc__}\n{net}", flush=True)
    circuit = tacita.compile(net, inputs=["smoke", "heat"], outputs=["fire", "sprinkler"])
    print(f"\n2. Its circuit\n\n{circuit}\n\n3. Two questions", flush=True)
    ask(net)
    print("\n4. A batch\n", flush=True)
    score(circuit)
    print("\n5. A regular and a testing network learn the same function\n", flush=True)
    learn()


if __name__ == "__main__":
    main()

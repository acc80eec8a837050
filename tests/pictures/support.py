from xml.etree import ElementTree

import tacita

SVG = "{http://www.w3.org/2000/svg}"

AWKWARD = [
    "<5>",
    "a\\n&amp;",
    '"><img src=x onerror=alert(1)>',
    "$x^$ 温度",
    "__proto__",
    "a=b&c#d",
]


def awkward_network():
    """A chain whose names and states would break any markup or address that took them raw."""
    net = tacita.Network(name="</title><script>")
    for i, name in enumerate(AWKWARD):
        cpt = [[0.9, 0.1], [0.2, 0.8]] if i else [0.7, 0.3]
        net.add(name, ["<b>x</b>", "1,2 & $3$"], AWKWARD[i - 1 : i] if i else [], cpt)
    return net


def chain(length):
    net = tacita.Network()
    net.add("x0", ["no", "yes"], cpt=[0.5, 0.5])
    for i in range(1, length):
        net.add(f"x{i}", ["no", "yes"], [f"x{i - 1}"], [[0.99, 0.01], [0.01, 0.99]])
    return net


def groups(picture, kind):
    root = ElementTree.fromstring(picture.svg)
    return [g for g in root.iter(f"{SVG}g") if kind in g.get("class", "").split()]


def cards(picture):
    """Each node's group, by name."""
    return {g.findtext(f"{SVG}title"): g for g in groups(picture, "node")}


def texts(element):
    return [text.text for text in element.iter(f"{SVG}text")]


def box(group):
    """A group's left, top, right and bottom, from its first rectangle."""
    x, y = map(float, group.get("transform").removeprefix("translate(").rstrip(")").split())
    rect = group.find(f"{SVG}rect")
    return x, y, x + float(rect.get("width")), y + float(rect.get("height"))

import pytest

from tacita.model import Gaussian, Network


@pytest.fixture(scope="session")
def net():
    net = Network()
    net.add("smoke", ["no", "yes"])
    net.add("Größe", ["None", "NA", "TRUE", "01"])
    net.add("lung", ["no", "yes"])
    net.add("heat", None, cpt=Gaussian(0, 1))
    return net


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save

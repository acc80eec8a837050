import json
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import psutil
import pytest

import tacita
from tacita import examples
from tacita.explorer import create_app
from tests.cli.conftest import cli  # noqa: F401
from tests.pictures.support import chain


@pytest.fixture(scope="module")
def client():
    return create_app(examples.asia(), "asia").test_client()


@pytest.mark.parametrize("net", [examples.asia(), examples.figure_3b()])
def test_beliefs_and_branches_match_the_library(net):
    client, rng = create_app(net, "net").test_client(), np.random.default_rng(0)
    for _ in range(10):
        first, second = map(str, rng.choice([node.name for node in net], 2, replace=False))
        evidence = {first: str(rng.choice(["no", "yes"])), second: rng.random(2).tolist()}
        answer = client.get("/api/beliefs", query_string=evidence).json
        expected = tacita.marginals(net, evidence)
        np.testing.assert_allclose(answer["beliefs"], list(map(np.asarray, expected.values())))
        assert answer["logEvidence"] == pytest.approx(expected.log_evidence)
        branches = [test["branch"] for node in answer["tests"].values() for test in node["listed"]]
        assert branches == [test.branch for test in tacita.decisions(net, evidence)]


def test_findings_that_do_not_fit_are_reported(client):
    answer = client.get("/api/beliefs?smok=yes&tub=maybe&lung=-1&lung=1&asia=yes").json
    assert answer["findings"] == [[0, {"state": 1}]]
    assert len(answer["rejected"]) == 3
    assert client.get("/api/beliefs?lung=0&lung=0").json["conflict"] == [3]
    assert "Did you mean" in client.get("/api/layout?around=smok").json["error"]


def test_only_this_machines_names_and_this_page_are_served(client):
    for host, status in [("localhost:1", 200), ("127.0.0.1:1", 200), ("other.example", 400)]:
        for path in ("/", "/api/network", "/static/main.js"):
            with client.get(path, headers={"Host": host}) as response:
                assert response.status_code == status
    for path, status in [("/", 200), ("/api/network", 403)]:
        with client.get(path, headers={"Sec-Fetch-Site": "cross-site"}) as response:
            assert response.status_code == status
            assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert client.get("/static/../server.py").status_code == 404
    assert client.post("/api/beliefs").status_code == 405


def test_a_network_past_the_limit_is_shown_by_neighbourhoods():
    client = create_app(chain(1001), "chain").test_client()
    assert "24 of 1,001" in client.get("/api/layout").json["note"]
    assert 900 in [card["node"] for card in client.get("/api/layout?around=x900").json["cards"]]


def test_unknown_entries_are_refused():
    with pytest.raises(tacita.ModelError, match="tacita fit"):
        create_app(examples.asia().replace("tub", cpt=None), "asia")


def test_a_busy_port_gets_a_clear_message(cli):  # noqa: F811
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("explore", "net.tacita", "--port", taken.getsockname()[1])
    assert outcome.status == 1
    assert "is in use. Choose another with --port" in outcome.err


def test_the_command_serves_on_loopback_until_interrupted(tmp_path):
    tacita.write(examples.asia(), tmp_path / "asia.bif")
    command = [sys.executable, "-m", "tacita", "explore", tmp_path / "asia.bif", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            address = run.stdout.readline().split()[3]
            assert [c.laddr.ip for c in psutil.Process(run.pid).net_connections()] == ["127.0.0.1"]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(f"{address}api/network") as response:
                assert json.load(response)["title"] == "asia.bif"
        finally:
            run.send_signal(signal.SIGTERM)
        assert run.communicate(timeout=30)[1] == ""


def test_the_draw_command(cli):  # noqa: F811
    assert cli("draw", "net.tacita", "-e", "B=yes", "-o", "net.svg").status == 0
    assert ">69.2%<" in Path("net.svg").read_text(encoding="utf-8")
    assert cli("draw", "net.tacita", "--cpt", "b", "-o", "cpt.png").status == 0
    assert Path("cpt.png").read_bytes().startswith(b"\x89PNG")
    assert (
        "2 of 4 nodes" in cli("draw", "net.tacita", "-t", "C", "--nodes", 2, "-o", "part.svg").err
    )
    assert ".svg or .png" in cli("draw", "net.tacita", "-o", "net.tacita").err

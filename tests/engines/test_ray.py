"""On real clusters of two workers, which this module starts on the loopback address."""

import ipaddress
import os
import socket
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from camera import PAGE, project
from fakes import ColourModel
from shards import Logged, StuckOn, write_shards

from stepsight.api.check import check
from stepsight.api.encode import encode
from stepsight.engines import run_job
from stepsight.engines.cluster import connected, kept_at_home
from stepsight.engines.on_ray import pool_size
from stepsight.errors import StepsightError

pytest.importorskip("ray")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:ray")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Ray supports clusters on Linux only")


@pytest.fixture
def job(tmp_path):
    return Logged(ColourModel(), "colours", log=tmp_path / "log")


@pytest.mark.parametrize("address", ["head", "ray://127.0.0.1:1", "127.0.0.1:99999"])
def test_an_address_must_be_a_host_and_a_port(address, job):
    with pytest.raises(StepsightError, match="expected the HOST:PORT"):
        list(run_job(job, ["a.jsonl"], engine="ray", address=address))


def test_an_address_without_a_cluster_is_refused(job):
    with socket.socket() as deaf, pytest.raises(StepsightError, match="no cluster there"):
        deaf.bind(("127.0.0.1", 0))
        list(run_job(job, ["a.jsonl"], engine="ray", address=f"127.0.0.1:{deaf.getsockname()[1]}"))


LARGE, GPUS = {"CPU": 64, "memory": 256e9}, {"CPU": 16, "memory": 64e9, "GPU": 2}


@pytest.mark.parametrize(
    ("nodes", "device", "system", "pool"),
    [
        ([{"CPU": 16, "memory": 64e9}], "auto", "linux", (16, 1, 0)),
        ([{"CPU": 16, "memory": 9e9}], "auto", "linux", (4, 4, 0)),
        ([GPUS], "auto", "linux", (2, 8, 1)),
        ([GPUS], "cpu", "linux", (16, 1, 0)),
        ([{"CPU": 8, "memory": 16e9, "GPU": 1}], "auto", "darwin", (8, 1, 0)),
        ([{"memory": 9e9}, LARGE, GPUS], "auto", "linux", (2, 8, 1)),
        ([{"CPU": 2, "memory": 3e9}] * 2, "auto", "linux", (2, 2, 0)),
        ([{}], "auto", "linux", (1, 1, 0)),
    ],
)
def test_the_pool_fits_the_cluster(monkeypatch, nodes, device, system, pool):
    monkeypatch.setattr("stepsight.engines.on_ray.sys", SimpleNamespace(platform=system))
    assert pool_size(nodes, device) == pool


@pytest.mark.slow
@on_linux
def test_a_node_is_killed_in_mid_run_and_every_guide_comes_out_once(tmp_path, job, monkeypatch):
    from ray.cluster_utils import Cluster

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    files = write_shards(tmp_path, [2] * 8)
    with kept_at_home("127.0.0.1"):
        cluster, node = Cluster(), {"num_cpus": 1, "resources": {"TPU": 0}, "include_dashboard": False}
        try:
            cluster.add_node(**node)
            second = cluster.add_node(**node)
            stuck = StuckOn(ColourModel(), "colours", log=tmp_path / "stuck", node=second.node_id)

            def kill_when_it_works():
                stuck.wait_until_stuck()
                cluster.remove_node(second, allow_graceful=False)

            with ThreadPoolExecutor(1) as pool:
                killed = pool.submit(kill_when_it_works)
                results = list(run_job(stuck, files, engine="ray", address=cluster.address))
            killed.result()
        finally:
            cluster.shutdown()
    assert results == list(run_job(job, files)) and len(results) == 32


@pytest.mark.slow
@on_linux
class TestOnACluster:
    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def cluster(tmp_path_factory):
        with pytest.MonkeyPatch.context() as patch:
            for name in ("HOME", "STEPSIGHT_CACHE"):
                patch.setenv(name, str(tmp_path_factory.mktemp("ray")))
            patch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
            patch.setenv("OMP_NUM_THREADS", "2")
            patch.setattr("stepsight.engines.on_ray._WORKER_BYTES", 1)
            with connected(None):
                yield

    def test_a_worker_is_killed_in_mid_run_and_every_guide_comes_out_once(self, tmp_path, job):
        files, errors, local_errors = write_shards(tmp_path, [5, 6, 4]), [], []
        Path(files[2]).write_text("{broken\n" + Path(files[2]).read_text())
        dying = Logged(ColourModel(), "colours", log=tmp_path / "deaths", fatal="1-3", deaths=1)
        results = list(run_job(dying, files, engine="ray", output=tmp_path / "out", on_error=errors.append))
        assert Counter(dying.started())["1-3"] == 2
        assert results == list(run_job(job, files, on_error=local_errors.append)) and len(results) == 30
        assert list(map(str, errors)) == list(map(str, local_errors)) != []

    def test_one_file_is_shared_out_and_comes_back_in_order(self, tmp_path):
        files = write_shards(tmp_path, [5])
        assert list(encode(files, model=ColourModel(), engine="ray")) == list(encode(files, model=ColourModel()))

    def test_check_finds_what_it_finds_locally(self, tmp_path):
        page, _ = project(tmp_path, f"{PAGE}\n![](roll/a.jpg)\n\n![](gone.jpg)\n")
        found = check(page, model=ColourModel(), engine="ray")
        assert found == check(page, model=ColourModel()) and [finding.kind for finding in found] == ["missing"]

    def test_a_guide_that_always_kills_its_worker_ends_the_run(self, tmp_path):
        dying = Logged(ColourModel(), "colours", log=tmp_path / "deaths", fatal="0-0", deaths=99)
        with pytest.raises(StepsightError, match=r"shard-0\.jsonl: its worker died 3 times"):
            list(run_job(dying, write_shards(tmp_path, [1]), engine="ray"))

    def test_it_keeps_to_loopback_and_runs_no_usage_reporter(self):
        processes = [process for process in psutil.Process().children(recursive=True) if is_lasting(process)]
        addresses = {ipaddress.ip_address(found.laddr.ip) for each in processes for found in each.net_connections()}
        assert addresses and all((getattr(one, "ipv4_mapped", None) or one).is_loopback for one in addresses)
        assert not any("dashboard.py" in " ".join(process.cmdline()) for process in processes)


def is_lasting(process):
    """Workers come and go."""
    try:
        return not process.name().startswith("ray::") or "Agent" in process.name()
    except psutil.NoSuchProcess:
        return False

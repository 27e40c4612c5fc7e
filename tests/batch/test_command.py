"""`oneshade batch`, with the short forms of the long runs in tests/soak.py."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import oneshade as osh
import soak
from oneshade.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="sends signals")]


def test_views_with_arrays_and_then_nothing_left_to_do(models, tmp_path):
    arguments = ["batch", str(models[0]), "-o", str(tmp_path), "--size", "32x32", "--workers", "1"]
    arguments += ["--views", "3", "--elevation", "0", "--outputs", "color,depth,object_id"]
    first, second = (CliRunner().invoke(main, arguments) for _ in range(2))
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert "Rendered 3 pictures" in first.output and "3 up to date; 0 of 1 model failed" in second.output
    with np.load(tmp_path / "0000/0002.npz") as view:
        assert {"color", "depth", "object_id", "K", "world_to_camera"} <= set(view)
    cameras = json.loads((tmp_path / "0000/cameras.json").read_text()).values()
    assert np.ptp([camera["camera_pose"][1][3] for camera in cameras]) < 1e-9


def test_ctrl_c_ends_the_batch_and_a_worker_that_hangs(models, tmp_path):
    (hang := models[0].with_name("hang.fault")).write_text("hang")
    command = [sys.executable, "-m", "oneshade", "batch", models[0], hang, "-o", tmp_path / "out"]
    command += ["--size", "32x32", "--workers", "1", "--plugin", Path(__file__).with_name("faults.py")]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    ) as process:
        soak.wait_for_pictures(process, tmp_path, 1)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b""  # The worker holds the same pipe.
    assert process.returncode == 130


def test_without_dask_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = CliRunner().invoke(main, ["batch", "spheres", "--scheduler", "unused"])
    assert result.exit_code == 2 and "pip install 'oneshade[dask]'" in result.output


def test_a_killed_batch_is_finished_by_running_it_again(tmp_path):
    soak.batch("webgpu", tmp_path.resolve(), 30)


def test_a_cluster_that_loses_a_worker_gives_the_same_pictures(tmp_path):
    soak.cluster("vulkan", tmp_path.resolve(), 30)


def test_a_result_that_is_lost_just_after_it_was_fetched_still_counts(models, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    options = {
        "processes": False,
        "protocol": "tcp://",
        "dashboard_address": None,
        "scheduler_kwargs": soak.QUIET,
    }
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        fetch = client._gather_remote

        async def fetch_and_lose(*arguments):
            response = await fetch(*arguments)
            for key in response["data"]:
                client._handle_lost_data(key)  # As the scheduler tells it when a worker dies.
            return response

        monkeypatch.setattr(client, "_gather_remote", fetch_and_lose)
        report = osh.render_batch(models[0], tmp_path, size=(8, 8), executor=client.get_executor())
    assert (report.rendered, report.failures) == (1, {})

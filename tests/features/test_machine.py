"""Containers and GPUs, simulated."""

import os
from unittest.mock import Mock

import pytest

from stepsight import machine
from stepsight.errors import StepsightError
from stepsight.features import encoder
from stepsight.features.encoder import Runtime


@pytest.mark.parametrize(
    ("groups", "files", "threads"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/", {"cpu.max": "9900000 100000\n"}, 64),
        ("0::/pod/job", {"pod/cpu.max": "300000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
    ],
)
def test_threads_keep_to_a_containers_quota(tmp_path, monkeypatch, groups, files, threads):
    for name, text in (files | {"cgroup": f"{groups}\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_PROCESS", tmp_path)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "core_quota", machine.core_quota.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert machine.thread_count() == threads


@pytest.mark.parametrize("gpus", [0, 1])
def test_a_gpu_with_an_old_driver(monkeypatch, caplog, gpus):
    import torch

    monkeypatch.setattr(encoder, "_has_nvidia_driver", lambda: True)
    monkeypatch.setattr(encoder, "_best_device", encoder._best_device.__wrapped__)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch, "ones", Mock(side_effect=RuntimeError("The NVIDIA driver is too old.\nUpdate it.")))
    assert Runtime().torch_device == "cpu"
    assert caplog.messages == ["PyTorch cannot use the GPU (The NVIDIA driver is too old.); the CPU is used"] * gpus
    with pytest.raises(StepsightError, match="too old" if gpus else "no such GPU"):
        _ = Runtime(device="cuda").torch_device

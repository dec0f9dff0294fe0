"""How every model runs on ONNX Runtime: one input a core, one memory arena for all, and no telemetry."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias, TypeVar

from threadpoolctl import ThreadpoolController

from stepsight.features.encoder import thread_count

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
import onnxruntime

onnxruntime.disable_telemetry_events()

T = TypeVar("T")
R = TypeVar("R")
Session: TypeAlias = onnxruntime.InferenceSession


def open_session(graph: Path | bytes) -> Session:
    return Session(graph, _session_options(), ["CPUExecutionProvider"])


def in_parallel(function: Callable[[T], R], inputs: Sequence[T]) -> list[R]:
    with _thread_pools().limit(limits=1, user_api="blas"), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, inputs))


def _session_options() -> onnxruntime.SessionOptions:
    _share_one_arena()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # one input a core is faster than all cores on one input
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    options.log_severity_level = 4
    return options


@cache
def _share_one_arena() -> None:
    """An arena for each layer wastes memory, and without any the heap fragments, so that a long run grows."""
    kind, memory = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    as_requested = onnxruntime.OrtArenaCfg({"arena_extend_strategy": 1})
    with suppress(RuntimeError):  # the calling program has registered one, which serves as well
        onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", kind, 0, memory), as_requested)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()

"""Starts or joins a Ray cluster, without the calls to the outside that Ray makes by default."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from ipaddress import ip_address
from unittest.mock import patch

from stepsight.errors import StepsightError
from stepsight.machine import thread_count

_OBJECT_STORE_BYTES = 300_000_000  # it holds results only, never photos
_LOG_LEVEL = "RAY_BACKEND_LOG_LEVEL"


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """A cluster that the calling program has joined already is used as it is, and left running."""
    if not find_spec("ray"):
        raise StepsightError("--engine ray needs the `ray` extra: pip install 'ray[data]==2.61.*'")
    import ray

    if ray.is_initialized():
        yield
        return
    with kept_at_home(_own_address(address) if address else "127.0.0.1"):
        try:
            _start(address)
            yield
        finally:
            ray.shutdown()


@contextmanager
def kept_at_home(own_address: str) -> Iterator[None]:
    """Ray has no option for what is patched here. If a new release renames either, nothing starts."""
    settings = {"RAY_USAGE_STATS_ENABLED": "0", _LOG_LEVEL: os.environ.get(_LOG_LEVEL, "fatal")}
    if ip_address(own_address).is_loopback:
        settings["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # despite its name, it keeps Ray on loopback on Linux too
    with (
        # Ray would find this machine's address by opening a socket towards a public name server.
        patch("ray._private.services.node_ip_address_from_perspective", return_value=own_address),
        # Even with the dashboard and usage statistics off, this server asks the clouds' metadata addresses which
        # cloud it is in. Nothing here needs it.
        patch("ray._private.node.Node.start_api_server"),
        patch.dict(os.environ, settings),
    ):
        yield


def _start(address: str | None) -> None:
    import ray

    own_node = {
        "num_cpus": thread_count(),
        "resources": {"TPU": 0},  # of a TPU, it would ask the metadata address too
        "object_store_memory": _OBJECT_STORE_BYTES,
        "include_dashboard": False,
    }
    try:
        ray.init(address or "local", logging_level=logging.ERROR, log_to_driver=False, **({} if address else own_node))
    except Exception as error:  # Ray has no common class for them
        cause = str(error).strip().partition("\n")[0]
        raise StepsightError(f"Ray {f'at {address}' if address else 'did not start'}: {cause}") from error


def _own_address(address: str) -> str:
    """This machine's address as the head sees it. Ray itself would go on trying a wrong head for minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise StepsightError(
            f"--address {address}: expected the HOST:PORT of the cluster's head, as `ray start` prints"
        )
    try:
        with socket.create_connection((host.strip("[]"), int(port)), timeout=10) as connection:
            return str(connection.getsockname()[0])
    except (OSError, UnicodeError) as error:
        raise StepsightError(
            f"--address {address}: no cluster there: {getattr(error, 'strerror', '') or error}"
        ) from error

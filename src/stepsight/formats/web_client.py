"""The HTTP client for downloads, which goes through the proxy that the environment names."""

from collections.abc import Mapping

import httpx
from socksio import SOCKSError

from stepsight.errors import StepsightError

CONNECTION_ERRORS = (httpx.RequestError, SOCKSError)  # httpx lets the second through


def web_client(seconds_of_silence: float, headers: Mapping[str, str] | None = None) -> httpx.Client:
    headers = {"User-Agent": "stepsight", "Accept-Encoding": "identity", **(headers or {})}
    try:
        return httpx.Client(headers=headers, follow_redirects=True, timeout=seconds_of_silence)
    except (ValueError, httpx.InvalidURL) as error:  # its message may hold the proxy's password
        raise StepsightError(
            "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY: expected an address that starts with http://, https:// or socks5://"
        ) from error

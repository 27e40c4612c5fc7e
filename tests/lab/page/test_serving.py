"""Who the server answers, and what the page asks for."""

import http.client
import os
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

pytestmark = pytest.mark.slow


def test_the_page_asks_nothing_of_any_other_host(lab, process):
    assert len(lab.requests) > 5
    asked = {urlsplit(url).netloc for url in lab.requests if not url.startswith(("data:", "blob:"))}
    assert asked == {urlsplit(process.url).netloc}


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="Reads Linux's table of sockets.")
def test_the_process_has_sockets_only_on_the_loopback_address(lab, process):
    own = {os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()}  # noqa: PTH115
    tables = [path for name in ("tcp", "tcp6", "udp", "udp6") if (path := Path("/proc/net", name)).exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    assert {row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in own} == {"0100007F"}


def test_other_origins_hosts_and_paths_are_refused(process):
    address = urlsplit(process.url)

    def status(path, **headers):
        with closing(http.client.HTTPConnection(address.netloc)) as connection:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status

    assert status(address.path) == status(address.path, Host="localhost:9000") == 200
    assert (
        status(address.path, Host="example.com") == status(address.path, Host="localhost.example.com") == 403
    )
    assert status("/") == status("/wrong/socket") == 403
    assert status(f"{address.path}../server.py") == 404

    socket = f"ws://{address.netloc}{address.path}socket"
    for origin in ("http://example.com", "http://127.0.0.1:1", "null"):
        with pytest.raises(InvalidStatus, match="403"):
            connect(socket, origin=origin, proxy=None)
    with connect(socket, origin=f"http://{address.netloc}", proxy=None) as line:
        line.send('{"type": "resize", "width": -1, "height": 1}')
        assert any("cannot do that" in message for message in line)

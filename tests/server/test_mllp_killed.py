import socket
from contextlib import closing, suppress

import pytest
from hl7.client import MLLPClient

from benchmarks.killing import killed
from core.errors import AtlasError
from server.mllp_process import MllpProcess
from tests.feeding import FedServer
from tests.messaging import admit, codes, result
from tests.services import wait_for


def test_kills_lose_no_acknowledged_message_and_count_none_twice(tmp_path):
    acknowledged, out_by = killed(tmp_path / "workspace", kills=4)
    assert (acknowledged >= 40, out_by) == (True, 0)


def test_the_ports_process_comes_back_after_a_kill_and_ends_with_its_server():
    def sent(message):
        with suppress(ConnectionError), MLLPClient("127.0.0.1", line.port) as client:
            return codes(client.send_message(message)) == ["AA"]

    site = FedServer()
    with closing(MllpProcess(site.workspace, "0.0.0.0", 0)) as line:
        assert line.wait().startswith("127.0.0.1,") and sent(admit())
        line.process.kill()
        line.process.wait()
        wait_for(lambda: sent(result(40)))
        line.process.stdin.close()  # as the server's death does
        assert line.process.wait(30) == 0
    assert site.beds()["A"].sofa == 3


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        line = MllpProcess(FedServer().workspace, "127.0.0.1", taken.getsockname()[1])
        with closing(line), pytest.raises(AtlasError, match="Choose another --mllp"):
            line.wait()

"""Every WebSocket in the routing, in this process, with a Redis of its own."""

import re
import subprocess

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator

from tests.web.processes import wait_for
from webapp import asgi
from webapp.console import wires

PATIENCE_S = 30
PATHS = ["/" + re.sub("<.*?>", "1", str(route.pattern)) for route in asgi.routes]
BAD_TEXTS = [
    *("", "null", "[]", '{"action": "sto', '{"action": "dance"}', '{"action": "close"}', "[" * 1_000_000),
    '{"action": "arm", "seen_s": NaN}',
    '{"action": "jog", "direction": [0, 0, 9]}',
    '{"action": "type-goal", "goal": {"x_m": 1e999}}',
]


@pytest.fixture
def orders(settings, tmp_path_factory):
    """What the first cell's worker would hear."""
    address = tmp_path_factory.mktemp("redis") / "socket"
    command = ["redis-server", "--port", "0", "--unixsocket", address, "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(address.exists)
            settings.REDIS_URL = f"unix://{address}"
            with wires.connect() as connection, connection.pubsub() as subscription:
                subscription.subscribe(wires.orders_channel(1))
                subscription.get_message(timeout=PATIENCE_S)
                yield subscription
        finally:
            server.terminate()


@async_to_sync
async def talk(path, client, frames=(), replies=None):
    """Whether it was accepted. An error in the application is raised here. `replies` gets the texts that it sent."""
    cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in client.cookies.items())
    headers = [(b"host", b"localhost"), (b"origin", b"http://localhost"), (b"cookie", cookie.encode())]
    socket = ApplicationCommunicator(asgi.application, {"type": "websocket", "path": path, "headers": headers})
    await socket.send_input({"type": "websocket.connect"})
    answer = await socket.receive_output(PATIENCE_S)
    for frame in frames:
        await socket.send_input({"type": "websocket.receive", **frame})
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(PATIENCE_S)
    while replies is not None and not socket.output_queue.empty():
        replies.append(socket.output_queue.get_nowait().get("text", ""))
    return answer["type"] == "websocket.accept"


def test_bad_frames_are_refused_and_reach_no_cell_and_a_stop_after_them_does(signed_in, orders):
    frames = [{"bytes": b"\xff"}, *({"text": text} for text in BAD_TEXTS), {"text": '{"action": "stop"}'}]
    replies = []
    assert [path for path in PATHS if not talk(path, signed_in, frames, replies)] == []
    assert sum(reply.startswith('{"refused": ') for reply in replies) == len(frames) - 1
    heard = [wires.Envelope.model_validate_json(orders.get_message(timeout=PATIENCE_S)["data"]) for _ in range(2)]
    assert [envelope.order.action for envelope in heard] == ["stop", "release"]


def test_a_stranger_and_an_unknown_address_are_turned_away(signed_in, client, orders):
    assert [path for path in PATHS if talk(path, client)] == []
    assert not talk("/ws/cells/first", signed_in)

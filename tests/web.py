"""The app inside the test's own process, and its callbacks called as a browser calls them."""

import json
import threading
from contextlib import contextmanager

from app import create_app
from core.access.tokens import add_token
from server.building import ROUTER
from server.listener import listen


def client_of(workspace, network=None, wards=None):
    return create_app(workspace, wards, network).server.test_client()


@contextmanager
def listening(flask):
    """Gives its address, on a real socket."""
    listener = listen(flask, "127.0.0.1", 0)
    (thread := threading.Thread(target=listener.run, daemon=True)).start()
    yield f"http://127.0.0.1:{listener.effective_port}"
    listener.trigger.pull_trigger(lambda: listener.asyncore.close_all(listener._map))
    thread.join(5)
    listener.task_dispatcher.shutdown()


def bearer(workspace, role, ward=None):
    ward = ward or ("North" if role == "screen" else None)
    token = add_token(workspace.database, f"{role} of {ward}", role, ward)
    return {"Authorization": f"Bearer {token}"}


def call(client, output, *inputs, states=(), **request):
    """`output` is Dash's name for the callback; an input or a state is ("id.property", value)."""

    def described(name, *value):
        id, _, prop = name.rpartition(".")
        return {"id": id, "property": prop, **dict(zip(["value"], value, strict=False))}

    outputs = [described(name) for name in output.strip(".").split("...")]
    body = {
        "output": output,
        "outputs": outputs if output.startswith("..") else outputs[0],
        "inputs": [described(*given) for given in inputs],
        "state": [described(*given) for given in states],
        "changedPropIds": [name for name, _ in inputs[:1]],
    }
    return client.post("/_dash-update-component", json=body, **request)


def draw(client, address, **request):
    path, _, query = address.partition("?")
    place = ("_pages_location.pathname", path), ("_pages_location.search", f"?{query}")
    return call(client, ROUTER, *place, **request)


def text_of(response):
    return json.dumps(response.json, ensure_ascii=False)

"""A caller of a deployed server."""

import json
from contextlib import closing
from http.client import HTTPConnection

from deploy.broker.launcher import HOST
from tests.brokers import PATIENCE_SECONDS


def generate(port, token, host=HOST):
    """Send an act to a server on loopback, named `host`. Return the status and the answer."""
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", "Host": host}
    with closing(HTTPConnection(HOST, port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request("POST", "/v1/generate", json.dumps({"act": "?request(area)"}), headers)
        response = connection.getresponse()
        return response.status, json.load(response)

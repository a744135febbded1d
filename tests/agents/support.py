"""What the tests of both frameworks need."""

import asyncio

from tests.brokers import PATIENCE_SECONDS

STUCK = "?request(area)"


class StuckClient:
    """A client that never answers the act `STUCK`, and answers the others as usual."""

    def __init__(self, client):
        self._client, self.stream = client, client.stream
        self.is_stuck = asyncio.Event()

    async def say(self, session, act, domain):
        if act == STUCK:
            self.is_stuck.set()
            await asyncio.Future()
        return await self._client.say(session, act, domain)


def soon(awaitable):
    return asyncio.wait_for(awaitable, PATIENCE_SECONDS)

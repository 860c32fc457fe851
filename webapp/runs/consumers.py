"""The WebSocket that tells pages when a run has changed."""

from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer

from webapp.runs.hints import PAGES_GROUP


def is_from_our_page(scope: dict[str, Any]) -> bool:
    # Browsers send our cookie with a socket that any site opens. Channels' own validator would let in other
    # ports of the same host, so compare the whole origin with the address that was asked for.
    headers = dict(scope["headers"])
    return bool(headers.get(b"origin", b"").partition(b"://")[2] == headers.get(b"host"))


class NoSuchSocket(AsyncJsonWebsocketConsumer):  # type: ignore[misc]  # Channels has no types
    """For any other address, on which Channels' router would raise."""

    async def connect(self) -> None:
        await self.close()


class RunsConsumer(AsyncJsonWebsocketConsumer):  # type: ignore[misc]  # Channels has no types
    async def connect(self) -> None:
        if is_from_our_page(self.scope) and self.scope["user"].is_authenticated:
            await self.channel_layer.group_add(PAGES_GROUP, self.channel_name)
            await self.accept()
        else:
            await self.close()

    async def disconnect(self, code: int) -> None:
        await self.channel_layer.group_discard(PAGES_GROUP, self.channel_name)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """Pages only listen."""

    async def run_changed(self, event: dict[str, Any]) -> None:
        await self.send_json(event["run"])

"""The service behind a `confirmWebhook`."""

import base64
from typing import Any

from support.standin import StandIn

SECRET = "whsec_" + base64.b64encode(b"a signing key that only tests use").decode()
PATH = "/approve"


class Approver(StandIn):
    """Approves everything, until a test gives it another `answer`."""

    def __init__(self) -> None:
        super().__init__()
        self.webhook = f"{self.url}{PATH}?token=in-the-url"
        self.env = {"TOOLBOX_WEBHOOK_SECRET": SECRET}
        self.answer({"approved": True})

    def answer(self, route: Any) -> None:
        self.routes[PATH] = route

    def wait_for_release(self) -> None:
        self.hold(PATH)

    @property
    def questions(self) -> list[Any]:
        return [request.json for request in self.asked(PATH)]

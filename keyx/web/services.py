"""What the routes share."""

import logging
import threading
from typing import Annotated, NoReturn

from anyio import CapacityLimiter
from fastapi import Depends, Request
from prometheus_client import CollectorRegistry

from keyx.client import Client
from keyx.settings import Settings
from keyx.store.database import Database
from keyx.web.desks import Desks
from keyx.web.lanes import Lanes

log = logging.getLogger(__name__)


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.client = Client(home=settings.home, database_url=settings.database_url, broker_url=settings.broker_url)
        self.database = Database(settings)  # With its own connections, which no crowd of writers can use up.
        self.lanes = Lanes(settings)
        self.desks = Desks()
        self.registry = CollectorRegistry()
        # Threads of their own, so that slow uploads take none from other requests, and a probe waits for none.
        self.uploads, self.probes = CapacityLimiter(4), CapacityLimiter(4)
        self._unsettled = threading.Event()
        threading.Thread(target=self._keep_settling, daemon=True).start()

    def settle_soon(self) -> None:
        """Bring stored lists in line with the block list. Workers finish what this process leaves."""
        self._unsettled.set()

    def close(self) -> None:
        self.lanes.close()
        self.client.close()
        self.database.close()

    def _keep_settling(self) -> NoReturn:
        while True:
            self._unsettled.wait()
            self._unsettled.clear()
            try:
                self.client.labels.settle()
            except Exception as error:
                log.warning("the block list is left for a worker to apply: %s", error)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Shared = Annotated[Services, Depends(_services)]

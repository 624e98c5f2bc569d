"""What the routes share."""

from prometheus_client import CollectorRegistry

from keyx.client import Client
from keyx.settings import Settings
from keyx.store.database import Database


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.client = Client(home=settings.home, database_url=settings.database_url, broker_url=settings.broker_url)
        self.database = Database(settings)
        self.database.check()
        self.registry = CollectorRegistry()

    def close(self) -> None:
        self.client.close()
        self.database.close()

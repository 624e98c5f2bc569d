"""The routes, put together behind the guard."""

from fastapi import FastAPI

from keyx.errors import Unavailable
from keyx.web.envelope import Envelope
from keyx.web.guard import Guard, token_of
from keyx.web.problems import Problem
from keyx.web.services import Services


def create_app(services: Services) -> FastAPI:
    app = FastAPI(title="keyx", docs_url=None, redoc_url=None, redirect_slashes=False)

    @app.get("/healthz")
    def health() -> dict[str, str]:
        try:
            services.database.now()
        except Unavailable:
            raise Problem(503, "the database cannot be used") from None
        return {"status": "ok"}

    app.add_middleware(Guard, token_of(services.settings))
    app.add_middleware(Envelope, services.registry)
    return app

"""The routes and the pages, put together behind the guard."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from keyx.errors import KeyxError
from keyx.web import problems
from keyx.web.envelope import Envelope
from keyx.web.guard import PAGES, Guard, token_of
from keyx.web.routes import documents, extraction, operations, reviews, submissions
from keyx.web.services import Services

_STATIC = Path(__file__).parent / "static"


def create_app(services: Services) -> FastAPI:
    app = FastAPI(
        title="keyx",
        version=version("keyx"),
        summary="Keyphrases for digital repositories. Every error is application/problem+json.",
        docs_url=None,  # FastAPI's own pages load their scripts from other sites.
        redoc_url=None,
        redirect_slashes=False,
        responses={"default": {"model": problems.ProblemDocument, "description": "What was wrong"}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.services = services
    for module in (submissions, documents, extraction, reviews, operations):
        app.include_router(module.router)
    for path in PAGES:
        app.add_api_route(path, _page, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (HTTPException, RequestValidationError, KeyxError):
        app.add_exception_handler(kind, problems.answer)
    app.add_middleware(Guard, token_of(services.settings))
    app.add_middleware(Envelope, services.registry)
    _complete(app.openapi())
    return app


async def _page() -> FileResponse:
    return FileResponse(_STATIC / "index.html")


def _complete(schema: dict[str, Any]) -> None:
    """Add what FastAPI cannot see: the guard's token, and the errors' media type."""
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}, {}]  # A server on loopback may have none.
    problem = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
    for operations_of_path in schema["paths"].values():
        for operation in operations_of_path.values():
            operation["responses"]["default"]["content"] = problem

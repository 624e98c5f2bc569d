"""A real `keyx serve`, for the tests and the benchmark."""

import httpx

from tests.service.servers import free_port, until

TOKEN = "s3cret-token-of-the-tests"


class Api(httpx.Client):
    def __init__(self, site, *options, token=TOKEN, **environment):
        port = free_port()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False)
        self.site, self.port, self.url = site, port, f"http://127.0.0.1:{port}"
        self.process = site.start("serve", "--port", port, *options, KEYX_API_TOKEN=token, **environment)
        until(lambda: self.is_up() or self.process.poll() is not None)
        assert self.process.poll() is None, site.log.read_text()

    def is_up(self):
        try:
            return self.get("/healthz").is_success
        except httpx.TransportError:
            return False


def problem(response, status):
    """The fields that a problem document blames."""
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    body = response.json()
    assert body["status"] == status and body["title"] and body["detail"]
    return [cause["field"] for cause in body["errors"]]

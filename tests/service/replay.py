"""An OAI-PMH server on loopback, which pages through its records and misbehaves on request."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PAGE = 2


def response(body, date="2024-06-10T12:00:00Z"):
    namespace = "http://www.openarchives.org/OAI/2.0/"
    return f"<OAI-PMH xmlns='{namespace}'><responseDate>{date}</responseDate>{body}</OAI-PMH>".encode()


def error(code, status=200):
    return status, {}, response(f"<error code='{code}'>Sorry</error>")


def record(number, stamp="2024-06-01", title="Tidal energy", subject="tides", deleted=False):
    header = f"<identifier>oai:r:123/{number}</identifier><datestamp>{stamp}</datestamp>"
    if deleted:
        return stamp, f"<record><header status='deleted'>{header}</header></record>"
    fields = f"<title>{title}</title><subject>{subject}</subject><language>en</language>"
    metadata = f"<metadata><dc xmlns='http://purl.org/dc/elements/1.1/'>{fields}</dc></metadata>"
    return stamp, f"<record><header>{header}</header>{metadata}</record>"


class Replay:
    """`faults[n]` lists what the next requests for page n get: an answer, or a function of the right body."""

    def __init__(self, count=6):
        self.records = {number: record(number) for number in range(count)}
        self.granularity = "YYYY-MM-DDThh:mm:ssZ"
        self.day = "2024-06-10"
        self.faults = {}
        self.requests = []
        self.credentials = []
        replay = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                replay.credentials.append(self.headers["Authorization"])
                status, headers, body = replay._answer(dict(parse_qsl(urlsplit(self.path).query)))
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # Some tests kill the harvester.
        self.url = f"http://127.0.0.1:{self._server.server_port}/oai"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def pages(self):
        """The numbers of the pages asked for since the last call."""
        lists, self.requests = [r for r in self.requests if r["verb"] == "ListRecords"], []
        return [int(request.get("resumptionToken", "0")[0]) for request in lists]

    def _answer(self, arguments):
        self.requests.append(arguments)
        if arguments["verb"] == "Identify":
            return 200, {}, response(f"<Identify><granularity>{self.granularity}</granularity></Identify>")
        if "resumptionToken" in arguments and len(arguments) > 2:
            return error("badArgument")
        page, _, since = arguments.get("resumptionToken", f"0 +/&{arguments.get('from', '')}").partition(" +/&")
        page = int(page)
        found = [xml for stamp, xml in self.records.values() if stamp >= since[:10]]
        token = f"{page + 1} +/&amp;{since}" if (page + 1) * PAGE < len(found) else ""
        listed = f"{''.join(found[page * PAGE :][:PAGE])}<resumptionToken>{token}</resumptionToken>"
        date = f"{self.day}T12:0{page}:00Z"
        body = response(f"<ListRecords>{listed}</ListRecords>" if found else "<error code='noRecordsMatch'/>", date)
        fault = self.faults[page].pop(0) if self.faults.get(page) else (200, {}, body)
        return fault(body) if callable(fault) else fault

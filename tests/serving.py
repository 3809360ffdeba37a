"""A real `ridgefind serve` on a free loopback port."""

import http.client
import json
import shutil
import signal
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from commands import PATIENCE, RIDGEFIND


class Server:
    def __init__(self, url, folder):
        self.url, self.folder, self.address = url, folder, urlsplit(url).netloc

    def request(self, path, body=None, **headers):
        """GET, or POST if there is a body. Returns the status and the content."""
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection(self.address, timeout=PATIENCE)) as connection:
            connection.request("GET" if body is None else "POST", path, data, headers)
            response = connection.getresponse()
            content = response.read()
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.loads(content) if is_json else content


@contextmanager
def serving(archive, place):
    """Serve a copy of the archive."""
    folder = shutil.copytree(archive.folder, place / "archive")
    command = [RIDGEFIND, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process.stdout.readline().strip(), folder)
        finally:
            process.send_signal(signal.SIGTERM)

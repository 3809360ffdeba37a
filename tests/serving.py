"""A real `ridgefind serve` on a free loopback port."""

import http.client
import json
import shutil
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from commands import PATIENCE, RIDGEFIND


class Server:
    def __init__(self, folder):
        self.folder, self.address = folder, ":0"

    def start(self):
        """Serve the folder, on the same port as before if there was one."""
        command = [RIDGEFIND, "serve", "--port", self.address.split(":")[1]]
        self._process = subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, text=True
        )
        self.url = self._process.stdout.readline().strip()
        self.address = urlsplit(self.url).netloc

    def stop(self):
        self._process.terminate()
        self._process.communicate()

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
def serving(folder, place):
    """Serve a copy of an indexed folder."""
    server = Server(shutil.copytree(folder, place / "archive"))
    server.start()
    try:
        yield server
    finally:
        if server._process.returncode is None:
            server.stop()

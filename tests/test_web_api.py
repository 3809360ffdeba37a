"""The JSON API, and what the server refuses."""

import base64
import io
import zipfile

import pytest
from commands import invoke, records
from PIL import Image
from serving import serving


@pytest.fixture(scope="module")
def server(archive, tmp_path_factory):
    with serving(archive.folder, tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture
def session(server):
    path = f"/api/sessions/{server.request('/api/sessions', {})[1]['session']}"
    image = base64.b64encode((server.folder / "examples/lamp.png").read_bytes()).decode()
    assert server.request(f"{path}/search", {"image": image, "name": "lamp"})[0] == 200
    return path


def test_it_gives_the_hits_that_the_command_line_gives(server, session):
    expected = records(invoke("search", "examples/lamp.png", "--json", cwd=server.folder))
    hits = server.request(f"{session}/hits?band=hit")[1]
    assert [(hit["box"], hit["score"]) for hit in hits] == [
        (hit["box"], hit["score"]) for hit in expected
    ]
    assert sum(server.request(session)[1]["sheets"].values()) == len(expected)
    assert max(Image.open(io.BytesIO(server.request(hits[0]["thumbnail"])[1])).size) == 160


@pytest.mark.parametrize(("kind", "member"), [("marked", "plant-01.pdf"), ("coco", "lamp.json")])
def test_an_export_of_several_files_is_a_zip(server, session, kind, member):
    packed = zipfile.ZipFile(io.BytesIO(server.request(f"{session}/export/{kind}")[1]))
    assert any(name.endswith(member) for name in packed.namelist())


def test_it_listens_on_loopback_and_answers_to_its_own_names(server):
    host, port = server.address.split(":")
    assert host == "127.0.0.1"
    local = f"localhost:{port}"
    assert server.request("/api/sheets", Host=local, Origin=f"http://{local}")[0] == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "drawings.example"},
        {"Host": "localhost.example"},
        {"Host": "192.0.2.1"},
        {"Host": "["},
        {"Origin": "http://drawings.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
def test_foreign_headers_are_refused(server, headers):
    assert server.request("/api/sheets", **headers)[0] == 403
    assert server.request("/api/sessions", {}, **headers)[0] == 403


@pytest.mark.parametrize(
    "path",
    [
        "/sheets/plant-01.pdf",
        "/.ridgefind/index.json",
        "/../server.py",
        "/%2e%2e/server.py",
        "/api/sheets/examples%2flamp.png/picture",
        "/api/sessions/unknown",
    ],
)
def test_nothing_is_served_but_the_page_and_the_index(server, path):
    assert server.request(path)[0] == 404


def test_a_huge_upload_is_refused_unread(server, session):
    before = server.request(session)
    assert server.request(f"{session}/search", b"", **{"Content-Length": str(1 << 30)})[0] == 413
    assert server.request(session) == before


def test_an_upload_of_untold_length_is_cut_off(server, session):
    assert server.request(f"{session}/search", iter([b" " * (1 << 20)] * 32 + [b"{}"]))[0] == 413


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("search", b"[1]"),
        ("search", b"{"),
        ("search", {}),
        ("search", {"image": "bm90IGEgcGljdHVyZQ=="}),
        ("search", {"saved": "../index"}),
        ("mark", {"hit": -1, "right": True}),
        ("mark", {"hit": 0, "right": "no"}),
        ("threshold", {"value": "nan"}),
        ("save", {"name": " "}),
        ("undo", {}),
    ],
    ids=str,
)
def test_a_bad_request_gets_its_cause_and_loses_nothing(server, session, action, body):
    before = server.request(session)
    status, answer = server.request(f"{session}/{action}", body)
    assert (status, list(answer)) == (400, ["error"])
    assert server.request(session) == before


def test_a_port_in_use_gets_one_line(server):
    result = invoke("serve", "--port", server.address.split(":")[1], cwd=server.folder)
    assert result.returncode == 2
    assert "try another --port" in result.stderr

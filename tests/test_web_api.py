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


@pytest.fixture(scope="module")
def lamps(server):
    """The fields that name a take-off of lamps, its symbol and a sheet."""
    image = base64.b64encode((server.folder / "examples/lamp.png").read_bytes()).decode()
    example = server.request("/api/examples", {"image": image})[1] | {"name": "lamp"}
    state = server.request("/api/takeoffs", {"name": "../Lamps"})[1]
    state = server.request("/api/takeoff/add", state | {"symbols": [example]})[1]
    sheet = next(iter(state["sheets"]))
    seen = {key: state[key] for key in ("takeoff", "version")}
    return seen | {"symbol": state["symbols"][0]["key"], "sheet": sheet}


@pytest.mark.parametrize(
    ("action", "body", "status"),
    [
        ("remove", {"version": "earlier"}, 409),
        ("remove", {"version": None}, 400),
        ("remove", {"takeoff": "Lamps"}, 410),
        ("remove", {"symbol": "another"}, 400),
        ("export/xlsx", {"version": "earlier"}, 409),
        ("export/xlsx", {"total": 100_000}, 409),
        ("export/xlsx", {"by": "colour"}, 400),
        ("export/docx", {}, 404),
        ("add", {"symbols": [1]}, 400),
        ("add", {"symbols": [{"name": "a", "example": "unknown"}]}, 404),
        ("mark", {"hits": [{"sheet": "unknown", "point": [1, 1]}], "right": True}, 404),
        ("mark", {"hits": 7, "right": True}, 400),
        ("add-area", {"name": "a", "polygon": [[0, 0], [1, "x"], [2, 0]]}, 400),
        ("remove-area", {"area": -1}, 400),
        ("filters", {"paths": ["nowhere"]}, 400),
        ("filters", {"paths": "*.pdf"}, 400),
        ("revise", {"old": "unknown"}, 400),
        ("take-offer", {}, 400),
        ("totals", {"by": "tag", "fold": "no parentheses"}, 400),
    ],
    ids=str,
)
def test_a_bad_or_stale_request_leaves_a_take_off_as_it_was(server, lamps, action, body, status):
    before = server.request("/api/takeoff/state", lamps)
    refused, answer = server.request(f"/api/takeoff/{action}", lamps | body)
    assert (refused, list(answer)) == (status, ["error"])
    assert server.request("/api/takeoff/state", lamps) == before

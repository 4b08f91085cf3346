import msgspec
import pytest

from tests.support import run


def test_http_mirrors_the_library(demo_server, demo_model):
    for operation, text in (("complete", "new y"), ("related", "tent")):
        expected = getattr(demo_model, operation)(text, 3)
        reply = demo_server.get(f"/v1/{operation}", params={"q": text, "k": 3}).json()
        assert reply["query"] == text and len(expected) == 3
        assert [s["text"] for s in reply["suggestions"]] == [s.text for s in expected]


@pytest.mark.parametrize(
    ("method", "target", "status"),
    [
        ("GET", "/v1/complete", 400),
        ("GET", "/v1/complete?q=a&k=0", 400),
        ("GET", "/v1/complete?q=a&k=many", 400),
        ("GET", "/v1/complete?q=" + "a" * 1001, 400),
        ("GET", "/v1/related?q=a&method=magic", 400),
        ("GET", "/v2/complete", 404),
        ("DELETE", "/v1/complete", 405),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_get_json_errors(demo_server, method, target, status):
    reply = demo_server.request(method, target)
    assert reply.status_code == status and reply.json()["error"]


def test_openapi_describes_the_parameters(demo_server):
    document = msgspec.json.decode(demo_server.get("/openapi.json").content)
    parameters = document["paths"]["/v1/complete"]["get"]["parameters"]
    assert {p["name"]: p["required"] for p in parameters}.items() >= {("q", True), ("k", False)}


def test_a_port_in_use_is_refused(demo_server, demo_model):
    result = run("serve", demo_model.folder, "--port", demo_server.base_url.port)
    assert result.returncode == 1 and "Cannot listen" in result.stderr

"""A rare query, an email address and a blocked phrase, planted where every feature looks."""

import re
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pytest

import trodden
from tests.support import serving, sessions
from trodden.cli import main
from trodden.demo.feed import READER

SECRETS = re.compile("zebrafish|quokka|recalled", re.IGNORECASE)
PLANTED = {"tent zebrafish": 2, "tent quokka@mail.example": 30, "tent recalled": 30}
# No probe holds a whole secret, since replies echo the text that was sent.
PROBES = ["", "t", "tent", "tent ", "tent z", "zebraf", "tent quok", "recal", "tent recal", "tnet"]


@pytest.fixture(scope="module")
def site(tmp_path_factory, demo_log):
    rows = []
    for query, users in (PLANTED | {"tent orchid": 30}).items():
        for page in ("tents", query.split()[1]):
            start, click = datetime(2026, 9, 1, 9), f"https://shop.example/{page}"
            rows += sessions(["tent", query, "tent pegs"], users // 2, start=start, click=click)
    log = pa.concat_tables([demo_log, pa.Table.from_pylist(rows)], promote_options="permissive")
    folder = tmp_path_factory.mktemp("privacy")
    pa.parquet.write_table(log, folder / "log.parquet")
    trodden.build(folder / "log.parquet", folder / "model")
    trodden.block(folder / "model", "recalled")
    return folder


def assert_discreet(shown):
    assert not SECRETS.search(shown)
    assert "orchid" in shown  # planted in the same way, so the probes do reach that far


def test_no_endpoint_or_log_line_reveals_them(site):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with serving(site / "model", "--access-log", **output) as client:
        paths = client.get("/openapi.json").json()["paths"]
        replies = [client.get("/")]
        for text in [*PROBES, "https://shop.example/tents"]:
            for extra in ({}, {"match": "prefix"}, {"method": "hitting-time"}, {"recent": "tent"}):
                for path, methods in paths.items():
                    names = {p["name"] for p in methods.get("get", {}).get("parameters", ())}
                    if "get" in methods and extra.keys() <= names:
                        sent = {"q": text, "url": text, "page": text, "k": 100} | extra
                        replies.append(
                            client.get(path, params={n: sent[n] for n in names & sent.keys()})
                        )
            suggest = {
                "s": {"prefix": text, "completion": {"field": "suggest", "size": 100, "fuzzy": {}}}
            }
            replies.append(client.post("/_search", json={"suggest": suggest}))
            requests = [{"indexName": "suggestions", "query": text, "hitsPerPage": 100}]
            replies.append(client.post("/1/indexes/*/queries", json={"requests": requests}))
        for query in PLANTED:
            client.get("/v1/complete", params={"q": query})
        replies += [client.get("/metrics"), client.get("/v1/model")]
        client.process.terminate()
        logged = client.process.communicate()[0]
    assert "/v1/complete" in logged
    assert_discreet(logged + "".join(reply.text for reply in replies))


def test_no_export_or_report_reveals_them(site, capfd):
    model, out = str(site / "model"), site / "out"
    out.mkdir()
    for name in ("bulk.ndjson", "solr.txt", "sheet.csv"):
        main(["export", model, "-o", str(out / name)])
    main(["related-all", model, "-o", str(out / "related.csv")])
    main(["inspect", model])
    main(["evaluate", str(site / "log.parquet"), "--html", str(out / "report.html")])
    assert_discreet("".join([*capfd.readouterr(), *(path.read_text() for path in out.iterdir())]))


def test_asking_for_a_rare_query_does_not_measure_it(site):
    model = trodden.open(site / "model")
    assert model.unit_strength("tent zebrafish") == model.unit_strength("tent never searched") == 0
    assert model.when("zebrafish") is None


def test_a_blocked_phrase_leaves_the_feed_too(tmp_path):
    shutil.copytree(Path(__file__).parent / "format-1/model", tmp_path, dirs_exist_ok=True)
    model = trodden.open(tmp_path)
    story = model.recommend(READER)[0]
    phrases = [story.phrases[0], model.profile(READER).interests[0].text]
    trodden.block(tmp_path, phrases)
    model = trodden.open(tmp_path)
    shown = repr([model.recommend(READER), model.profile(READER), model.rank([story.item])])
    assert len(model.recommend(READER)) == 10
    assert not any(phrase.lower() in shown.lower() for phrase in phrases)

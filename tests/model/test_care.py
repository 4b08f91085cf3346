import shutil
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trodden
from tests.support import START, run, searched, texts
from trodden.logs.people import person_of


def table(rows):
    return pa.Table.from_pylist(rows)


def test_an_update_equals_one_build_over_everything(build, demo_log, demo_model, same_answers):
    folder = build(demo_log[:25_000]).folder
    trodden.update(folder, demo_log[25_000:])
    again = trodden.update(folder, [demo_log[25_000:], demo_log[:25_000]])
    assert again.report.searches == demo_model.report.searches
    same_answers(again, demo_model)


def test_settings_persist_and_come_from_a_file(build, tmp_path):
    (tmp_path / "trodden.toml").write_text("min-users = 6\nretention_days = 30\n")
    folder = build(searched("tent", 7), config=tmp_path / "trodden.toml", retention_days=9).folder
    updated = trodden.update(folder, table(searched("tea", 5)))
    assert texts(updated.complete("t")) == ["tent"]
    assert updated.snapshot.meta("search")["settings"]["retention_days"] == 9
    assert texts(trodden.update(folder, min_users=3).complete("t")) == ["tent", "tea"]


def test_retention_counts_from_the_newest_believable_event(build):
    folder = build(searched("tinsel", time=START), retention_days=30).folder
    later = searched("tent", time=START + timedelta(days=40))
    model = trodden.update(folder, table(later + searched("tea", 1, time=datetime(2099, 1, 1))))
    assert texts(model.complete("t")) == ["tent"]
    assert "tinsel" not in str([pq.read_table(p)["query"] for p in folder.glob("events/search/*")])


def test_forget_leaves_no_trace_in_any_file(build):
    mine = [
        {"query": q, "user": "pat", "session": "s", "click": "clinic"} for q in ("zebrafish", "tea")
    ]
    before_signing_in = [{"query": "quokka", "session": "s"}]
    model = build(mine + before_signing_in + searched("tea", 2) + searched("tent"))
    person = np.uint64(person_of(model.snapshot.secret, "pat")).tobytes()
    assert texts(model.complete("te")) == ["tent", "tea"]
    assert trodden.forget(model.folder, "pat") == ["search"]
    assert texts(trodden.open(model.folder).complete("te")) == ["tent"]
    for path in filter(lambda path: path.is_file(), model.folder.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".parquet":
            content += str(pq.read_table(path).to_pylist()).encode()
        assert not any(trace in content for trace in (b"zebrafish", b"quokka", b"clinic", person))
    assert "does not know" in run("forget", model.folder, "--user", "pat").stdout


def test_forgetting_the_last_user_leaves_an_empty_model(build):
    folder = build(
        [{"query": "tent", "user": "pat", "time": START, "click": "a"}], min_users=1
    ).folder
    trodden.forget(folder, "pat")
    model = trodden.open(folder)
    model.warm()
    assert model.complete("") == model.complete("tent") == []


def test_blocks_apply_at_once_outlive_builds_and_can_be_undone(build, tmp_path):
    rows = [row for q in ("tent", "Tent-Pegs", "tents", "tea") for row in searched(q, click="a")]
    folder = build(rows, skip_rules=["variants"]).folder
    (tmp_path / "phrases.txt").write_text("TENT\r\n\r\nother\r\n", encoding="utf-16")
    assert run("block", folder, "--file", tmp_path / "phrases.txt").returncode == 0
    for model in (
        trodden.open(folder),
        trodden.build(table(rows), folder, skip_rules=["variants"]),
    ):
        assert sorted(texts(model.complete("te", 2))) == ["tea", "tents"]
        assert sorted(texts(model.complete_many(["te"], match="prefix")[0])) == ["tea", "tents"]
        assert texts(model.related("tea")) == ["tents"]
    assert "blocked phrase 'tent'" in run("inspect", folder, "tent pegs").stdout
    assert run("block", folder).stdout == "other\ntent\n"
    assert trodden.unblock(folder, "Tent") == ["other"]
    assert len(trodden.open(folder).complete("te")) == 4


def test_a_new_site_starts_from_curated_suggestions(tmp_path):
    (tmp_path / "curated.txt").write_text("Tent pegs\ntea pot\n")
    model = trodden.build([], tmp_path / "model", curated=tmp_path / "curated.txt")
    assert sorted(texts(model.complete("te"))) == ["Tent pegs", "tea pot"]
    (tmp_path / "curated.txt").write_text("teddy\n")
    model = trodden.update(model.folder, table(searched("tent", 9)))
    assert texts(model.complete("te", match="prefix")) == ["tent", "tea pot", "Tent pegs"]
    model = trodden.update(model.folder, curated=tmp_path / "curated.txt")
    assert texts(model.complete("te", match="prefix")) == ["tent", "teddy"]


def test_an_update_needs_the_retained_events(build, tmp_path):
    folder = build(searched("tent")).folder
    shutil.rmtree(folder / "events")
    with pytest.raises(trodden.ModelError, match="retained events"):
        trodden.update(folder, table(searched("tea")))
    with pytest.raises(trodden.ModelError, match="no model"):
        trodden.update(tmp_path / "nowhere")
    assert texts(trodden.open(folder).complete("t")) == ["tent"]


def test_a_server_log_without_searches_starts_a_model_but_never_empties_one(tmp_path):
    log, folder = tmp_path / "access.log", tmp_path / "model"
    log.write_text(
        '192.0.2.1 - - [02/Mar/2026:09:00:00 +0000] "GET / HTTP/1.1" 200 1 "-" "Firefox"\n'
    )
    assert "no searches yet" in trodden.build(log, folder, query_parameter="q").report.advice
    assert texts(trodden.update(folder, table(searched("tent"))).complete("t")) == ["tent"]
    with pytest.raises(trodden.InputError, match="no searches"):
        trodden.build(log, folder, query_parameter="q")

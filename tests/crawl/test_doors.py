"""The commands and the endpoint."""

import json

import pytest

from tests.crawl.sites import Reply, page
from trodden.cli import main
from trodden.demo import crawl as demo


@pytest.fixture
def command(capsys):
    def command(*arguments):
        main([*map(str, arguments)])
        return capsys.readouterr().out

    return command


def test_a_crawl_answers_a_question(command, output, tmp_path):
    with demo.serving(demo.generate()) as seeds:
        options = "--target", demo.TARGET, "--budget", 70, "--delay", 0, "-o", output
        assert "Crawled   70 pages" in command("crawl", "run", *seeds, *options)
    command("answers", "build", output, "-o", tmp_path / "model", "--lexical-only")
    answer = command("answers", "ask", tmp_path / "model", demo.SHOWCASE_QUESTION)
    assert "Fill the kettle" in answer and f"{seeds[0]}questions/0" in answer


def test_a_crawl_that_gets_nothing_says_why(command, output, serve):
    site = serve({"/robots.txt": Reply("User-agent: *\nDisallow: /")})
    with pytest.raises(SystemExit, match=r"No seed could be fetched: robots\.txt"):
        command("crawl", "run", site.url, "--target", "Recipe", "--delay", 0, "-o", output)


def test_extract_reads_on_past_a_refused_page(command, tmp_path, capsys):
    (tmp_path / "a.html").write_text("<div>" * 500_000)
    (tmp_path / "b.html").write_text(page(type="Recipe\\u001b"))
    assert "json-ld: Recipe\ufffd" in command("crawl", "extract", tmp_path / "b.html")
    with pytest.raises(SystemExit, match=r"a\.html: The page takes over 1 s"):
        command("crawl", "extract", tmp_path, "--target", "*", "--json")
    assert json.loads(capsys.readouterr().out)["relevant"] is True


def test_simulate_compares_and_plots(command, tmp_path):
    files = [tmp_path / name for name in ("index", "network", "labels")]
    files[0].write_text(
        "".join(f"{n}\thttp://h{n // 50}.test/{n % 50 or ''}\n" for n in range(200))
    )
    links = (range(home, home + 50) for home in range(0, 200, 50))
    files[1].write_text("".join("\t".join(map(str, ids)) + "\n" for ids in links))
    files[2].write_text("".join(f"{n}\n" for n in range(151, 200)))
    plot = tmp_path / "harvest.svg"
    result = json.loads(command("crawl", "simulate", *files, "--plot", plot, "--json"))
    assert result["budget"] == 20 and "classifier only" in plot.read_text()
    assert sum(result["found"]["bandit"]) > sum(result["found"]["breadth-first"])


def test_posted_html_is_extracted(demo_server):
    reply = demo_server.post("/v1/extract", json={"html": page(type="Event"), "target": "Movie"})
    item = {"type": "Event", "properties": {}, "syntax": "json-ld"}
    assert reply.json() == {"items": [item], "relevant": False}
    assert demo_server.post("/v1/extract", json={"html": "<div>" * 200_000}).status_code == 400

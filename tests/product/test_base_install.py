"""Without the extras, a command works or names the extra that it needs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.product import example_files

# Python refuses to import a module whose entry is None.
SCRIPT = """
import json, shlex, sys
sys.modules |= dict.fromkeys(sys.argv[1].split())
from trodden.cli import main

endings = {}
for line in sys.argv[2:]:
    try:
        endings[line] = main(shlex.split(line))
    except SystemExit as stop:
        endings[line] = str(stop.code)
print(json.dumps(endings))
"""
OF_THE_EXTRAS = """ada_url aiohttp dask distributed huggingface_hub lightgbm matplotlib onnxruntime
    protego scipy scrapy selectolax sklearn spacy tantivy tokenizers twisted warcio"""
NEEDS = {
    "build searches.csv -o built": None,
    "evaluate related searches.csv": None,
    "export model -o all.csv": None,
    "graph papers.tsv olap --source paper --target title --keywords": None,
    "when model christmas --plot year.svg": None,
    "feed train ml-latest-small --items new-items.csv -o built": None,
    "feed train events.csv -o other": "feed",
    "feed recommend built reader-1": None,
    "feed rank built --candidates bids.csv": None,
    "inspect stored": None,
    "verify stored": None,
    "forget stored --user nobody": None,
    "crawl simulate index.tsv network.tsv labels.txt --runs 1": None,
    "when model christmas --plot year.png": "plot",
    "build suchen.csv -o other --cluster local": "cluster",
    "feed train events.csv -o other --cluster local": "cluster",
    "build searches.csv -o other --ner en_core_web_sm": "ner",
    "feed evaluate events.csv": "feed",
    "dwell train views.csv -o other": "feed",
    "dwell predict stored new-page.html": "feed",
    "answers build forum.csv -o other": "answers",
    "answers ask stored tent": "answers",
    "answers rank stored forum.csv": "answers",
    "answers evaluate stored questions.csv": "answers",
    "crawl extract new-page.html": "crawl",
    "crawl run http://127.0.0.1:9/ --target Recipe": "crawl",
}


def test_a_command_works_or_names_its_extra(tmp_path, demo_log):
    example_files.write(tmp_path, demo_log, "http://127.0.0.1:9/", "http://127.0.0.1:9/")
    shutil.copytree(Path(__file__).with_name("format-1") / "model", tmp_path / "stored")
    command = [sys.executable, "-c", SCRIPT, OF_THE_EXTRAS, *NEEDS]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-2000:]
    advice = 'Error: This needs the {0} extra. In a clone: pip install ".[{0}]"'
    expected = {line: extra and advice.format(extra) for line, extra in NEEDS.items()}
    assert json.loads(run.stdout.splitlines()[-1]) == expected

"""Schemathesis sends valid and invalid requests to every operation in the OpenAPI document."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.server.models import ADMIN, ADMIN_KEY
from tests.support import serving
from trodden.demo import answers, feed

EXAMPLES = os.environ.get("TRODDEN_FUZZ_EXAMPLES", "10")


def test_no_request_makes_the_server_fail(demo_model, tmp_path):
    folder = shutil.copytree(demo_model.folder, tmp_path / "model")
    answers.build(folder)
    feed.build_feed(folder, print)
    with serving(folder, "--events", env=os.environ | {"TRODDEN_ADMIN_KEY": ADMIN_KEY}) as server:
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run"),
            f"{server.base_url}/openapi.json",
            *("--checks", "not_a_server_error"),
            *("--phases", "fuzzing", "--mode", "all", "--max-examples", EXAMPLES, "--seed", "0"),
            *("--header", f"Authorization: {ADMIN['authorization']}", "--no-shrink"),
            *("--suppress-health-check", "all", "--request-timeout", "60"),
        ]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr

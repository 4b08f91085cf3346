"""A real OpenSearch node, on loopback and without plug-ins, loaded from `trodden export`."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import lucene
from benchmarks.load import Server, free_port, running

INDEX = "suggestions"
HEAP = "2g"


@contextmanager
def node(data: Path) -> Iterator[Server]:
    """Run a node on a copy of this data folder, or on a new one that then becomes it."""
    environment = lucene.opensearch()
    home, port = environment / "libexec/opensearch", free_port()
    with TemporaryDirectory(prefix="opensearch-") as name:
        work = Path(name)
        # The package's own folder may not be writable, and the node writes beside its programs.
        shutil.copytree(home, work, ignore=shutil.ignore_patterns("logs"), dirs_exist_ok=True)
        for folder in ("logs", "plugins", "tmp"):
            (work / folder).mkdir(exist_ok=True)
        if data.exists():
            shutil.copytree(data, work / "data")
        settings = {
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        options: dict[str, Any] = {
            "env": {
                "PATH": os.defpath,
                "OPENSEARCH_JAVA_HOME": str(environment / "lib/jvm"),
                "OPENSEARCH_JAVA_OPTS": f"-Xms{HEAP} -Xmx{HEAP}",
                "OPENSEARCH_TMPDIR": str(work / "tmp"),
            },
            "cwd": work,
        }
        if os.geteuid() == 0:  # It must run as an ordinary user.
            options["user"] = "nobody"
            for path in [work, *work.rglob("*")]:
                shutil.chown(path, "nobody")
        command = [work / "bin/opensearch", *(f"-E{k}={v}" for k, v in settings.items())]
        index = INDEX if data.exists() else ""
        ready = f"/_cluster/health/{index}?wait_for_status=yellow"
        with running(command, port, ready, **options) as server:
            yield server
        if not data.exists():
            shutil.copytree(work / "data", data)


def load_export(server: Server, bulk: Path) -> None:
    """Load a bulk export with its mapping, as one segment, which is the fastest to search."""
    client = server.client
    mapping = json.loads(bulk.with_suffix(".mapping.json").read_text())
    mapping["settings"] |= {"refresh_interval": -1, "requests.cache.enable": False}
    client.put(f"/{INDEX}", json=mapping).raise_for_status()
    with bulk.open("rb") as file:
        while lines := b"".join(islice(file, 100_000)):
            headers = {"content-type": "application/x-ndjson"}
            reply = client.post("/_bulk?filter_path=errors", content=lines, headers=headers)
            if reply.raise_for_status().json()["errors"]:
                raise RuntimeError("OpenSearch refused some of the export.")
    for step in ("_refresh", "_forcemerge?max_num_segments=1", "_refresh", "_flush"):
        client.post(f"/{INDEX}/{step}").raise_for_status()


def request(prefix: str, **completion: object) -> str:
    """A line for `Server.load`."""
    entry = {"prefix": prefix, "completion": {"field": "suggest", "size": 10, **completion}}
    return f"/{INDEX}/_search\t" + json.dumps({"_source": False, "suggest": {"box": entry}})


def top(server: Server, prefix: str, **completion: object) -> list[str]:
    path, body = request(prefix, **completion).split("\t")
    reply = server.client.post(path, json=json.loads(body)).raise_for_status().json()
    return [option["text"] for option in reply["suggest"]["box"][0]["options"]]

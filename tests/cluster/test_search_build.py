import os
import signal
import threading
import time

import pyarrow.parquet as pq
import pytest

import trodden
from tests.support import free_port, run
from trodden.logs import log as log_module


@pytest.fixture
def halves(demo_log, tmp_path):
    for name, rows in (("a", demo_log[:25_000]), ("b", demo_log[25_000:])):
        pq.write_table(rows, tmp_path / f"{name}.parquet")
    return tmp_path / "a.parquet", tmp_path / "b.parquet"


def test_build_and_update_equal_a_local_build(cluster, halves, tmp_path, demo_model, same_answers):
    trodden.build(halves[0], tmp_path / "model", cluster=cluster.scheduler_address)
    model = trodden.update(tmp_path / "model", halves[1], cluster=cluster.scheduler_address)
    same_answers(model, demo_model)


def test_a_killed_worker_counts_nothing_twice(
    cluster, halves, tmp_path, demo_model, same_answers, monkeypatch
):
    monkeypatch.setattr(log_module, "ROWS_PER_PARTITION", 9000)
    victim = cluster.workers[0].pid

    def kill_once_partitions_appear():
        while not list(tmp_path.glob("model/events/search/.scratch/partitions/0/*")):
            time.sleep(0.002)
        os.kill(victim, signal.SIGKILL)

    threading.Thread(target=kill_once_partitions_appear, daemon=True).start()
    model = trodden.build(halves, tmp_path / "model", cluster=cluster.scheduler_address)
    assert cluster.workers[0].pid != victim
    assert model.report.searches == demo_model.report.searches
    same_answers(model, demo_model)


def test_a_bad_file_gets_its_own_error(cluster, tmp_path):
    (tmp_path / "log.csv").write_text("colour,size,shape\nred,1,round\n")
    result = run(
        "build", "log.csv", "-o", "m", "--cluster", cluster.scheduler_address, cwd=tmp_path
    )
    assert (
        result.returncode == 1 and "--column" in result.stderr and "Traceback" not in result.stderr
    )


def test_a_missing_scheduler_is_named(halves, tmp_path, monkeypatch):
    monkeypatch.setattr("trodden.cluster.CONNECT_SECONDS", 0.2)
    with pytest.raises(trodden.InputError, match="Cannot reach"):
        trodden.build(halves, tmp_path / "model", cluster=f"tcp://127.0.0.1:{free_port()}")

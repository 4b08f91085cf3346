"""Training on a real scheduler and worker processes, some of which are killed on the way."""

import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster

import trodden
from trodden.demo.feed import generate
from trodden.feed import cluster, preparing, train
from trodden.feed.state import State

FEED = generate(impressions=2000, readers=100, stories=120)


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=3,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
        ) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def trained(tmp_path, monkeypatch):
    monkeypatch.setattr(preparing, "BATCH_EVENTS", 2500)
    monkeypatch.setattr(cluster, "_PIECE_ROWS", 100)

    def trained(name, events=slice(12_000), **settings):
        log = FEED.events.drop_columns("dwell")[events]
        report = train(log, tmp_path / name, items=FEED.items, workers=2, max_passes=3, **settings)
        return State.read(trodden.open(tmp_path / name).snapshot).table, report

    return trained


def test_a_cluster_gives_the_local_model_and_its_update(client, trained):
    table, report = trained("cluster", cluster=client.scheduler.address)
    assert np.array_equal(table, trained("local")[0])
    assert report.bytes_per_row > 0 and report.recoveries == 0
    later = {"events": slice(8000, None), "update": True}
    assert np.array_equal(
        trained("cluster", cluster=client, **later)[0], trained("local", **later)[0]
    )


@pytest.mark.parametrize("victim", ["worker", "shard"])
def test_a_process_killed_in_mid_round_changes_nothing(client, trained, monkeypatch, victim):
    client.wait_for_workers(3, timeout=120)
    pids, submit, submitted, held = client.run(os.getpid), client.submit, [], {}

    def submit_and_kill(function, *args, **options):
        future = submit(function, *args, **options)
        if function is cluster.learn_batch:
            submitted.append(future)
            if len(submitted) == 7:  # in the second pass, with its first task under way
                shards = args[1].value[0].addresses
                held.update(client.run(rows_held))
                address = shards[0] if victim == "shard" else (pids.keys() - set(shards)).pop()
                os.kill(pids[address], signal.SIGKILL)
        return future

    def rows_held(dask_worker):
        return sum(len(actor.table) for actor in dask_worker.state.actors.values())

    monkeypatch.setattr(client, "submit", submit_and_kill)
    table, report = trained("cluster", cluster=client)
    assert np.array_equal(table, trained("local")[0])
    assert sorted(held.values()) == [0, len(table) // 2, (len(table) + 1) // 2]
    assert victim == "worker" or report.recoveries > 0
    assert client.run(os.getpid) != pids

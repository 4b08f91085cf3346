import itertools
import logging

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, settings

import trodden
from tests.support import serving, texts
from trodden.demo.searches import generate

# The first example of a test may wait for a kernel to compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def build(tmp_path):
    """Build a model from rows (dictionaries of event columns) or a table, in a new folder."""
    numbers = itertools.count()

    def build(log, **options):
        if isinstance(log, list):
            names = dict.fromkeys(name for row in log for name in row)
            log = pa.table({name: [row.get(name) for row in log] for name in names})
        return trodden.build(log, tmp_path / f"model-{next(numbers)}", **options)

    return build


@pytest.fixture(scope="session")
def demo_log():
    return generate(rows=40_000)


@pytest.fixture(scope="session")
def demo_model(demo_log, tmp_path_factory):
    """Shared by many tests, so never written to."""
    return trodden.build(demo_log, tmp_path_factory.mktemp("demo") / "model")


@pytest.fixture(scope="session")
def demo_server(demo_model):
    """An HTTP client of a real server on the demo's model."""
    with serving(demo_model.folder) as client:
        yield client


@pytest.fixture(scope="session")
def shared_cluster():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False},
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """A real scheduler and two worker processes. One that an earlier test killed is back."""
    shared_cluster.wait_for_workers(2, timeout=120)
    return shared_cluster


@pytest.fixture
def same_answers():
    """Assert that two models suggest the same for their popular queries."""

    def answers(model, query):
        return [texts(found) for found in (model.complete(query[:3]), model.related(query))]

    def compare(model, reference):
        queries = texts(reference.complete("", 60, match="prefix"))
        assert queries == texts(model.complete("", 60, match="prefix")) != []
        for query in queries:
            assert answers(model, query) == answers(reference, query)

    return compare

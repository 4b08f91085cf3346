"""Factorization machines beside Vowpal Wabbit and myFM."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse
from sklearn.metrics import root_mean_squared_error as rmse

from benchmarks import Bench, Row, Unit, cached, race
from benchmarks.harness import WORK
from trodden.feed import FMRegressor, load_libfm, load_matrix, read_libfm

USERS, FILMS = 6040, 3700  # as in MovieLens 1M
RANK, PASSES, SWEEPS = 16, 10, 100
# Of the penalties 1e-7 and 1e-5, this gave it the lower error.
VOWPAL = f"--lrq uf{RANK} -b 20 --l2 1e-5 --holdout_off --quiet"


def run(bench: Bench) -> Iterator[Row]:
    yield from descent(ratings(bench.size(1_000_000, 300_000)))
    yield from gibbs(ratings(1_000_000), bench.size(SWEEPS, 10))
    yield from accuracy(bench.data("feed/ml-latest-small"), splits=3)


def ratings(rows: int) -> Path:
    """Generated ratings from 1 to 5, and a tenth as many to test on, in both text formats."""

    def make(folder: Path) -> None:
        folder.mkdir()
        random, total = np.random.default_rng(0), rows + rows // 10
        weights = [random.lognormal(0, 1.1, count) for count in (USERS, FILMS)]
        users, films = (random.choice(len(w), total, p=w / w.sum()) for w in weights)
        tastes, traits = (random.normal(0, 0.4, (count, 9)) for count in (USERS, FILMS))
        stars = 3.6 + tastes[users, 0] + traits[films, 0] + random.normal(0, 0.75, total)
        stars += (tastes[users, 1:] * traits[films, 1:]).sum(axis=1)
        table = np.c_[stars.round().clip(1, 5), users, USERS + films].astype(int)
        for name, part in (("train", table[:rows]), ("test", table[rows:])):
            np.savetxt(folder / f"{name}.libfm", part, "%d %d:1 %d:1")
            np.savetxt(folder / f"{name}.vw", part, "%d |u u%d |f f%d")

    return cached(f"ratings-{rows}", make)


def descent(folder: Path) -> Iterator[Row]:
    from vowpalwabbit import Workspace

    test, truth = load_libfm(folder / "test.libfm", USERS + FILMS)
    model = FMRegressor(RANK, max_iter=PASSES, random_state=0)
    threaded = FMRegressor(RANK, max_iter=PASSES)

    def ours(model: FMRegressor) -> None:
        model.fit_stream(read_libfm(folder / "train.libfm", USERS + FILMS))

    with TemporaryDirectory(dir=WORK) as scratch:

        def vowpal(*arguments: str | Path) -> None:
            Workspace(arg_list=list(map(str, arguments))).finish()

        saved, predicted = Path(scratch, "model"), Path(scratch, "predicted")
        training = ["-d", folder / "train.vw", "--passes", PASSES, "-f", saved, *VOWPAL.split()]
        training += ["-k", "--cache_file", Path(scratch, "cache")]
        (theirs,) = race(lambda: vowpal(*training), rounds=1, warm_ups=0)
        one, every = race(lambda: ours(model), lambda: ours(threaded), rounds=3)
        vowpal("-d", folder / "test.vw", "-i", saved, "-t", "-p", predicted, "--quiet")
        their_error = rmse(truth, np.loadtxt(predicted))
    assert model.n_iter_ == PASSES
    work, peer = f"SGD from text, {10 * len(truth):,} ratings, {PASSES} passes", "Vowpal Wabbit"
    yield Row(work, every, peer=peer, theirs=theirs, target=10)
    yield Row("The same, repeatably on one thread", one, peer=peer, theirs=theirs, target=10)
    error = max(rmse(truth, each.predict(test)) for each in (model, threaded))
    yield Row("RMSE", error, Unit.LOSS, peer=peer, theirs=their_error, target=1)


def gibbs(folder: Path, sweeps: int) -> Iterator[Row]:
    train, test = (load_libfm(folder / f"{n}.libfm", USERS + FILMS) for n in ("train", "test"))
    model, peers = FMRegressor(RANK, solver="mcmc", max_iter=sweeps, random_state=0), []
    FMRegressor(RANK, solver="mcmc", max_iter=2).fit(*test)  # to load the kernels
    theirs, ours = race(
        lambda: peers.append(myfm(*train, [USERS, FILMS], sweeps)),
        lambda: model.fit(*train),
        rounds=1,
        warm_ups=0,
    )
    yield Row(
        f"Gibbs, {len(train[1]):,} ratings, {sweeps} sweeps",
        ours,
        peer="myFM",
        theirs=theirs,
        target=3,
    )
    error, their_error = (
        rmse(test[1], m.predict(sparse.csr_matrix(test[0]))) for m in (model, *peers)
    )
    yield Row("RMSE", error, Unit.LOSS, peer="myFM", theirs=their_error)


def myfm(
    matrix: sparse.csr_array, targets: np.ndarray, fields: list[int], sweeps: int = SWEEPS
) -> object:
    """It is told the fields, without which it does much worse."""
    from myfm import MyFMRegressor

    matrix = sparse.csr_matrix(matrix, dtype=np.float64)
    return MyFMRegressor(RANK).fit(matrix, targets, n_iter=sweeps, group_shapes=fields)


def accuracy(folder: Path, splits: int) -> Iterator[Row]:
    plain, targets, names = load_matrix(folder, side_features=False)
    described = load_matrix(folder).X
    users = sum(name.startswith("user=") for name in names)
    errors = []
    for seed in range(splits):
        test, train = np.split(
            np.random.default_rng(seed).permutation(len(targets)), [len(targets) // 10]
        )
        peer = myfm(plain[train], targets[train], [users, len(names) - users])
        predictions = [peer.predict(sparse.csr_matrix(plain[test]))] + [
            FMRegressor(RANK, solver=solver, random_state=seed)
            .fit(matrix[train], targets[train])
            .predict(matrix[test])
            for solver in ("mcmc", "sgd")
            for matrix in (plain, described)
        ]
        errors.append([rmse(targets[test], each) for each in predictions])
    theirs, *ours = np.mean(errors, axis=0)
    yield Row(f"myFM's RMSE on ml-latest-small, over {splits} random tenths", theirs, Unit.LOSS)
    for name, margin, (bare, rich) in (("Gibbs", 0.002, ours[:2]), ("SGD", 0.02, ours[2:])):
        yield Row(f"{name}, within {margin} of it", bare, Unit.LOSS, target=theirs + margin)
        yield Row(f"{name} with genres and tags, no worse", rich, Unit.LOSS, target=bare)

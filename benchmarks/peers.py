"""One peer's forecasts, as a process of its own. `accuracy.py` runs it.

    python benchmarks/peers.py PEER FOLDER next|fill sd|raw

It reads FOLDER/known/ and FOLDER/queries.csv, and writes FOLDER/predicted.csv. Each peer returns
standardised forecasts, and imports its library itself, so that it pays for no other's.
"""

import sys
import types
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from peer_data import MOST_SUBJECTS_AS_FEATURES, history_features, read


def last(data):
    """The trainee's latest earlier result in the subject, else the subject's mean."""
    keys, z = ["trainee", "subject"], pl.col("z")
    rows = data.rows.select(*keys, "time", "z", mean=z.mean().over("subject").fill_null(0))
    rows = rows.with_row_index().sort("time", maintain_order=True)
    found = rows.filter(z.is_null()).join_asof(
        rows.drop_nulls("z"), on="time", by=keys, allow_exact_matches=False, check_sortedness=False
    )
    return found.sort("index").select(pl.coalesce("z_right", "mean")).to_series().to_numpy()


def lightgbm(data):
    """On attributes and history. Held-out folds choose the kind of tree and when to stop, and
    it is then refitted on all known rows."""
    import lightgbm

    few = [name for name in data.categories if name != "trainee" and data.size(name) <= 100]
    history = history_features(data)
    x = data.rows.select(*few, *data.numbers).hstack(history).to_numpy().astype(np.float32)
    known = data.known
    rows = lightgbm.Dataset(x[known], data.z[known], categorical_feature=list(range(len(few))))
    lot = np.random.default_rng(0).integers(5, size=known.sum())
    n_folds = 5 if known.sum() < 10_000 else 1
    folds = [(np.flatnonzero(lot != k), np.flatnonzero(lot == k)) for k in range(n_folds)]
    usual = {"learning_rate": 0.04, "min_data_in_leaf": 20, "lambda_l2": 5, "verbose": -1}
    usual |= {"feature_fraction": 0.5, "bagging_fraction": 0.8, "bagging_freq": 1}
    trials = []
    for trees in ({"num_leaves": 31}, {"num_leaves": 12, "extra_trees": True}):
        stop = [lightgbm.early_stopping(60, verbose=False)]
        errors = lightgbm.cv(usual | trees, rows, 3000, folds, callbacks=stop)["valid l2-mean"]
        trials.append((errors[-1], len(errors), usual | trees))
    _, n_trees, settings = min(trials, key=lambda trial: trial[0])
    return lightgbm.train(settings, rows, n_trees).predict(x[~known])


def myfm(data):
    """Rank 10, 200 sweeps, a prior for each field. Numbers enter as they are and in bins. With
    many subjects, who took what enters too, as in myFM's own recipe for MovieLens."""
    from myfm import MyFMRegressor, RelationBlock
    from scipy import sparse

    def one_hot(codes):
        return sparse.csr_matrix((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))

    fields = [one_hot(data.rows[name].to_numpy()) for name in data.categories]
    flags = [name for name in data.numbers if {*data.rows[name].unique()} == {0, 1}]
    if flags:
        fields.append(sparse.csr_matrix(data.rows[flags].to_numpy(), dtype=float))
    for values in (data.standard(name) for name in data.numbers if name not in flags):
        edges = np.unique(np.quantile(values, np.linspace(0, 1, 21)))
        fields += [sparse.csr_matrix(values[:, None]), one_hot(np.searchsorted(edges, values))]
    sets = []
    if data.size("subject") > MOST_SUBJECTS_AS_FEATURES:
        fields.append(one_hot(data.rows["time"].floor().rank("dense").to_numpy()))
        trainee, subject = (data.rows[name].to_numpy() for name in ("trainee", "subject"))
        taken = one_hot(trainee).T @ one_hot(subject)
        for codes, members in ((trainee, taken), (subject, taken.T)):
            sets.append((codes, members.multiply(1 / np.sqrt(members.sum(axis=1).clip(1))).tocsr()))
    x, known = sparse.hstack(fields, format="csr"), data.known
    widths = [block.shape[1] for block in (*fields, *(members for _, members in sets))]

    def blocks(mask):
        return [RelationBlock(codes[mask], members) for codes, members in sets]

    model = MyFMRegressor(rank=10, random_seed=0)
    model.fit(x[known], data.z[known], blocks(known), n_iter=200, group_shapes=widths)
    return model.predict(x[~known], blocks(~known))


def keep_deepctr_offline():
    """Importing DeepCTR-Torch would otherwise ask the network for its latest version."""
    offline = types.ModuleType("deepctr_torch.utils")
    offline.check_version = lambda version: None
    sys.modules[offline.__name__] = offline


def deepctr(kind, data):
    """Embedding 8 and batch 256. It stops three epochs after its best, which it keeps."""
    keep_deepctr_offline()
    from deepctr_torch import models
    from deepctr_torch.inputs import DenseFeat, SparseFeat

    # PyTorch refuses a field named as one of its own attributes, such as `type`.
    columns = [SparseFeat(f"c_{name}", data.size(name), 8) for name in data.categories]
    columns += [DenseFeat(name) for name in data.numbers]
    x = {f"c_{name}": data.rows[name].to_numpy() for name in data.categories}
    x |= {name: data.standard(name) for name in data.numbers}
    masks = data.parts()
    learn, check, asked = ({name: values[mask] for name, values in x.items()} for mask in masks)
    model = getattr(models, kind)(columns, columns, task="regression")
    model.compile("adam", "mse")
    errors = []
    while len(errors) < 100 and (not errors or np.argmin(errors) >= len(errors) - 3):
        model.fit(learn, data.z[masks[0]], batch_size=256, epochs=1, verbose=0)
        errors.append(np.mean((model.predict(check, 4096)[:, 0] - data.z[masks[1]]) ** 2))
        if errors[-1] == min(errors):
            best = deepcopy(model.state_dict())
    model.load_state_dict(best)
    return model.predict(asked, 4096)[:, 0]


def catboost(data):
    """Ids are categories. It stops early."""
    import pandas as pd
    from catboost import CatBoostRegressor

    x = data.rows.select(*data.categories, *data.numbers).to_dict()
    x = pd.DataFrame({name: column.to_numpy() for name, column in x.items()})
    learn, check, asked = data.parts()
    model = CatBoostRegressor(2000, 0.08, cat_features=data.categories, allow_writing_files=False)
    stopping = {"eval_set": (x[check], data.z[check]), "early_stopping_rounds": 50}
    return model.fit(x[learn], data.z[learn], verbose=0, **stopping).predict(x[asked])


def gpboost(data):
    """Trees, with a random effect for each trainee and, where subjects are retaken, for each
    trainee in each subject. It stops early, and is then refitted on all known rows."""
    import gpboost

    few = [name for name in data.categories if name != "trainee"]
    x = data.rows.select(*few, *data.numbers).to_numpy().astype(float)
    pair = pl.struct("trainee", "subject").rank("dense")
    groups = data.rows.select("trainee", pair=pair).to_numpy()
    groups = groups if len(groups) > 1.5 * groups[:, 1].max() else groups[:, :1]
    learn, check, asked = data.parts()
    settings = {"learning_rate": 0.05, "num_leaves": 31, "min_data_in_leaf": 30, "verbose": -1}

    def start(mask):
        rows = gpboost.Dataset(x[mask], data.z[mask], categorical_feature=list(range(len(few))))
        return {"train_set": rows, "gp_model": gpboost.GPModel(group_data=groups[mask])}

    first = start(learn)
    first["gp_model"].set_prediction_data(group_data_pred=groups[check])
    held = gpboost.Dataset(x[check], data.z[check], reference=first["train_set"])
    stopping = {"valid_sets": held, "early_stopping_rounds": 20, "verbose_eval": False}
    trial = gpboost.train(settings, num_boost_round=1000, **first, **stopping)
    model = gpboost.train(settings, num_boost_round=trial.best_iteration, **start(data.known))
    return model.predict(x[asked], group_data_pred=groups[asked])["response_mean"]


PEERS = {
    "last": last,
    "lightgbm": lightgbm,
    "myfm": myfm,
    "deepfm": partial(deepctr, "DeepFM"),
    "dcn": partial(deepctr, "DCN"),
    "catboost": catboost,
    "gpboost": gpboost,
}

if __name__ == "__main__":
    peer, folder, task, scale = sys.argv[1:]
    data = read(Path(folder), task, scale)
    forecasts = pl.lit(pl.Series(PEERS[peer](data)))
    asked = data.rows.filter(~data.known)
    answers = asked.select(predicted=pl.col("centre") + pl.col("spread") * forecasts)
    answers.write_csv(Path(folder) / "predicted.csv")

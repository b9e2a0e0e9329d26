"""Each peer's fastest route to a fit and ten unseen items for every user. It runs in the peers' environment.

A job gets its input ready-made, and only its own calls are timed. It returns the user, item and score of
each listed row, or else predictions.
"""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, csr_matrix, hstack

N = 10
QUIET = {"verbose": False, "format_output": "csr"}


def prepare(folder, rows=None):
    train = pd.read_csv(
        folder / "train.csv", dtype={"user": str, "item": str}, keep_default_na=False, nrows=rows
    )
    (users, user_ids), (items, item_ids) = pd.factorize(train["user"]), pd.factorize(train["item"])
    ratings = np.log(train["hours"] / train["hours"].min()) if "hours" in train else train.get("rating", 1.0)
    where = users.astype(np.int32), items.astype(np.int32)
    data = SimpleNamespace(user_ids=user_ids, item_ids=item_ids)
    data.ones = csr_array((np.ones(len(users), np.float32), where))
    data.frame = pd.DataFrame({"user_id": users, "item_id": items, "rating": ratings})
    data.times = train.get("timestamp")
    data.test = pd.read_csv(folder / "test.csv", dtype=str, keep_default_na=False, nrows=rows)
    if (folder / "items.csv").exists():
        data.genres = pd.read_csv(folder / "items.csv", dtype=str).set_index("item")["genres"]
    return data


def _rows(top):
    top = top.tocoo()
    return top.row, top.col, top.data


def similaripy_user_knn(data, settings):
    import similaripy

    near = similaripy.cosine(data.ones, k=settings["k"] + 1, **QUIET)
    return _rows(similaripy.dot_product(near, data.ones, k=N, filter_cols=data.ones, **QUIET))


def similaripy_item_knn(data, settings):
    import similaripy

    near = similaripy.cosine(data.ones.T, k=settings["k"] + 1, **QUIET)
    return _rows(similaripy.dot_product(data.ones, near, k=N, filter_cols=data.ones, **QUIET))


def _irspack_lists(model, data):
    from irspack.utils.id_mapping import retrieve_recommend_from_score

    lists, users = [], data.ones.shape[0]
    for start in range(0, users, 1024):
        scores = model.get_score_remove_seen_block(start, min(start + 1024, users))
        lists += retrieve_recommend_from_score(scores, [], N, 2)
    items, scores = np.array(lists).reshape(-1, 2).T
    return np.repeat(np.arange(users), N), items.astype(int), scores


def irspack_als(data, settings):
    from irspack import IALSRecommender

    shape = {"n_components": settings["factors"], "train_epochs": settings["iterations"]}
    loss = {"alpha0": 1.0, "reg": settings["regularization"], "nu": 0.0, "loss_type": "ORIGINAL"}
    model = IALSRecommender(csr_matrix(data.ones * settings["confidence"]), **shape, **loss).learn()
    return _irspack_lists(model, data)


def irspack_ease(data, settings):
    from irspack import DenseSLIMRecommender

    return _irspack_lists(
        DenseSLIMRecommender(csr_matrix(data.ones), reg=settings["regularization"]).learn(), data
    )


def irspack_tuned_ease(data, settings):
    """Its best model on these tasks, tuned by its own search at its defaults, and then fitted on all rows."""
    import optuna
    from irspack import DenseSLIMRecommender, Evaluator, rowwise_train_test_split

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    ones = csr_matrix(data.ones)
    train, held = rowwise_train_test_split(ones, test_ratio=0.2, random_state=0)
    best, _ = DenseSLIMRecommender.tune(train, Evaluator(held, cutoff=N), tuning_random_seed=0)
    return _irspack_lists(DenseSLIMRecommender(ones, **best).learn(), data)


def implicit_als(data, settings):
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    ones, users = csr_matrix(data.ones), np.arange(data.ones.shape[0])
    with threadpool_limits(1, "blas"):
        loss = {"regularization": settings["regularization"], "alpha": 1 + settings["confidence"]}
        model = AlternatingLeastSquares(
            settings["factors"], iterations=settings["iterations"], random_state=0, **loss
        )
        model.fit(ones, show_progress=False)
    items, scores = model.recommend(users, ones, N)
    return np.repeat(users, N), items.ravel(), scores.ravel()


def lenskit_user_knn(data, settings):
    from lenskit import batch, topn_pipeline
    from lenskit.data import from_interactions_df
    from lenskit.knn import UserKNNScorer

    pipeline = topn_pipeline(UserKNNScorer(max_nbrs=settings["k"], min_nbrs=settings["min_neighbors"]))
    pipeline.train(from_interactions_df(data.frame))
    lists = batch.recommend(pipeline, list(range(len(data.user_ids))), N, n_jobs=2).to_df()
    return lists["user_id"], lists["item_id"], lists["score"]


def rectools_sasrec(data, settings):
    """Of our size, with a full softmax, for as many epochs as a few minutes allow."""
    import torch
    from rectools.dataset import Dataset
    from rectools.models import SASRecModel

    torch.manual_seed(0)
    rows = data.frame.assign(weight=1.0, datetime=pd.to_datetime(data.times, unit="s")).drop(columns="rating")
    dataset = Dataset.construct(rows)
    shape = {"n_factors": settings["size"], "n_blocks": settings["layers"], "n_heads": settings["heads"]}
    model = SASRecModel(**shape, session_max_len=settings["length"], loss="softmax", lr=0.005, epochs=30)
    lists = model.fit(dataset).recommend(np.arange(len(data.user_ids)), dataset, N, filter_viewed=True)
    return lists["user_id"], lists["item_id"], lists["score"]


def sklearn_ridge(data, settings):
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import Ridge

    flags = data.genres.str.get_dummies("|")
    vectors = TfidfTransformer().fit_transform(flags).toarray()[flags.index.get_indexer(data.item_ids)]
    rated = csr_array((data.frame["rating"], (data.frame["user_id"], data.frame["item_id"])))
    items, scores = [], []
    for had, ratings in zip(
        *(np.split(part, rated.indptr[1:-1]) for part in (rated.indices, rated.data)), strict=True
    ):
        predictions = Ridge(alpha=settings["alpha"]).fit(vectors[had], ratings).predict(vectors)
        predictions[had] = -np.inf
        items.append(np.argpartition(-predictions, N)[:N])
        scores.append(predictions[items[-1]])
    return np.repeat(np.arange(len(items)), N), np.ravel(items), np.ravel(scores)


def myfm_gibbs(data, settings):
    from myfm import MyFMRegressor

    def one_hot(users, items):
        sides = ((users, data.user_ids), (items, data.item_ids))
        blocks = [
            csr_matrix(
                ((codes >= 0) * 1.0, (np.arange(len(codes)), np.maximum(codes, 0))), (len(codes), len(ids))
            )
            for codes, ids in sides
        ]
        return hstack(blocks, "csr")

    train = one_hot(data.frame["user_id"].to_numpy(), data.frame["item_id"].to_numpy())
    groups = [len(data.user_ids), len(data.item_ids)]
    model = MyFMRegressor(rank=16).fit(
        train, data.frame["rating"].to_numpy(), n_iter=200, group_shapes=groups
    )
    test = one_hot(data.user_ids.get_indexer(data.test["user"]), data.item_ids.get_indexer(data.test["item"]))
    return model.predict(test, n_workers=2).clip(1, 5)


def write(result, data, path):
    if not isinstance(result, tuple):
        return data.test.assign(prediction=result).to_csv(path, index=False)
    users, items, scores = map(np.asarray, result)
    lists = pd.DataFrame({"user": data.user_ids[users], "item": data.item_ids[items], "score": scores})
    lists = lists.sort_values(["user", "score"], ascending=[True, False], kind="stable")
    return lists.assign(rank=lists.groupby("user").cumcount() + 1).to_csv(path, index=False)

"""The transformer learns order, scores in NumPy as it does in PyTorch, and is served without PyTorch."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.models.transformer import model as transformer
from likemind.models.transformer.inference import encode
from likemind.models.transformer.sequences import in_order, windows_before
from tests import toy

SMALL = {"size": 16, "length": 6, "dropout": 0}


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch", reason='needs the extra: pip install ".[neural]"')


def walks(users=300):
    """Each user walks round a ring of items, one way or the other. One item does not tell which."""
    random = np.random.default_rng(0)
    rows = [
        (user, (start + step * (1 if user % 2 else -1)) % 30, 10**9 + step)
        for user, start in enumerate(random.integers(30, size=users))
        for step in range(6)
    ]
    return pl.DataFrame(rows, ["user", "item", "timestamp"], orient="row")


@pytest.fixture(scope="module")
def walker(torch):
    return lm.fit(walks(), lm.Transformer(epochs=25, **SMALL))


def history(*items):
    return pl.DataFrame({"item": items, "timestamp": 10**9 + np.arange(len(items))})


def test_it_learns_what_only_the_order_tells(walker):
    assert walker.recommend(history=history(4, 5, 6), n=1)["item"][0] == 7
    assert walker.recommend(history=history(6, 5, 4), n=1)["item"][0] == 3


def test_numpy_gives_what_pytorch_does(torch):
    from likemind.models.transformer.network import Network

    random = np.random.default_rng(0)
    events = toy.dataset().events
    network = Network(random.random((events.n_items, 5), np.float32), 24, 3, 3, 20, random)
    windows = in_order(events).at(windows_before(events.indptr[:-1], events.indptr[1:], 20))
    assert (windows.users < 0).any()
    with torch.no_grad():
        for weights in network.parameters():
            weights += torch.from_numpy(0.2 * random.standard_normal(weights.shape, np.float32))
        expected = network(
            windows, network.item_vectors(network.tensor(windows.items.ravel())), lambda states: states
        )
    np.testing.assert_allclose(encode(network.to_arrays(), windows), expected[:, -1], atol=1e-4)


def test_a_saved_model_is_served_without_pytorch(walker, tmp_path):
    walker.save(tmp_path / "model")
    script = (
        "import sys; sys.modules['torch'] = None; import likemind\n"
        "likemind.load('model').recommend(1, explain=True).write_parquet('lists')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert pl.read_parquet(tmp_path / "lists").equals(walker.recommend(1, explain=True))


def test_a_refit_goes_on_from_the_earlier_weights_under_new_item_numbers(walker):
    grown = lm.read(walks(330))
    assert not grown.items.text.equals(walker.data.items.text)
    refitted = lm.Recommender(
        grown, walker.model, walker.ranker.refit(grown, walker.data), None, walker.baseline
    )
    assert refitted.recommend(history=history(6, 5, 4), n=1)["item"][0] == 3


def test_a_blend_never_shows_it_a_folds_targets(torch, monkeypatch):
    sizes = []
    plain = lm.Transformer._trainer
    monkeypatch.setattr(
        lm.Transformer,
        "_trainer",
        lambda self, data: sizes.append(len(data.events.items)) or plain(self, data),
    )
    lm.fit(walks(), lm.Blend(members=["graph", lm.Transformer(epochs=1, **SMALL)], rounds=2, steps=20))
    assert sizes == [1200, 1500, 1800]


def test_without_pytorch_it_says_how_to_get_it_and_auto_says_that_it_left_it_out(monkeypatch, caplog):
    monkeypatch.setattr(transformer, "find_spec", lambda name: None)
    with pytest.raises(lm.InputError, match=r"\[neural\]"):
        lm.fit(walks(), "transformer")
    with caplog.at_level("INFO", "likemind"):
        lm.fit(walks(60), lm.Auto(effort="thorough"))
    assert "auto leaves out the transformer, which needs PyTorch" in caplog.text

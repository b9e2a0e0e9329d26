"""The model file is whole or refused."""

import pickle

import numpy as np
import pytest
from safetensors.numpy import save_file

import likemind as lm
from likemind.recommender.saving import model_file
from tests import toy


@pytest.fixture
def saved(tmp_path):
    lm.fit(toy.dataset(), "graph").save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: b"", "not a likemind model"),
        (lambda content: pickle.dumps({"a": 1}), "not a likemind model"),
        (lambda content: content[:-900] + bytes([content[-900] ^ 1]) + content[-899:], "damaged"),
        (lambda content: content.replace(b'"likemind":"2"', b'"likemind":"9"'), "newer likemind"),
    ],
)
def test_a_spoiled_file_is_refused(saved, spoil, message, mapped):
    saved.write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(lm.InputError, match=message):
        lm.Recommender.load(saved, mapped=mapped)


def test_another_programs_tensors_are_refused(tmp_path):
    save_file({"weights": np.ones(3)}, tmp_path / "other")
    with pytest.raises(lm.InputError, match="not a likemind model"):
        lm.load(tmp_path / "other")


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before = saved.read_bytes()

    def fill_the_disk(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(model_file, "save_file", fill_the_disk)
    with pytest.raises(lm.InputError, match="No space left"):
        lm.load(saved).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_model_is_told_from_data_whatever_its_name(saved):
    toy.ratings().write_csv(saved.with_name("ratings"))
    assert model_file.is_model_file(saved)
    assert not model_file.is_model_file(saved.with_name("ratings"))

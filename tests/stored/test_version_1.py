"""Files that release 0.1 wrote from the built-in sample open whole, and give the same lists.

Never write them again. The model is a blend of every other model, so that it holds the arrays of each.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
from fastapi.testclient import TestClient

import likemind as lm
from likemind.models.fitted import FittedModel
from likemind.server.app import create_app
from likemind.server.registry.startup import prepare
from likemind.server.settings import Settings
from tests import toy

HERE = Path(__file__).parent
USERS = ["1", "2", "3", "newcomer"]


def model_answers(file):
    blend = lm.load(file)
    answers = {"blend": blend.recommend(USERS, 5, explain=True)}
    for place, model in enumerate(blend.ranker.model.members):
        member = FittedModel(model, blend.ranker.arrays["members"][str(place)], blend.ranker.known)
        answers[model.name] = replace(blend, model=model, ranker=member).recommend(USERS[:2], 3)
    return answers


def served_answers(model, store):
    settings = Settings(str(store), prepare(lm.load(model).data, model, str(store)))
    with TestClient(create_app(settings), base_url="http://localhost") as client:
        lists = {user: client.get(f"/api/users/{user}/recommendations?n=5").json()["items"] for user in USERS}
        feedback = {user: client.get(f"/api/users/{user}/history").json().get("feedback") for user in USERS}
        new = client.get("/api/users/1/recommendations?only_new=true&allow=Brand+New").json()["items"]
    return lists | {"new": new}, feedback


def test_the_model_file():
    expected = json.loads((HERE / "v1.json").read_text(encoding="utf-8"))["models"]
    answers = model_answers(HERE / "v1.likemind")
    assert list(answers) == list(expected)
    for name, table in answers.items():
        toy.assert_same_lists(table, pl.DataFrame(expected[name]))


def test_the_feedback_store(tmp_path):
    expected = json.loads((HERE / "v1.json").read_text(encoding="utf-8"))
    lists, feedback = served_answers(HERE / "v1.likemind", shutil.copy(HERE / "v1.db", tmp_path))
    assert feedback == expected["feedback"]
    # The fall-back for unused items is no part of the file, and its scores are this release's.
    assert [row["item"] for row in lists.pop("new")] == expected["served"]["new"]["item"]
    for name, rows in lists.items():
        toy.assert_same_lists(pl.DataFrame(rows), pl.DataFrame(expected["served"][name]))

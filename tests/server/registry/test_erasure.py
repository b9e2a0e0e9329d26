"""A deleted user leaves every file that the service keeps, unasked, and does not come back."""

import shutil
from pathlib import Path

import likemind as lm
from likemind.server.registry import folders
from tests import toy
from tests.server.calls import listed, refitted, refused, tell
from tests.server.running import until

MODEL_OF_0_1 = Path(__file__).parents[2] / "stored" / "v1.likemind"


def files_with(user, folder):
    """The model files under a folder that have a user, and the other files that name them."""
    try:
        models = [file for file in folder.rglob("*.likemind") if user in lm.load(file).data.users.text]
        return models + [file for file in folder.rglob("*.json") if f'"{user}"' in file.read_text()]
    except lm.InputError, OSError:  # a file is being replaced
        return ["not settled"]


def test_a_deleted_user_leaves_the_folders_of_earlier_data_and_settings_too(sites, ratings_file, tmp_path):
    sites.start(ratings_file, model="popular", model_dir=tmp_path / "elsewhere")
    toy.ratings(users=130).write_csv(ratings_file)
    client = sites.start(ratings_file, compare={"popular": 0.1})
    tell(client, "u7", "i1", value=5)
    refitted(client)
    assert len(files_with("u7", tmp_path)) >= 3

    client.delete("/api/users/u7").raise_for_status()
    until(lambda: not files_with("u7", tmp_path), 30)
    assert files_with("u8", tmp_path)


def test_a_deleted_user_does_not_come_back_when_the_data_is_read_again(sites, ratings_file, tmp_path):
    client = sites.start(ratings_file)
    client.delete("/api/users/u7").raise_for_status()
    for users, restart in ((125, False), (130, True)):
        toy.ratings(users=users).write_csv(ratings_file)
        if restart:
            client = sites.start(ratings_file)
        assert refitted(client)["warning"] is None
        assert files_with(f"u{users - 1}", tmp_path)
        assert not files_with("u7", tmp_path)
        refused(client.get("/api/users/u7/history"), 404)


def test_a_user_whose_feedback_waits_for_its_item_is_erased_too(sites, ratings_file, tmp_path):
    client = sites.start(ratings_file)
    tell(client, "ada", "soon", kind="dismiss")
    refitted(client)
    assert files_with("ada", tmp_path)
    client.delete("/api/users/ada").raise_for_status()
    until(lambda: not files_with("ada", tmp_path), 30)


def test_the_model_folders_that_0_1_left_are_removed(sites, ratings_file, tmp_path):
    left = Path(f"{sites.store}.models") / "0123456789abcdef"
    (left / "1700000000000000000").mkdir(parents=True)
    (left / "active").write_text("1700000000000000000")
    (left / "fitting.lock").touch()
    shutil.copy(MODEL_OF_0_1, left / "1700000000000000000" / "model.likemind")
    sites.start(ratings_file)
    until(lambda: not left.exists(), 30)


def test_the_folder_of_another_running_server_stays(sites, connect, ratings_file, tmp_path, monkeypatch):
    other = connect(store=str(sites.store)).app.state.service.version.path
    with monkeypatch.context() as starting:  # or the other server could take the new folder for an unused one
        starting.setattr(folders, "GRACE_SECONDS", 60)
        mine = sites.start(ratings_file, model_dir=tmp_path / "models").app.state.service
    mine.refitter.tidy(mine.version, None)
    assert mine.settings.folder.parent == other.parent.parent
    assert other.exists()


def test_a_site_whose_users_are_all_deleted_still_refits_and_lists(sites, tmp_path, items_file):
    toy.ratings(users=3).write_csv(tmp_path / "few.csv")
    client = sites.start(tmp_path / "few.csv", model="ease", items=items_file)
    for user in range(3):
        client.delete(f"/api/users/u{user}").raise_for_status()
    status = refitted(client)
    assert (status["error"], status["warning"], status["stage"]) == (None, None, "no-history")
    assert len(listed(client, "u0")) == 10
    tell(client, "new", "i1", value=1)
    assert refitted(client)["model"] == "ease"


def test_only_its_owner_can_read_what_the_service_keeps(sites, ratings_file):
    client = sites.start(ratings_file, compare={"popular": 0.1})
    tell(client, "new", "i1")
    refitted(client)
    version = client.app.state.service.version.path
    assert {file.stat().st_mode & 0o777 for file in version.iterdir()} == {0o600}
    assert version.parent.stat().st_mode & 0o777 == 0o700

"""`likemind serve` and `likemind demo` as processes: starts, workers, refits and ends."""

import asyncio
import gc
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psutil
import pytest
from platformdirs import user_cache_path

import likemind as lm
from likemind.cli import main
from likemind.files import replacing
from likemind.server.feedback.follower import Follower
from likemind.server.registry import folders, versions
from likemind.server.registry.startup import prepare
from likemind.server.run import with_token
from likemind.server.settings import Settings
from tests.server.calls import about, history, listed, refit_here, refitted, tell
from tests.server.running import until


def mapped_models(process):
    return {part.path for part in process.memory_maps() if part.path.endswith("model.likemind")}


def test_workers_share_a_model_and_feedback_and_fail_no_request_during_a_refit(launch, plays):
    server = launch(plays, "--model", "user-knn", env={"LIKEMIND_WORKERS": "2"}).ready()
    done = threading.Event()

    def ready_workers():
        return [child for child in server.children if mapped_models(child)]

    until(lambda: len(ready_workers()) == 2)
    workers = ready_workers()
    first = mapped_models(workers[0])
    assert mapped_models(workers[1]) == first

    def click(user):
        """Each request has a new connection, so it reaches either worker."""
        http, clicks = httpx2.Client(base_url=server.url, headers={"connection": "close"}, timeout=60), 0
        while not done.wait(0.02):
            tell(http, user, "Portal", value=1)
            clicks += 1
            assert history(http, user) == {"Portal": clicks}
            assert len(listed(http, user)) == 10
        return clicks

    with ThreadPoolExecutor(2) as pool:
        clickers = pool.map(click, ["a", "b"])
        try:
            status = refitted(server.http)
            until(lambda: server.log.count("Serving the refitted model") == 2)
        finally:
            done.set()
    clicks = list(clickers)
    assert status["error"] is None
    assert [history(server.http, user)["Portal"] for user in "ab"] == clicks
    assert f"likemind_feedback_total {sum(clicks)}.0" in server.http.get("/metrics").text
    assert not Path(*first).exists()
    assert server.stop() == 0
    assert not any(worker.is_running() for worker in workers)
    assert "Traceback" not in server.log


def test_a_restart_serves_the_scheduled_refit_and_writes_nothing_by_the_data(launch, plays, monkeypatch):
    monkeypatch.chdir(plays.parent)
    server = launch("plays.csv", "--model", "popular", "--refit-every", 1, "--refit-share", 1).ready()
    assert Path(re.search("Feedback is stored in (.*)", server.log)[1]).is_file()
    tell(server.http, "private-id", "Portal", value=2)
    listed(server.http, "private-stranger")
    until(lambda: "Serving the refitted model" in server.log)
    status = until(lambda: not (status := server.http.get("/api/refit").json())["running"] and status)
    assert server.stop() == 0
    assert "private" not in server.log
    again = launch(plays, "--model", "popular").ready()
    assert "Fitting" not in again.log
    assert again.http.get("/api/refit").json() == status
    assert history(again.http, "private-id") == {"Portal": 2}
    assert list(plays.parent.iterdir()) == [plays]


def test_a_killed_refit_leaves_the_old_model_serving(client):
    before, status, others = listed(client, 1), client.get("/api/refit").json(), psutil.Process().children()
    assert client.post("/api/refit").json()["running"]
    (child,) = until(lambda: set(psutil.Process().children()) - set(others))
    child.kill()
    error = until(lambda: client.get("/api/refit").json()["error"])
    assert client.get("/api/refit").json() == status | {"error": error}
    assert listed(client, 1) == before


def test_a_refit_runs_on_an_event_loop_that_cannot_start_processes(connect, monkeypatch):
    """Uvicorn gives workers such a loop on Windows."""
    monkeypatch.delattr(asyncio.SelectorEventLoop, "_make_subprocess_transport")
    client = connect("popular")
    before = client.get("/api/refit").json()["fitted"]
    status = refitted(client)
    assert (status["error"], status["fitted"] > before) == (None, True)


def test_a_refit_ends_with_a_server_that_is_killed(launch, plays):
    server = launch(plays, "--model", "popular").ready()
    pointer = next(server.home.rglob(versions.POINTER))
    before = pointer.read_text()
    server.http.post("/api/refit").raise_for_status()
    (child,) = until(lambda: server.children)
    server.process.kill()
    server.process.wait()
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert pointer.read_text() == before


def test_an_earlier_model_leaves_memory_and_disk(client, monkeypatch):
    def activate(path):
        """As on Windows, which cannot remove the earlier files while they are mapped."""
        with replacing(path.parent / versions.POINTER) as draft:
            draft.write_text(path.name)

    monkeypatch.setattr(versions, "activate", activate)
    gc.disable()  # in a server, full collections are very rare
    try:
        for _ in range(2):
            earlier = client.app.state.service.version.path
            client.get("/users/1?genre=Polka")
            refit_here(client)
        until(lambda: str(earlier / "model.likemind") not in mapped_models(psutil.Process()), 10)
        until(lambda: not earlier.exists(), 10)
    finally:
        gc.enable()


def test_a_damaged_version_is_never_served_and_the_good_one_is_put_back(client, caplog):
    service = client.app.state.service
    folder, good = service.settings.folder, service.version.path
    with folders.fitting_lock(folder):
        (shutil.copytree(good, folder / "1") / "facts.json").write_text("{")
        versions.activate(folder / "1")
    until(lambda: versions.active(folder) == good, 10)
    assert "Cannot load the refitted model" in caplog.text
    assert refit_here(client).error is None
    assert service.version.path != good


def test_health_tells_when_feedback_cannot_be_taken_in(client, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Follower, "_apply", lambda *_: 1 / 0)
        tell(client, "new", "Portal", value=1)
        assert client.get("/health").json()["status"] == "degraded"
    until(lambda: client.get("/health").json()["status"] == "ok")
    assert history(client, "new") == {"Portal": 1}


def test_a_model_is_fitted_again_only_for_other_data_or_settings_or_after_damage(plays, tmp_path):
    def model_for(model, **reading):
        return versions.active(prepare(lm.read(copy, **reading), model, str(tmp_path / "feedback.db")))

    (copy := tmp_path / "plays.csv").write_bytes(plays.read_bytes())
    first = model_for(lm.ItemKNN())
    copy.touch()
    assert model_for(lm.ItemKNN()) == first
    assert model_for(lm.ItemKNN(k=7)) != first
    assert model_for(lm.ItemKNN(), value_col="none") != first
    (first / "model.likemind").write_bytes(b"damaged")
    assert (repaired := model_for(lm.ItemKNN())) != first
    copy.write_bytes(plays.read_bytes() + b"1,Portal,1\n")
    assert model_for(lm.ItemKNN()) != repaired


def test_feedback_outlasts_new_piped_rows(launch, plays, tmp_path):
    (grown := tmp_path / "grown.csv").write_bytes(plays.read_bytes() + b"late,Portal,1\n")
    for clicks, file in enumerate((plays, grown), 1):
        with file.open() as piped, launch("-", "--model", "popular", stdin=piped).ready() as server:
            tell(server.http, "new", "Portal", value=1)
            assert history(server.http, "new") == {"Portal": clicks}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--compare", "popular"], "takes MODEL=SHARE"),
        (["--compare", "popular=nan"], "above 0"),
        (["--compare", "popular=0.5", "--compare", "ease=0.5"], "less than 1"),
        (["--compare", "ease=0.1", "--compare", "EASE=0.2"], "ease twice"),
        (["--compare", "best=0.1"], "no model 'best'"),
        (["--refit-share", "20"], "from 0 to 1"),
        (["--refit-share", "0", "--refit-every", "5"], "no time for --refit-every"),
        (["--port", "0"], "give --feedback"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(options, cause, capsys):
    with pytest.raises(SystemExit):
        main(["serve", *options])
    assert cause in capsys.readouterr().err


def test_any_address_but_loopback_gets_a_token_that_lasts_and_is_not_logged(tmp_path, caplog):
    caplog.set_level("INFO", "likemind.server")
    bare = Settings("feedback.db", tmp_path / "model")
    assert [with_token(bare, host).token for host in ("127.0.0.1", "::1")] == [None, None]
    (token,) = {with_token(bare, host).token for host in ("0.0.0.0", "::", "192.0.2.1")}
    assert len(token) >= 32
    assert (tmp_path / "token").stat().st_mode & 0o777 == 0o600
    assert str(tmp_path / "token") in caplog.text
    assert token not in caplog.text


def test_a_taken_port_gets_one_clear_message_before_any_work(launch, plays):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        server = launch(plays, "--port", holder.getsockname()[1])
        assert server.process.wait(60) == 2
    assert re.fullmatch(r"Error: Port \d+ is taken.*--port N\.\n", server.log)


@pytest.mark.parametrize("cache", ["cache", "browser/cache"], ids=["writable", "no place to write"])
def test_the_demo_opens_a_profile_of_simulated_players(cache, launch, tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o700)
    kernels = os.environ.get("NUMBA_CACHE_DIR") or str(user_cache_path("likemind"))
    env = {"BROWSER": str(browser), "XDG_CACHE_HOME": str(tmp_path / cache), "NUMBA_CACHE_DIR": kernels}
    server = launch(command="demo", env=env).ready()
    opened = until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().strip())
    assert opened == f"{server.url}/users/1"
    assert "simulated" in server.http.get(opened).raise_for_status().text


def test_help_imports_nothing_heavy():
    code = "import sys, likemind.cli; print({'fastapi', 'polars', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(launch, plays, tmp_path):
    server = launch(plays, "--model", "user-pearson", env={"LIKEMIND_TOKEN": "hunter2"}).ready()
    assert server.http.get(about(1, "/history")).status_code == 401
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = f"--checks {checks} --phases fuzzing -n 12 --seed 1 --exclude-path /api/refit".split()
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options]
    result = subprocess.run(
        [*command, "-H", "Authorization: Bearer hunter2"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-6000:] + server.log
    assert "hunter2" not in server.log

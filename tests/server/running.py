"""Real servers for tests and benchmarks: `likemind serve` and PostgreSQL, on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx2
import psutil


def until(condition, seconds=120):
    """The first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


class Server:
    """One `likemind serve` process. Its default store and its log are under `home`."""

    def __init__(
        self, home, *arguments, command="serve", env=None, stdin=subprocess.DEVNULL, python=sys.executable
    ):
        home.mkdir(exist_ok=True)
        self.home, self._log = home, home / f"{uuid.uuid4().hex}.log"
        ours = {name: value for name, value in os.environ.items() if not name.startswith("LIKEMIND_")}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [python, "-m", "likemind", command, *map(str, arguments)],
                stdin=stdin,
                stdout=log,
                stderr=log,
                env=ours
                | {"XDG_DATA_HOME": str(home), "LIKEMIND_PORT": "0", "LIKEMIND_REFIT_SHARE": "0"}
                | (env or {}),
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return self._log.read_text()

    def ready(self, seconds=120):
        until(lambda: "Serving at" in self.log or self.process.poll() is not None, seconds)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"Serving at (\S+)", self.log)[1]
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False)
        return self

    @property
    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()


class Postgres:
    """A cluster of its own in a temporary folder. PostgreSQL will not run as root."""

    BIN = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    PASSWORD = "correct-horse"

    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp("-postgres")), free_port()
        self.user = "postgres" if os.geteuid() == 0 else None
        (self.folder / "password").write_text(self.PASSWORD)
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--no-sync", "--auth=password", "-U", "likemind", "-E", "UTF8", "--pwfile=password"
        )
        self.start()

    def _run(self, program, *arguments):
        command = [self.BIN / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    @property
    def processes(self):
        main = psutil.Process(int((self.folder / "data" / "postmaster.pid").read_text().split()[0]))
        return [main, *main.children()]

    def new_database(self):
        """The address of an empty schema, which is much quicker to make than a database."""
        import psycopg

        server, name = f"postgresql://likemind:{self.PASSWORD}@127.0.0.1:{self.port}", f"t{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{server}/postgres?options=-csearch_path%3D{name}"

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

"""PostgreSQL and MariaDB servers that live in a temporary folder, and listen only on a socket."""

import contextlib
import glob
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

_SECONDS_TO_START = 120


def _program(name, package):
    """Debian keeps servers off the PATH."""
    if os.name != "posix":
        pytest.skip(f"{name} is started on a Unix socket")
    folders = [os.environ["PATH"], "/usr/sbin", *sorted(glob.glob("/usr/lib/postgresql/*/bin"))]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found).resolve() if found else pytest.skip(f"needs {name}, from {package}")


@contextlib.contextmanager
def _home():
    """A folder, short enough for a socket's name, and the options to run a server there."""
    with tempfile.TemporaryDirectory(prefix="id3fast-") as folder:
        # A sanitizer's runtime is only meant for the kernels.
        options = {"cwd": folder, "env": {**os.environ, "LD_PRELOAD": "", "TMPDIR": folder}}
        if os.getuid() == 0:  # The servers refuse to run as root.
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        yield folder, options


def _set_up(command, options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@contextlib.contextmanager
def _serving(command, options, connect, not_ready, stop):
    log = Path(options["cwd"], "log")
    with log.open("w") as file, subprocess.Popen(command, stderr=file, **options) as server:
        try:
            deadline, connection = time.monotonic() + _SECONDS_TO_START, None
            while connection is None:
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                try:
                    connection = connect()
                except not_ready:
                    time.sleep(0.1)
            with connection:
                yield connection
        finally:
            server.send_signal(stop)


@contextlib.contextmanager
def postgresql():
    """A connection to a new server."""
    psycopg = pytest.importorskip("psycopg")
    initdb = _program("initdb", "the package postgresql")
    with _home() as (folder, options):
        settings = ["--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        _set_up([initdb, *settings, "data"], options)
        command = [initdb.with_name("postgres"), "-D", "data", "-k", folder, "-h", "", "-F"]

        def connect():
            return psycopg.connect(host=folder, user="test", dbname="postgres", autocommit=True)

        with _serving(command, options, connect, psycopg.OperationalError, signal.SIGINT) as found:
            yield found


@contextlib.contextmanager
def mysql(*, mariadb):
    """A connection to a new server of MariaDB, or else of MySQL."""
    pymysql = pytest.importorskip("pymysql")
    server = _program(
        *("mariadbd", "the package mariadb-server") if mariadb else ("mysqld", "MySQL")
    )
    if not mariadb and server.name == "mariadbd":
        pytest.skip("the mysqld on the PATH is MariaDB's")
    with _home() as (folder, options):
        common = ["--no-defaults", f"--datadir={folder}/data"]
        if mariadb:
            installer = _program("mariadb-install-db", "the package mariadb-server")
            _set_up([installer, *common, "--auth-root-authentication-method=normal"], options)
        else:
            _set_up([server, *common, "--initialize-insecure"], options)
            common.append("--mysqlx=OFF")
        socket = f"{folder}/socket"
        command = [server, *common, f"--socket={socket}", "--skip-networking", "--skip-log-bin"]

        def connect():
            os.stat(socket)
            return pymysql.connect(unix_socket=socket, user="root", autocommit=True)

        not_ready = FileNotFoundError, pymysql.OperationalError
        with _serving(command, options, connect, not_ready, signal.SIGTERM) as found:
            yield found

"""A project's tables in a real MariaDB server, started on loopback, and its own tools' output."""

import getpass
import gzip
import re
import shutil
import socket
import subprocess
import threading
import time
from contextlib import closing
from pathlib import Path

import pymysql
import pytest
import requests.certs
from simulated_project import Design, simulate
from test_server_tables import Card, Task, read

from crunchbench.collector.server import schema
from crunchbench.errors import CancelledError

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("mariadb")]

PASSWORD = "p@ss:wörd/1"
MANUAL = Path(__file__).parent.parent / "docs" / "servers.md"
PROJECT = simulate(Design(400, 12, days=3, opt_in_days=1, card_column="misc", stderr=True))
PRIVATE = ("private-pc", "192.0.2.77", "ann@example.org", "0123456789abcdef", PASSWORD)
# What a log on Windows may hold, and what only looks like the end of a row.
AWKWARD_LOG = (
    b"<core_client_version>8.2.4</core_client_version>\r\n<![CDATA[\r\n<stderr_txt>\r\n"
    b'Error: can\'t open "C:\\new\\table"),(\t\xff\x81\x00;\r\n</stderr_txt>\r\n]]>'
)


def sql_type(table, column):
    if column == "mod_time":
        return "timestamp default current_timestamp on update current_timestamp"
    if column == "stderr_out" or column.startswith("xml_doc"):
        return "blob"
    if column == "misc":
        return "text"
    is_text = re.search("name|addr|serialnum|plan_class|vendor|model|os_version", column)
    is_real = schema.WANTED[table].get(column) == schema.REAL or "flops" in column
    return "varchar(254) default ''" if is_text else f"{'double' if is_real else 'int'} default 0"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, port):
        self.port = port
        self.url = f"mysql://reader@127.0.0.1:{port}/sim"

    def connect(self, **options):
        return pymysql.connect(
            host="127.0.0.1", port=self.port, user="root", autocommit=True, **options
        )

    def execute(self, statement, rows=None):
        with self.connect(database="sim") as connection, connection.cursor() as cursor:
            return cursor.executemany(statement, rows) if rows else cursor.execute(statement)

    def tool(self, name, *arguments):
        login = ["--no-defaults", "-h127.0.0.1", f"-P{self.port}", "-uroot"]
        ran = subprocess.run([name, *login, *arguments], capture_output=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    def load(self):
        """Fill the database, and make the account with the manual's own statements."""
        statements = ["DROP DATABASE IF EXISTS sim", "CREATE DATABASE sim", "USE sim"]
        for table, columns in schema.COLUMNS.items():
            typed = ", ".join(f"{name} {sql_type(table, name)}" for name in columns)
            statements.append(f"CREATE TABLE {table} ({typed}, PRIMARY KEY (id))")
        statements += [
            "CREATE TABLE user (id int, email_addr text, authenticator text)",
            "INSERT INTO user VALUES (1, 'ann@example.org', '0123456789abcdef')",
            "DROP USER IF EXISTS reader@localhost",
        ]
        grants = re.search(r"```sql\n(CREATE USER.*?)```", MANUAL.read_text(), re.S)[1]
        grants = grants.replace("myproject", "sim").replace("PASSWORD", PASSWORD)
        self.tool(
            "mariadb", "--default-character-set=utf8mb4", "-e", ";".join([*statements, grants])
        )
        for name, table in PROJECT.tables.items():
            insert = f"INSERT INTO {name} ({', '.join(table)}) VALUES ({', '.join(['%s'] * table.shape[1])})"
            self.execute(insert, table.astype(str).values.tolist())
        self.execute(
            "UPDATE result SET outcome = 3, stderr_out = %s, mod_time = mod_time WHERE id = 1",
            [[AWKWARD_LOG]],
        )


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    program = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
    if not program:
        pytest.skip("MariaDB's server is not installed: apt install mariadb-server")
    folder, server = tmp_path_factory.mktemp("mariadb"), Server(free_port())
    options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
    options += [f"--tmpdir={folder}"]  # a server that starts deletes any other's temporary tables
    options += ["--innodb-log-file-size=8M", "--innodb-buffer-pool-size=16M"]
    install = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal"]
    subprocess.run([*install, "--skip-test-db"], capture_output=True, check=True)
    options += ["--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={folder}/s"]
    options += ["--default-time-zone=+00:00"]
    with subprocess.Popen([program, *options], stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                with closing(socket.socket()) as probe:
                    if process.poll() is not None or not probe.connect_ex(
                        ("127.0.0.1", server.port)
                    ):
                        break
                time.sleep(0.1)
            yield server
        finally:
            process.terminate()


@pytest.fixture
def server(started, monkeypatch):
    monkeypatch.setenv("CRUNCHBENCH_MYSQL_PASSWORD", PASSWORD)
    started.load()
    return started


def differences(one, other):
    assert one.errors == other.errors == []
    first, second = ({*map(str, each.rows[Task] + each.rows[Card])} for each in (one, other))
    return first ^ second


def test_mysqls_output_and_every_kind_of_dump_give_the_same(server, write, tmp_path):
    for table in schema.COLUMNS:
        write(
            f"tsv/{table}.tsv", server.tool("mariadb", "-B", "sim", "-e", f"SELECT * FROM {table}")
        )
    exported = read(tmp_path / "tsv")
    assert len(exported.rows[Task]) == (PROJECT.tables["result"].hostid > 0).sum()
    (first,) = (row for row in exported.rows[Task] if row["site_id"] == "1")
    assert first["error"].startswith('Error: can\'t open "C:\\new\\table"),(')
    in_hex = server.tool("mariadb", "-B", "--binary-as-hex", "sim", "-e", "SELECT * FROM result")
    write("tsv/result.tsv", in_hex)
    assert differences(read(tmp_path / "tsv"), exported) == set()

    for options in (
        [],
        ["--hex-blob", "--complete-insert"],
        ["--skip-extended-insert", "--no-create-info", "--skip-comments"],
        ["--compact", "--replace", "--skip-quote-names", "--databases"],
    ):
        dump = write("dump.sql.gz", gzip.compress(server.tool("mariadb-dump", *options, "sim")))
        assert differences(read(dump), exported) == set(), options


def test_a_dump_that_is_cut_anywhere_stores_nothing(server, write, run, db):
    whole = server.tool("mariadb-dump", "sim")
    ends = [found.end() for found in re.finditer(b"UNLOCK TABLES;\n", whole)]
    for length in [*ends, *range(3000, len(whole) - 1000, len(whole) // 9)]:
        (error,) = read(write("cut.sql", whole[:length])).errors
        assert re.search(r"cut.sql:\d+: the dump is cut short", error)
    assert "cut short" in run("import", "cut.sql", status=1).stderr
    assert not list(db.imports())
    run("import", write("whole.sql", whole), "--project", "Sim")
    assert not any(word.encode() in db.path.read_bytes() for word in PRIVATE)


def test_a_later_fetch_reads_only_what_changed(server, run, db):
    def fetch(*options):
        return run("fetch", server.url, "--project", "Sim", "--format", "json", *options).json

    def validations():
        return dict(db.rows("SELECT site_id::INT, validation FROM tasks")[1])

    server.execute("UPDATE result SET validate_state = 0, mod_time = mod_time WHERE id IN (2, 3)")
    sent = (PROJECT.tables["result"].hostid > 0).sum()
    assert fetch()["new_tasks"] == sent
    at_first = validations()
    assert db.rows("SELECT count(gpu), count(driver), count(os) FROM tasks")[1] == [(sent,) * 3]
    assert not any(word.encode() in db.path.read_bytes() for word in PRIVATE)

    server.execute("UPDATE result SET validate_state = id - 1 WHERE id IN (2, 3)")
    server.execute("DELETE FROM result WHERE id = 4")
    later = fetch()
    assert (later["tasks"], later["new_tasks"]) == (3, 0)  # and the last that it had read
    assert validations() == at_first | {2: "valid", 3: "invalid"} != at_first

    run("imports", "--undo", 1, "--yes")
    assert fetch()["tasks"] == sent - 1


def test_a_failed_fetch_says_why_and_stores_nothing(server, run, db):
    def refusal(url, *options, input=None):
        said = run("fetch", url, *options, status=1, input=input)
        assert "secret" not in said.stdout + said.stderr
        return said.stderr

    assert "Leave the password out" in refusal(server.url.replace("@", ":se/cret#secret@"))
    assert "Leave the password out" in refusal(f"{server.url}?password=secret")
    assert "refused the user reader" in refusal(server.url, "--login", input="secret\n")
    assert "can't be reached" in refusal(f"mysql://reader@127.0.0.1:{free_port()}/sim")
    assert "Access denied" in refusal(f"{server.url}2")
    assert "no certificate file" in refusal(f"{server.url}?ssl_ca=none.pem")
    assert "SSL" in refusal(f"{server.url}?ssl_ca={requests.certs.where()}")  # it offers none
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        db.fetch(server.url, progress=lambda text: cancel.set(), cancel=cancel)
    server.execute("ALTER TABLE result DROP COLUMN elapsed_time")
    assert "no column elapsed_time" in refusal(server.url)
    server.load()
    server.execute("DROP TABLE app_version")
    assert "no app_version table" in refusal(server.url)
    assert not db.path.exists()

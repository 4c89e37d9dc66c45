import json
import os
import sys
import tempfile
import textwrap

import pytest

# Airflow reads these on import, and would otherwise write to the user's own home.
_home = tempfile.TemporaryDirectory(prefix="airflow-home-")
for _name in [name for name in os.environ if name.startswith(("AIRFLOW", "RECONCILE_"))]:
    del os.environ[_name]
os.environ["AIRFLOW_HOME"] = _home.name
os.environ["STATE_DIRECTORY"] = _home.name


class Program:
    """A scripted child process. test/e2e/packages runs the tasks against the real binary."""

    def __init__(self, directory):
        self.directory = directory
        self.path = str(directory / "program")

    def runs(self, body):
        script = self.directory / "program"
        script.write_text(
            f"#!{sys.executable} -S\n"
            "import json, os, pathlib, signal, sys, time\n"
            "here = pathlib.Path(__file__).parent\n"
            "call = {'args': sys.argv[1:], 'env': dict(os.environ),"
            " 'pid': os.getpid(), 'group': os.getpgrp()}\n"
            "(here / 'call').write_text(json.dumps(call))\n" + textwrap.dedent(body)
        )
        script.chmod(0o755)

    def reports(self, code=0, dry_run=False, others=(), **fields):
        """The report has a table with these fields, and one for each of the others."""
        table = {"table": "db.t", "status": "ok", "refused": "", "error": "", "registered": 0}
        table |= {"added": [], "marked": [], "dropped": [], "findings": []}
        tables = [table | own for own in (fields, *others)]
        report = json.dumps({"version": 1, "dry_run": dry_run, "tables": tables}, ensure_ascii=False)
        (self.directory / "report").write_text(report + "\n", encoding="utf-8")
        self.runs(f"sys.stdout.buffer.write((here / 'report').read_bytes()); sys.exit({code})")

    @property
    def call(self):
        return json.loads((self.directory / "call").read_text())


class TaskInstance:
    def __init__(self):
        self.xcom = {}

    def xcom_push(self, key, value):
        self.xcom[key] = value


@pytest.fixture
def program(tmp_path):
    program = Program(tmp_path)
    program.reports()
    return program


@pytest.fixture
def context():
    return {"ti": TaskInstance()}

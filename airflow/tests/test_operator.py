import copy
import json
import logging
from datetime import date, datetime, timedelta
from unittest.mock import Mock

import pytest
from airflow import DAG

from airflow_provider_reconcile._compat import AirflowException, AirflowFailException
from airflow_provider_reconcile.operators import ReconcileOperator


def operator(program, **arguments):
    return ReconcileOperator(**{"task_id": "t", "binary": program.path, "table": "db.t", **arguments})


def test_templates_become_flags(program, context):
    with DAG("d", schedule=None):
        task = operator(
            program,
            table=["db.{{ name }}", "logs.*"],
            exclude="logs.tmp_*",
            where=["dt>={{ ds }}", "hour!=00"],
            since="{{ ds }}",
            until="1h",
            expect="dt={{ ds }}",
            force="{{ force }}",
            state_dir="/shared/{{ name }}",
            options={"max_add": 0, "--dry-run": True, "value": ["a={{ name }}", "b={y}"], "root": None},
        )
    task.render_template_fields({"name": "t", "ds": "2020-08-29", "force": False})
    task.execute(context)
    assert program.call["args"] == [
        "--table=db.t",
        "--table=logs.*",
        "--exclude=logs.tmp_*",
        "--where=dt>=2020-08-29",
        "--where=hour!=00",
        "--since=2020-08-29",
        "--until=1h",
        "--expect=dt=2020-08-29",
        "--force=False",
        "--state-dir=/shared/t",
        "--max-add=0",
        "--dry-run=true",
        "--value=a=t",
        "--value=b={y}",
        "--output=json",
        "--quiet=false",
    ]


@pytest.mark.parametrize("value", ["a b; echo $(id) `id` > *", "--drop-dangling", 'it\'s "x"', "北京"])
def test_a_value_stays_one_literal_argument(program, context, value):
    operator(program, expect=value).execute(context)
    assert program.call["args"][:2] == ["--table=db.t", f"--expect={value}"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (timedelta(days=3), "259200s"),
        (date(2020, 8, 29), "2020-08-29"),
        (datetime(2020, 8, 29, 2), "2020-08-29T02:00:00+00:00"),
        (datetime.fromisoformat("2020-08-29T02:00:00+08:00"), "2020-08-29T02:00:00+08:00"),
    ],
)
def test_times(program, context, value, text):
    operator(program, since=value).execute(context)
    assert f"--since={text}" in program.call["args"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"expect": ""}, "expect is empty"),
        ({"since": " "}, "since is empty"),
        ({"where": ["dt=1", ""]}, "where is empty"),
        ({"table": []}, "table is empty"),
        ({"where": {"dt": "1"}}, "not dict"),
        ({"options": {"output": "sql"}}, "JSON report"),
        ({"options": {"password": "hunter2"}}, "hiveserver2_conn_id"),
        ({"options": {"hiveserver": "jdbc:hive2://h/;password=hunter2"}}, "hiveserver2_conn_id"),
        ({"options": {"password=hunter2": True}}, "a flag's name"),
        ({"options": {"since": "3d"}}, "argument of the task"),
        ({"options": {"state-dir": "/shared"}}, "'state_dir' as an argument"),
        ({"state_dir": ""}, "state-dir is empty"),
        ({"binary": "reconcile-is-not-installed"}, "every worker's PATH"),
    ],
)
def test_mistakes_fail_for_good_before_anything_runs(program, context, arguments, message):
    with pytest.raises(AirflowFailException, match=message) as failure:
        operator(program, **arguments).execute(context)
    assert "hunter2" not in str(failure.value)
    assert not (program.directory / "call").exists()


@pytest.mark.parametrize("code", [1, 2, 3, 4, 5, 6, 64, 130, 143])
def test_only_refusals_and_bad_arguments_are_not_retried(program, context, code):
    program.reports(code, status="partial", error="the cause", added=[{"partition": "dt=1"}])
    with pytest.raises(AirflowException, match=rf"\(exit {code}\)\ndb.t: partial: the cause") as failure:
        operator(program).execute(context)
    assert isinstance(failure.value, AirflowFailException) == (code in (5, 64))
    assert context["ti"].xcom["return_value"]["added"] == ["db.t/dt=1"]


def test_a_failure_respects_do_xcom_push(program, context):
    program.reports(1)
    with pytest.raises(AirflowException):
        operator(program, do_xcom_push=False).execute(context)
    assert context["ti"].xcom == {}


def test_a_failure_with_no_report_quotes_the_log(program, context):
    program.runs("print('unknown flag --setle', file=sys.stderr); sys.exit(64)")
    with pytest.raises(AirflowFailException, match="unknown flag --setle"):
        operator(program).execute(context)


@pytest.mark.parametrize("stdout", ["", "hello", "[]", '{"version": 2}'])
def test_success_needs_a_report(program, context, stdout):
    program.runs(f"print({stdout!r})")
    with pytest.raises(AirflowFailException, match="no JSON report"):
        operator(program).execute(context)


def test_xcom_has_full_counts_and_capped_names(program, context):
    program.reports(
        registered=7,
        added=[{"partition": f"n={n}\x85"} for n in range(50_000)],
        marked=["hdfs://ns/t/n=0/_SUCCESS"],
        findings=[{"reason": "stray", "class": "note", "path": f"x{n}", "detail": "odd"} for n in range(300)],
    )
    summary = operator(program, max_names=2).execute(context)
    assert summary == {
        "dry_run": False,
        "counts": {
            "tables": 1,
            "registered": 7,
            "added": 50_000,
            "marked": 1,
            "dropped": 0,
            "failed": 0,
            "refused": 0,
        },
        "findings": {"stray": 300},
        "classes": {"note": 300, "waiting": 0, "problem": 0},
        "added": ["db.t/n=0\x85", "db.t/n=1\x85"],
        "marked": ["hdfs://ns/t/n=0/_SUCCESS"],
        "dropped": [],
        "failed": [],
        "refused": [],
        "truncated": True,
    }


def test_a_list_that_just_fits_is_not_truncated(program, context):
    program.reports(dropped=[{"partition": "n=1"}])
    summary = operator(program, max_names=1).execute(context)
    assert (summary["dropped"], summary["truncated"]) == (["db.t/n=1"], False)


def test_secrets_travel_in_variables_only(program, context, monkeypatch):
    connection = {"conn_type": "hiveserver2", "host": "hs", "login": "ann", "password": "hunter2"}
    monkeypatch.setenv("AIRFLOW_CONN_SQL", json.dumps(connection))
    monkeypatch.setenv("AIRFLOW_CONN_HMS", "hive-metastore://bob@a,b:9084")
    monkeypatch.setenv("HADOOP_CONF_DIR", "/conf")
    monkeypatch.setattr(ReconcileOperator, "log", log := Mock())
    task = operator(program, metastore_conn_id="hms", hiveserver2_conn_id="sql", env={"KRB5CCNAME": "/cc"})
    task.execute(context)
    expected = {
        "RECONCILE_METASTORE": "thrift://a:9084,thrift://b:9084",
        "RECONCILE_HIVESERVER": "jdbc:hive2://hs:10000/default",
        "RECONCILE_USER": "ann",
        "RECONCILE_PASSWORD": "hunter2",
        "HADOOP_CONF_DIR": "/conf",
        "KRB5CCNAME": "/cc",
    }
    assert {name: program.call["env"].get(name) for name in expected} == expected
    assert "hunter2" not in str([program.call["args"], log.mock_calls, vars(task)])


def test_log_lines_keep_their_level(program, context, monkeypatch):
    program.runs(r"""
        sys.stderr.buffer.write(b'level=WARN msg=100%s\n{"level":"ERROR"}\nlevel=INFO x="level=ERROR"\n\xff')
        sys.exit(1)
    """)
    monkeypatch.setattr(ReconcileOperator, "log", log := Mock())
    with pytest.raises(AirflowException):
        operator(program).execute(context)
    levels = [call.args[0] for call in log.log.mock_calls]
    assert levels == [logging.WARNING, logging.ERROR, logging.INFO, logging.INFO]


def test_a_task_can_be_copied_and_killed_when_idle(program, context):
    task = operator(program)
    task.execute(context)
    task.on_kill()
    assert copy.deepcopy(task).execute(context)["counts"]["tables"] == 1

import json

import pytest
from airflow import DAG
from airflow.exceptions import AirflowSensorTimeout

from airflow_provider_reconcile._compat import AirflowException, AirflowFailException
from airflow_provider_reconcile.sensors import ReconcilePartitionSensor


def sensor(program, **arguments):
    defaults = {"task_id": "t", "binary": program.path, "table": "db.t", "expect": "dt=1", "poke_interval": 0}
    return ReconcilePartitionSensor(**defaults | arguments)


def test_pokes_until_the_partition_is_registered(program, context):
    program.reports(added=[{"partition": "dt=1"}])
    program.runs("""
        with (here / "pokes").open("a") as pokes:
            pokes.write("x")
        print((here / "report").read_text())
        sys.exit(0 if (here / "pokes").read_text() == "xxx" else 6)
    """)
    assert sensor(program).execute(context)["added"] == ["db.t/dt=1"]
    assert (program.directory / "pokes").read_text() == "xxx"
    assert "--expect=dt=1" in program.call["args"]


def test_state_dir_is_templated(program, context):
    with DAG("d", schedule=None):
        task = sensor(program, state_dir="/shared/{{ team }}")
    task.render_template_fields({"team": "ads"})
    task.poke(context)
    assert "--state-dir=/shared/ads" in program.call["args"]


def test_times_out(program, context):
    program.reports(6)
    with pytest.raises(AirflowSensorTimeout):
        sensor(program, timeout=0).execute(context)


@pytest.mark.parametrize("code", [1, 3, 5, 64, 143])
def test_an_error_is_not_a_wait(program, context, code):
    program.reports(code)
    with pytest.raises(AirflowException, match=f"exit {code}") as failure:
        sensor(program).poke(context)
    assert isinstance(failure.value, AirflowFailException) == (code in (5, 64))


def test_a_dry_run_never_starts_the_next_task(program, context):
    program.reports(dry_run=True)
    with pytest.raises(AirflowFailException, match="dry run"):
        sensor(program).poke(context)


@pytest.mark.parametrize("expect", [None, ""])
def test_needs_a_partition(program, context, expect):
    with pytest.raises(AirflowFailException, match="expect is"):
        sensor(program, expect=expect).poke(context)


def test_takes_default_args_and_can_be_mapped():
    with DAG("d", schedule=None, default_args={"metastore_conn_id": "hms", "poke_interval": 7}):
        task = ReconcilePartitionSensor(task_id="one", table="db.t", expect="dt=1")
        partial = ReconcilePartitionSensor.partial(
            task_id="many", expect="dt=1", since="3d", mode="reschedule"
        )
        mapped = partial.expand(table=["db.a", "db.b"])
    assert (task.metastore_conn_id, task.poke_interval) == ("hms", 7)
    assert mapped.unmap({"table": "db.a"}).metastore_conn_id == "hms"


def test_can_demand_every_hour(program, context):
    sensor(program, complete=True).poke(context)
    assert "--complete=true" in program.call["args"]


def test_aws_keys_stay_off_the_command_line(program, context, monkeypatch):
    aws = {"conn_type": "aws", "login": "made-up-id", "password": "made-up-key"}
    monkeypatch.setenv("AIRFLOW_CONN_AWS", json.dumps(aws))
    sensor(program, aws_conn_id="aws").poke(context)
    assert program.call["env"]["AWS_SECRET_ACCESS_KEY"] == "made-up-key"
    assert "made-up" not in " ".join(program.call["args"])

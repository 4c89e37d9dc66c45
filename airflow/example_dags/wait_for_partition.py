"""Starts a day's work once its partition is there, registering it if its writer did not."""

from datetime import datetime, timedelta, timezone

from airflow.sdk import DAG, Param, task

from airflow_provider_reconcile.sensors import ReconcilePartitionSensor


@task
def build_report() -> None:
    print("The day's rows are visible to queries now.")


with DAG(
    dag_id="wait_for_partition",
    doc_md=__doc__,
    schedule="@daily",
    start_date=datetime(2025, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    params={"table": Param("logs.daily_clicks", type="string")},
):
    wait = ReconcilePartitionSensor(
        task_id="wait",
        table="{{ params.table }}",
        expect="dt={{ macros.ds_add(ds, -1) }}",
        options={"require-marker": True},
        metastore_conn_id="metastore_default",
        mode="reschedule",  # frees the worker between pokes
        poke_interval=timedelta(minutes=5),
        timeout=timedelta(hours=6),
    )

    wait >> build_report()

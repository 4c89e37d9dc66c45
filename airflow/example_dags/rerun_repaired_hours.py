"""Repairs an hourly table, and runs a job for just the hours that were added. Needs Airflow 3.3."""

from datetime import datetime, timezone
from typing import Any

from airflow.sdk import DAG, Asset, PartitionedAssetTimetable, StartOfHourMapper, task

from airflow_provider_reconcile.operators import ReconcileOperator

CLICKS = Asset("logs.clicks")  # named after its table


@task
def summarize(**context: Any) -> None:
    print("Summarizing the hour", context["dag_run"].partition_key)  # such as 2025-06-01T02


with DAG(
    dag_id="repair_clicks",
    doc_md=__doc__,
    schedule="@hourly",
    start_date=datetime(2025, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    max_active_runs=1,
    default_args={"table": CLICKS.name, "metastore_conn_id": "metastore_default"},
):
    repair = ReconcileOperator(task_id="repair", outlets=[CLICKS], partition_events=True)
    # A task of its own, so that a problem in one hour does not hold back the events of the others.
    check = ReconcileOperator(task_id="check", options={"dry-run": True}, fail_on_problem=True)
    repair >> check

with DAG(
    dag_id="summarize_clicks",
    doc_md=__doc__,
    schedule=PartitionedAssetTimetable(
        assets=CLICKS,
        default_partition_mapper=StartOfHourMapper(input_format="dt=%Y-%m-%d/hour=%H"),
    ),
):
    summarize()

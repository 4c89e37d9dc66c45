"""A DAG whose tasks give asset events, or must not. test/e2e/packages makes its tables and runs it."""

import os

from airflow import DAG

from airflow_provider_reconcile._compat import TASKS_GIVE_PARTITION_KEYS
from airflow_provider_reconcile.operators import ReconcileOperator

if TASKS_GIVE_PARTITION_KEYS:
    from airflow.sdk import Asset, IdentityMapper, PartitionedAssetTimetable, ProductMapper, StartOfHourMapper
else:
    from airflow.datasets import Dataset as Asset

DB = os.environ.get("TEST_DATABASE", "db")
DAMAGED, REGIONAL = f"{DB}.damaged", Asset(f"{DB}.regional")
KEYED = {"outlets": [Asset(DAMAGED), REGIONAL], "partition_events": True}

with DAG("asset_events", schedule=None, default_args={"trigger_rule": "all_done", "retries": 1}):
    (
        ReconcileOperator(task_id="problem", table=DAMAGED, fail_on_problem=True, **KEYED)
        >> ReconcileOperator(task_id="dry", table=f"{DB}.*", options={"dry-run": True}, **KEYED)
        >> ReconcileOperator(task_id="glob", table=f"{DB}.*", max_names=1, **KEYED)
        >> ReconcileOperator.partial(task_id="idle", **KEYED).expand(table=[DAMAGED])
        >> ReconcileOperator(task_id="plain", table=DAMAGED, outlets=[Asset(DAMAGED)])
    )

if TASKS_GIVE_PARTITION_KEYS:
    hour = StartOfHourMapper(input_format="%Y-%m-%d/hour=%H")
    mapper = ProductMapper(IdentityMapper(), hour, delimiter="/dt=")
    with DAG(
        "by_region", schedule=PartitionedAssetTimetable(assets=REGIONAL, default_partition_mapper=mapper)
    ):
        ReconcileOperator(task_id="never_run")

"""Take the scheduler's step that makes runs out of keyed events. Print the events and runs, last, as JSON."""

import json

from airflow.jobs.job import Job
from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.models import DagRun
from airflow.models.asset import AssetEvent
from airflow.utils.session import create_session
from sqlalchemy import select

found: dict[str, list[str]] = {}
with create_session() as session:
    # A whole scheduler would also start the tasks, which need an API server.
    SchedulerJobRunner(Job())._create_dagruns_for_partitioned_asset_dags(session)
    for event in session.scalars(select(AssetEvent)):
        text = f"{event.source_task_id} {event.asset.name} {event.partition_key}"
        found.setdefault(event.source_dag_id, []).append(text)
    for run in session.scalars(select(DagRun).where(DagRun.partition_key.is_not(None))):
        found.setdefault(run.dag_id, []).append(f"{run.partition_key} {run.partition_date:%F %R}")
print(json.dumps({dag: sorted(texts) for dag, texts in found.items()}))

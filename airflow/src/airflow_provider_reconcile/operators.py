"""The operator."""

from typing import Any

from airflow_provider_reconcile._compat import TASKS_GIVE_PARTITION_KEYS, Context
from airflow_provider_reconcile._report import OnReport
from airflow_provider_reconcile._task import ReconcileTask

__all__ = ["ReconcileOperator"]


class ReconcileOperator(ReconcileTask):
    """Runs ``reconcile`` once, and returns counts and a capped list of names.

    A refusal or a bad argument fails the task with no retry.

    :param table: ``db.table`` names or globs. (templated)
    :param exclude: names or globs to leave out. (templated)
    :param where: conditions such as ``dt>={{ ds }}``. (templated)
    :param since: only partitions from this time on. (templated)
    :param until: only partitions before this time. (templated)
    :param expect: work only on this partition or prefix, and fail unless it is registered. (templated)
    :param complete: also demand every hour, or day, of ``expect``. (templated)
    :param force: skip every wait but the one for data. (templated)
    :param state_dir: where drops are remembered; the default is the worker's own directory. (templated)
    :param options: any other flags, such as ``{"max-add": 500, "dry-run": True}``. (templated)
    :param metastore_conn_id: a ``hive_metastore`` connection; the default is the site files. (templated)
    :param hiveserver2_conn_id: a ``hiveserver2`` connection, to make changes by SQL. (templated)
    :param aws_conn_id: an ``aws`` connection, for tables on S3 or in Glue. (templated)
    :param binary: the program's name or path.
    :param env: variables to add to the worker's, such as ``HADOOP_CONF_DIR``.
    :param max_names: the length at which each list of names in XCom is cut.
    :param fail_on_problem: fail, with no retry, on a finding whose class is ``problem``.
    :param partition_events: on Airflow 3.3 or newer, give an event for each added partition,
        on the outlet that is named after its table.
    """

    def __init__(
        self, *, fail_on_problem: bool = False, partition_events: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.fail_on_problem = fail_on_problem
        self.partition_events = partition_events

    def execute(self, context: Context) -> dict[str, Any]:
        if not self.partition_events:
            return self._run(context)
        if not TASKS_GIVE_PARTITION_KEYS:
            self.log.info("partition_events needs Airflow 3.3, so each outlet gets one event with no key")
            return self._run(context)

        from airflow_provider_reconcile._events import partition_events  # Airflow 2 cannot import it

        with partition_events(self, context) as on_report:
            return self._run(context, on_report)

    def _run(self, context: Context, on_report: OnReport | None = None) -> dict[str, Any]:
        outcome = self._reconcile(on_report)
        try:
            summary = outcome.success()
            if self.fail_on_problem:
                outcome.raise_on_problem()
        except Exception:
            if outcome.summary is not None and self.do_xcom_push:
                # A run that fails may still have changed something, and Airflow keeps only what is returned.
                context["ti"].xcom_push(key="return_value", value=outcome.summary)
            raise
        return summary

"""The sensor."""

from typing import Any

from airflow_provider_reconcile._compat import (
    AirflowFailException,
    BaseSensorOperator,
    Context,
    PokeReturnValue,
)
from airflow_provider_reconcile._task import EXPECT_UNMET, ReconcileTask

__all__ = ["ReconcilePartitionSensor"]


class ReconcilePartitionSensor(ReconcileTask, BaseSensorOperator):
    """Reconciles one partition at each poke, until it is registered and nothing in it waits.

    It takes the arguments of every sensor, such as ``mode``, and those of ``ReconcileOperator``
    but for ``fail_on_problem`` and ``partition_events``.

    :param table: the ``db.table``. (templated)
    :param expect: the partition or prefix, such as ``dt={{ ds }}/hour=02``. (templated)
    """

    def __init__(self, *, table: str, expect: str, **kwargs: Any) -> None:
        super().__init__(table=table, expect=expect, **kwargs)

    def poke(self, context: Context) -> PokeReturnValue:
        if self.expect is None:
            raise AirflowFailException("expect is None: name the partition to wait for")
        outcome = self._reconcile()
        if outcome.summary is not None and outcome.summary["dry_run"]:
            raise AirflowFailException("a dry run registers nothing, so the sensor cannot use one")
        if outcome.code == EXPECT_UNMET:
            return PokeReturnValue(is_done=False)
        return PokeReturnValue(is_done=True, xcom_value=outcome.success())

"""Gives an asset event for each added partition. Needs Airflow 3.3."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from airflow.sdk import Asset

from airflow_provider_reconcile._compat import AirflowFailException, BaseOperator, Context
from airflow_provider_reconcile._report import OnReport, Report

_TABLE_NAME = re.compile(r"[\w-]+\.[\w-]+")
# In the asset's state store and not the task's, since the next success may be in another DAG run.
_UNSENT = "reconcile_unsent_partitions"


@contextmanager
def partition_events(task: BaseOperator, context: Context) -> Iterator[OnReport]:
    """Send the events of the report that the block passes in, or save them if the block fails."""
    events = _Events(task, context)
    try:
        yield events.collect
        events.send()
    except BaseException:  # execution_timeout is no Exception
        # Airflow drops a failed task's events, and the next run finds nothing to add.
        events.save()
        raise


class _Events:
    def __init__(self, task: BaseOperator, context: Context) -> None:
        self._task = task
        self._context = context
        self._assets = [outlet for outlet in task.outlets if _is_table(outlet)]
        if not self._assets:
            raise AirflowFailException(
                "partition_events needs an outlet that is named after its table, such as Asset('logs.clicks')"
            )
        # Only for the tables that the run covered: other tasks may have the same outlets.
        self._partitions: dict[Asset, set[str]] = {}

    def collect(self, report: Report) -> None:
        for table, added in report.added_by_table().items():
            assets = [asset for asset in self._assets if asset.name.lower() == table]
            if added and not assets:
                self._task.log.warning("No events for %s: no outlet has that name", table)
            self._partitions.update({asset: set(added) for asset in assets})

    def save(self) -> None:
        for asset, partitions in self._partitions.items():
            if partitions:
                unsent = partitions | self._unsent(asset)
                self._context["asset_state_store"][asset].set(_UNSENT, [*sorted(unsent)])
                self._task.log.warning("Events for %s that wait for a success: %d", asset.name, len(unsent))

    def send(self) -> None:
        for asset, partitions in self._partitions.items():
            if unsent := self._unsent(asset):
                partitions.update(unsent)
                self._context["asset_state_store"][asset].delete(_UNSENT)
            self._add_keys(asset, partitions)
        # Airflow gives an event with no key for each outlet that has none when the task ends.
        idle = [asset for asset in self._assets if not self._context["outlet_events"][asset].partition_keys]
        self._task.outlets = [outlet for outlet in self._task.outlets if outlet not in idle]

    def _add_keys(self, asset: Asset, partitions: set[str]) -> None:
        event = self._context["outlet_events"][asset]
        for partition in partitions:
            try:
                event.add_partitions(partition)
            except ValueError as error:  # too long for a key; to fail would hold back the others for ever
                self._task.log.error("No event for %s/%s: %s", asset.name, partition, error)
        self._task.log.info("Events for %s: %d", asset.name, len(event.partition_keys))

    def _unsent(self, asset: Asset) -> set[str]:
        return set(cast("list[str]", self._context["asset_state_store"][asset].get(_UNSENT, [])))


def _is_table(outlet: Any) -> bool:
    return isinstance(outlet, Asset) and _TABLE_NAME.fullmatch(outlet.name) is not None

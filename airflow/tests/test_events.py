"""test/e2e/packages shows what Airflow's database and scheduler make of the events."""

from collections import defaultdict
from typing import Any
from unittest.mock import Mock

import pytest

from airflow_provider_reconcile._compat import (
    TASKS_GIVE_PARTITION_KEYS,
    AirflowException,
    AirflowFailException,
)
from airflow_provider_reconcile.operators import ReconcileOperator
from conftest import Program, TaskInstance
from test_operator import operator

if TASKS_GIVE_PARTITION_KEYS:
    from airflow.sdk import Asset
    from airflow.sdk.execution_time.context import OutletEventAccessors
else:
    from airflow.datasets import Dataset as Asset

with_keys = pytest.mark.skipif(not TASKS_GIVE_PARTITION_KEYS, reason="needs Airflow 3.3")


class Store(dict[str, Any]):
    set = dict.__setitem__
    delete = dict.__delitem__


class Runs:
    """Runs tasks that share the assets' state stores."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.stores: dict[Asset, Store] = defaultdict(Store)

    def events(self, *outlets: str, **arguments: Any) -> dict[str, set[str]]:
        """Return the keys of each outlet that gets an event."""
        task = operator(self.program, outlets=list(map(Asset, outlets)), partition_events=True, **arguments)
        events = OutletEventAccessors()
        task.execute({"ti": TaskInstance(), "outlet_events": events, "asset_state_store": self.stores})
        return {asset.name: events[asset].partition_keys for asset in task.outlets}


@pytest.fixture
def runs(program: Program) -> Runs:
    return Runs(program)


def changes(*partitions: str) -> list[dict[str, str]]:
    return [{"partition": partition} for partition in partitions]


@with_keys
def test_each_table_has_all_its_partitions_on_its_own_asset(program: Program, runs: Runs) -> None:
    others = [
        {"table": "db.u", "added": changes("n=3")},
        {"table": "db.t", "added": changes("n=4")},  # a second job
        {"table": "db.dry", "added": changes("n=5"), "dry_run": True},
        {"table": "db.no_outlet", "added": changes("n=6")},
        {"table": "db.idle", "dropped": changes("n=7")},
    ]
    program.reports(added=changes("n=1", "n=2"), others=others)
    events = runs.events("db.t", "DB.U", "db.dry", "db.idle", "db.other_shard", "repaired", max_names=1)
    assert events == {"db.t": {"n=1", "n=2", "n=4"}, "DB.U": {"n=3"}, "repaired": set()}


@with_keys
def test_failed_tasks_leave_their_events_to_the_next_success(program: Program, runs: Runs) -> None:
    in_doubt = [{"step": "add", "partition": "n=2"}, {"step": "drop", "partition": "n=0"}]
    program.reports(3, added=changes("n=1"), in_doubt=in_doubt)
    with pytest.raises(AirflowException, match="exit 3"):
        runs.events("db.t")
    problem = {"reason": "dangling", "class": "problem", "path": "n=9", "detail": "gone"}
    program.reports(added=changes("n=3"), findings=[problem])
    with pytest.raises(AirflowFailException, match="dangling"):
        runs.events("db.t", fail_on_problem=True)

    program.reports(dry_run=True, added=changes("n=4"))
    assert runs.events("db.t") == {}
    program.reports(added=changes("n=4"))
    assert runs.events("db.t") == {"db.t": {"n=1", "n=2", "n=3", "n=4"}}
    program.reports()
    assert runs.events("db.t") == {}


@with_keys
def test_a_time_out_keeps_the_events(program: Program, runs: Runs, monkeypatch: pytest.MonkeyPatch) -> None:
    from airflow.sdk.exceptions import AirflowTaskTimeout

    program.reports(added=changes("n=1"))
    program.runs("""
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        print('working', file=sys.stderr, flush=True)
        signal.sigwait([signal.SIGTERM])
        print((here / 'report').read_text())
        sys.exit(143)
    """)
    monkeypatch.setattr(ReconcileOperator, "_log_line", Mock(side_effect=AirflowTaskTimeout))
    with pytest.raises(AirflowTaskTimeout):
        runs.events("db.t")
    program.reports()
    assert runs.events("db.t") == {"db.t": {"n=1"}}


@with_keys
def test_a_name_that_is_too_long_costs_only_its_own_event(
    program: Program, runs: Runs, monkeypatch: pytest.MonkeyPatch
) -> None:
    program.reports(added=changes("n=" + "0" * 250, "n=1"))
    monkeypatch.setattr(ReconcileOperator, "log", log := Mock())
    assert runs.events("db.t") == {"db.t": {"n=1"}}
    log.error.assert_called_once()


@with_keys
@pytest.mark.parametrize("outlets", [[], ["clicks"], ["db.*"], ["s3://bucket/db.t"]])
def test_events_need_an_outlet_before_anything_runs(program: Program, runs: Runs, outlets: list[str]) -> None:
    with pytest.raises(AirflowFailException, match="named after its table"):
        runs.events(*outlets)
    assert not (program.directory / "call").exists()


def test_outlets_are_airflows_own_unless_keys_are_asked_for_and_exist(program: Program, context: Any) -> None:
    program.reports(added=changes("n=1"))
    task = operator(program, outlets=[Asset("db.t")], partition_events=not TASKS_GIVE_PARTITION_KEYS)
    assert task.execute(context)["added"] == ["db.t/n=1"]
    assert task.outlets == [Asset("db.t")]

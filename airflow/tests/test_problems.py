import logging
from typing import Any
from unittest.mock import Mock

import pytest

from airflow_provider_reconcile._compat import AirflowException, AirflowFailException
from airflow_provider_reconcile.operators import ReconcileOperator
from conftest import Program
from test_operator import operator

# One reason in two classes, since only the binary decides.
NOTE = {"reason": "dangling", "class": "note", "path": "dt=9", "detail": "made in advance"}
PROBLEM = {"reason": "dangling", "class": "problem", "path": "dt=1", "detail": "its directory is gone"}
WAITING = {"reason": "writing", "class": "waiting", "path": "dt=2", "detail": "a file is open"}
STALE = {"reason": "stale", "class": "problem", "path": ".", "series": "region=eu", "detail": "no data"}


def test_a_problem_is_counted_and_logged_but_fails_nothing_by_default(
    program: Program, context: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    program.reports(findings=[NOTE] * 200 + [WAITING, PROBLEM])
    monkeypatch.setattr(ReconcileOperator, "log", log := Mock())
    summary = operator(program).execute(context)
    assert summary["classes"] == {"note": 200, "waiting": 1, "problem": 1}
    warnings = [call.args[2] for call in log.log.mock_calls if call.args[0] == logging.WARNING]
    assert warnings == ["db.t: dt=1: dangling: its directory is gone"]


def test_a_problem_fails_for_good_when_asked(program: Program, context: Any) -> None:
    program.reports(findings=[NOTE, PROBLEM], others=[{"table": "db.u", "findings": [STALE] * 11}])
    with pytest.raises(AirflowFailException) as failure:
        operator(program, fail_on_problem=True).execute(context)
    assert str(failure.value).splitlines() == [
        "reconcile found a problem",
        "db.t: dt=1: dangling: its directory is gone",
        *["db.u: region=eu: stale: no data"] * 9,
        "and 2 more",
    ]
    assert context["ti"].xcom["return_value"]["classes"]["problem"] == 12


def test_notes_and_waits_are_no_problem(program: Program, context: Any) -> None:
    program.reports(findings=[NOTE, WAITING])
    assert operator(program, fail_on_problem=True).execute(context)["classes"]["problem"] == 0


def test_a_run_that_failed_beside_a_problem_is_still_retried(program: Program, context: Any) -> None:
    program.reports(3, status="partial", findings=[PROBLEM])
    with pytest.raises(AirflowException, match=r"exit 3") as failure:
        operator(program, fail_on_problem=True).execute(context)
    assert not isinstance(failure.value, AirflowFailException)


def test_a_binary_with_no_classes_cannot_vouch_for_a_table(program: Program, context: Any) -> None:
    program.reports(findings=[{"reason": "dangling", "path": "dt=1", "detail": "gone"}])
    assert operator(program).execute(context)["findings"] == {"dangling": 1}
    with pytest.raises(AirflowFailException, match="too old"):
        operator(program, fail_on_problem=True).execute(context)


@pytest.mark.parametrize(
    ("code", "finding", "message"),
    [
        (4, PROBLEM, r"or a problem \(exit 4\)\ndb.t: dt=1: dangling"),
        (6, WAITING | {"unmet": True}, r"\(exit 6\)\ndb.t: dt=2: writing"),
    ],
)
def test_the_cause_comes_first(
    program: Program, context: Any, code: int, finding: dict[str, Any], message: str
) -> None:
    view = {"table": "db.v", "status": "refused", "refused": "view"}
    program.reports(code, findings=[*[NOTE] * 20, PROBLEM, finding], others=[view])
    with pytest.raises(AirflowException, match=message):
        operator(program).execute(context)

"""Turns a task's fields into flags."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta, timezone

from airflow_provider_reconcile._compat import AirflowFailException

Scalar = str | int | float | bool | date | timedelta
Value = Scalar | Sequence[Scalar] | None

_RESERVED = {
    "output": "the task reads the JSON report",
    "quiet": "the task reads the JSON report",
    "password": "put it in the connection that hiveserver2_conn_id names, or use password-file",
    "hiveserver": "a JDBC URL can hold secrets, so describe it in the connection of hiveserver2_conn_id",
}


def flags(fields: Mapping[str, Value], options: Mapping[str, Value]) -> list[str]:
    """Write each as --name=value, so that no value can be taken for another flag."""
    settings = dict(fields)
    for key, value in options.items():
        name = key.removeprefix("--").replace("_", "-")
        if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
            raise AirflowFailException("each key of options must be a flag's name, such as 'max-add'")
        if name in _RESERVED:
            raise AirflowFailException(f"options cannot set {name!r}: {_RESERVED[name]}")
        if name in fields:
            argument = name.replace("-", "_")
            raise AirflowFailException(f"give {argument!r} as an argument of the task, not in options")
        settings[name] = value
    arguments = [
        f"--{name}={_text(name, item)}" for name, value in settings.items() for item in _items(value)
    ]
    return [*arguments, "--output=json", "--quiet=false"]


def _items(value: Value) -> Sequence[Scalar]:
    if value is None:
        return []
    if isinstance(value, Sequence) and not isinstance(value, str):
        return value
    return [value]


def _text(name: str, item: object) -> str:
    if isinstance(item, bool):
        return str(item).lower()
    if isinstance(item, datetime):
        # Airflow takes a time with no zone for UTC.
        return item.replace(tzinfo=item.tzinfo or timezone.utc).isoformat()
    if isinstance(item, timedelta):
        return f"{round(item.total_seconds())}s"
    if not isinstance(item, str | int | float | date):
        raise AirflowFailException(f"{name} must be text, a number or a time, not {type(item).__name__}")
    text = str(item)
    if not text.strip():
        # To leave it out would widen the run to partitions that the task was not meant for.
        raise AirflowFailException(f"{name} is empty: check its template, or pass None to leave it out")
    return text

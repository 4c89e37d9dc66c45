"""Names that moved between releases of Airflow 3."""

try:
    from airflow.sdk.configuration import conf
    from airflow.sdk.exceptions import AirflowException, AirflowFailException
except ImportError:  # before 3.2
    from airflow.configuration import conf
    from airflow.exceptions import AirflowException, AirflowFailException  # type: ignore[no-redef, attr-defined]

__all__ = ["AirflowException", "AirflowFailException", "conf"]

"""Reads the binary's JSON report."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

OnReport = Callable[["Report"], None]
# Of a finding from a binary that is older than classes.
NO_CLASS = "unknown"


@dataclass(frozen=True)
class Finding:
    text: str
    class_: str
    unmet: bool

    @property
    def problem(self) -> bool:
        return self.class_ == "problem"


@dataclass(frozen=True)
class Report:
    dry_run: bool
    tables: list[dict[str, Any]]

    @classmethod
    def parse(cls, stdout: str) -> "Report | None":
        """Return None unless the last line is a report of the version that we know."""
        try:
            # Not splitlines: it also splits at characters that a partition's name may hold.
            report = json.loads(stdout.rstrip().rpartition("\n")[2])
        except ValueError:
            return None
        if not isinstance(report, dict) or report.get("version") != 1:
            return None
        return cls(report["dry_run"], report["tables"] or [])

    def summary(self, max_names: int) -> dict[str, Any]:
        """Small enough for XCom, however large the run."""
        names = {
            "added": [f"{table}/{change['partition']}" for table, change in self._all("added")],
            "marked": [location for _, location in self._all("marked")],
            "dropped": [f"{table}/{change['partition']}" for table, change in self._all("dropped")],
            "failed": [table["table"] for table in self.tables if table["status"] in ("failed", "partial")],
            "refused": [table["table"] for table in self.tables if table["status"] == "refused"],
        }
        classes = Counter(finding.class_ for finding in self.findings())
        return {
            "dry_run": self.dry_run,
            "counts": {
                "tables": len(self.tables),
                "registered": sum(table["registered"] for table in self.tables),
                **{kind: len(items) for kind, items in names.items()},
            },
            "findings": dict(Counter(finding["reason"] for _, finding in self._all("findings"))),
            "classes": {"note": 0, "waiting": 0, "problem": 0, **classes},
            **{kind: items[:max_names] for kind, items in names.items()},
            "truncated": any(len(items) > max_names for items in names.values()),
        }

    def errors(self) -> list[str]:
        """Failures come first, since a glob may also match many tables that are merely refused."""
        unhappy = [table for table in self.tables if table["status"] != "ok"]
        unhappy.sort(key=lambda table: table["status"] == "refused")
        return [
            f"{table['table']}: {table['refused'] or table['status']}: {table['error']}" for table in unhappy
        ]

    def findings(self) -> list[Finding]:
        """Those that keep `expect` unmet come first, and then the problems."""
        findings = [
            Finding(
                text=f"{table}: {found.get('series') or found['path']}: {found['reason']}: {found['detail']}",
                class_=found.get("class", NO_CLASS),
                unmet=found.get("unmet", False),
            )
            for table, found in self._all("findings")
        ]
        return sorted(findings, key=lambda finding: (not finding.unmet, not finding.problem))

    def added_by_table(self) -> dict[str, set[str]]:
        """Leave out the tables of a dry run. An add in doubt counts, since no later run may report it."""
        added: dict[str, set[str]] = {}
        for table in self.tables:
            if self.dry_run or table.get("dry_run"):
                continue
            in_doubt = [change for change in table.get("in_doubt", ()) if change["step"] == "add"]
            names = added.setdefault(table["table"], set())
            names.update(change["partition"] for change in [*table["added"], *in_doubt])
        return added

    def _all(self, field: str) -> Iterator[tuple[str, Any]]:
        return ((table["table"], item) for table in self.tables for item in table[field] or ())

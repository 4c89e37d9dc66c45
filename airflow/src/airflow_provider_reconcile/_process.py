"""Runs the binary and passes its log on as it comes."""

import os
import signal
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from airflow_provider_reconcile._compat import AirflowFailException

# After SIGTERM the binary finishes the batch in flight and reports.
STOP_SECONDS = 30.0


@dataclass(frozen=True)
class Ending:
    code: int
    last_log_lines: Sequence[str]


class Process:
    def __init__(self, command: Sequence[str], env: Mapping[str, str], log: Callable[[str], None]) -> None:
        self._command = command
        self._env = env
        self._log = log
        self._child: subprocess.Popen[bytes] | None = None
        self._stopping = False
        self._killer: threading.Timer | None = None
        self._last_lines: deque[str] = deque(maxlen=10)
        self.stdout = ""  # also set when run raises, since a binary that is stopped still reports

    def run(self) -> Ending:
        # A report can be larger than a pipe holds, and would block the binary while we read its log.
        with tempfile.TemporaryFile() as stdout:
            try:
                child = subprocess.Popen(
                    self._command,
                    env=self._env,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=subprocess.PIPE,
                    # Airflow signals the task's whole group and also calls on_kill, and at a
                    # second signal the binary gives up the batch in flight.
                    start_new_session=True,
                )
            except (FileNotFoundError, PermissionError) as error:
                raise AirflowFailException(
                    f"cannot run {self._command[0]!r} ({error.strerror}): "
                    "install reconcile on every worker's PATH, or give its path as binary="
                ) from None  # a traceback with Popen's locals would show the password
            try:
                with child:
                    self._follow(child)
            finally:
                stdout.seek(0)
                self.stdout = stdout.read().decode(errors="replace")
            return Ending(child.returncode, list(self._last_lines))

    def stop(self) -> None:
        """Ask the binary to stop, and kill it if it does not. A signal handler may call this."""
        self._stopping = True
        if self._child is None or self._killer is not None:
            return
        self._killer = threading.Timer(STOP_SECONDS, self._signal, [signal.SIGKILL])
        self._killer.daemon = True
        self._killer.start()
        self._signal(signal.SIGTERM)

    def _signal(self, number: int) -> None:
        """Signal the group, since the program may be a script that runs kinit and then the binary."""
        if self._child is not None and self._child.returncode is None:
            with suppress(ProcessLookupError, PermissionError):  # it has just ended
                os.killpg(self._child.pid, number)

    def _follow(self, child: subprocess.Popen[bytes]) -> None:
        self._child = child
        try:
            if self._stopping:
                self.stop()
            self._log_until_exit(child)
        except BaseException:  # execution_timeout arrives as an exception
            self.stop()
            self._log_until_exit(child)
            raise
        finally:
            self._signal(signal.SIGKILL)
            if self._killer is not None:
                self._killer.cancel()

    def _log_until_exit(self, child: subprocess.Popen[bytes]) -> None:
        for raw in child.stderr or ():
            if line := raw.decode(errors="replace").rstrip():
                self._last_lines.append(line)
                self._log(line)
        child.wait()

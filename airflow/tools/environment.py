"""Print the path of the development virtual environment, making it first if need be.

It lives in the cache that the test cluster uses, under a name that follows the
pins and the interpreter, so checkouts share it and a new pin gets a new one.
"""

import fcntl
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

REQUIREMENTS = Path(__file__).resolve().parent.parent / "requirements.txt"


def cache_directory() -> Path:
    if chosen := os.environ.get("TESTCLUSTER_CACHE"):
        return Path(chosen).resolve()
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches" / "hive-reconcile"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hive-reconcile"


def install(directory: Path) -> None:
    print(f"installing Airflow and the Python tools in {directory}", file=sys.stderr)
    venv.create(directory, clear=True, symlinks=True, with_pip=True)
    command = [str(directory / "bin" / "python"), "-m", "pip", "install", "--quiet", "--no-deps"]
    command += ["--disable-pip-version-check", "--no-compile", "--requirement", str(REQUIREMENTS)]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
        sys.exit(f"pip could not install {REQUIREMENTS}; Airflow 3 needs Python 3.10 or newer")


def main() -> None:
    interpreter = f"{sys.base_prefix} {sys.version}".encode()
    digest = hashlib.sha256(REQUIREMENTS.read_bytes() + interpreter).hexdigest()[:12]
    directory = cache_directory() / "python" / digest
    directory.parent.mkdir(parents=True, exist_ok=True)
    with directory.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        complete = directory / ".complete"
        if not complete.exists():
            install(directory)
            complete.touch()
    print(directory)


if __name__ == "__main__":
    main()

"""The whole replication as a process on every core: scikit-learn's, then ours, then ours from its cache."""

import os
import subprocess
import sys
from pathlib import Path

from timing import folder, time

XTASK = Path(os.environ.get("DECIFUSE_BINARIES", "target/release")) / "xtask"


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    sets = sorted(Path("datasets/paper").glob("*.csv"))
    time("replication", "scikit-learn", lambda: run(sys.executable, "benches/peers/replicate_sklearn.py", *sets))
    for case in ("replication", "replication from the cache"):
        time(case, "decifuse", lambda: run(XTASK, "replicate", "--out", folder()))

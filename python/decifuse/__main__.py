"""The `decifuse` command."""

import signal
import sys

from decifuse._native import command


def main() -> None:
    # Python's own handler would wait for the command to return before it acted on Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command(["decifuse", *sys.argv[1:]]))


if __name__ == "__main__":
    main()

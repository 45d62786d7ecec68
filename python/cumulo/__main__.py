"""The `cumulo` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command line, which Ctrl-C ends as it does any other program."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["cumulo", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

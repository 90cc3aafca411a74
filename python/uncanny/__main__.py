"""The `uncanny` command, which is the program of that name in the packaged SDK."""

import os
import signal
import sys
from pathlib import Path

from . import _core


def main() -> None:
    if sys.argv[1:2] == ["test"]:  # The program would start whichever python3 is on the path.
        from .cases import command

        command.main(sys.argv[2:])
    # Beside the extension: in an editable install, this file is elsewhere.
    program = Path(_core.__file__).with_name("sdk") / "ascend-toolkit/latest/bin/uncanny"
    # Python ignores these signals, and a new program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()

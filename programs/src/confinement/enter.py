"""Runs a program in the namespaces of a process. The arguments are its id, the program, and the program's own."""

import os
import signal
import sys


def main() -> None:
    for name in ["user", "net"]:
        os.setns(os.open(f"/proc/{sys.argv[1]}/ns/{name}", os.O_RDONLY))
    # Python ignores these, and the program would inherit that.
    for number in [signal.SIGPIPE, signal.SIGXFSZ]:
        signal.signal(number, signal.SIG_DFL)
    os.execv(sys.argv[2], sys.argv[2:])


main()

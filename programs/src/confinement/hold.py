"""Makes a network namespace that has only loopback, and keeps it until standard input closes.

Standard input is a Unix socket. It is sent a listener for each port among the arguments, or else the reason why not.
"""

import fcntl
import os
import socket
import struct
import sys

SET_INTERFACE_FLAGS: int = 0x8914
UP: int = 0x1


def confine() -> None:
    user, group = os.getuid(), os.getgid()
    os.unshare(os.CLONE_NEWUSER | os.CLONE_NEWNET)
    for name, text in [("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")]:
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))


def main() -> None:
    parent = socket.socket(fileno=0)
    try:
        confine()
        listeners = [socket.create_server(("127.0.0.1", int(port)), backlog=4096) for port in sys.argv[1:]]
    except OSError as error:
        parent.sendall(str(error.strerror).encode())
        return
    socket.send_fds(parent, [b"."], [listener.fileno() for listener in listeners])
    parent.recv(1)


main()

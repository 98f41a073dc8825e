"""`muster`, with what only Linux or only Unix has taken away. The first argument is the profile.

This shows that the fallbacks work. It cannot show how Windows or macOS behave.
"""

import asyncio
import errno
import os
import select
import shutil
import signal
import socket
import stat
import sys
import sysconfig

import psutil
import zeroconf  # noqa: F401  (libraries choose their own ways when they are imported)

from transport.sockets import udp

MISSING = {
    socket: "AF_UNIX SO_BINDTODEVICE SO_REUSEPORT MSG_DONTWAIT CMSG_SPACE",
    os: "fork getuid geteuid killpg setsid pread pwrite fdatasync statvfs O_NONBLOCK O_DIRECTORY",
    signal: "SIGHUP SIGALRM SIGUSR1 SIGPIPE SIGWINCH alarm setitimer pthread_sigmask",
    select: "epoll",
}
LINUX_OPTIONS = {(0, 10), (0, 11), (0, 49), (1, 25), (1, 35), (17, 103), (17, 104), (41, 29)}


class PlainSocket(socket.socket):
    recvmsg = sendmsg = None

    def setsockopt(self, level, option, value):
        assert (level, option) not in LINUX_OPTIONS
        if level == socket.SOL_SOCKET and option == socket.SO_RCVBUF and value > 1 << 20:
            raise OSError(errno.ENOBUFS, "No buffer space available")
        super().setsockopt(level, option, value)


def refuse(*_, **__):
    raise OSError(errno.ENOTSUP, "Operation not supported")


def fsync(descriptor, files_only=os.fsync):
    return refuse() if stat.S_ISDIR(os.fstat(descriptor).st_mode) else files_only(descriptor)


def no_signal_handlers(*_):
    raise NotImplementedError


def renamed(listing):
    """Windows shows interfaces under names that the socket functions do not know."""
    return lambda: {f"Adapter {name}": about for name, about in listing().items()}


def main():
    pair = socket.socketpair
    family = socket.AF_UNIX
    socket.socketpair = lambda: pair(family)
    socket.socket = PlainSocket
    psutil.net_if_addrs, psutil.net_if_stats = map(
        renamed, (psutil.net_if_addrs, psutil.net_if_stats)
    )
    os.link, os.chmod, os.fsync = refuse, refuse, fsync
    asyncio.SelectorEventLoop.add_signal_handler = no_signal_handlers
    usage = shutil.disk_usage(".")
    shutil.disk_usage = lambda _path: usage  # which has its own way on Windows
    for module, names in MISSING.items():
        for name in names.split():
            delattr(module, name)
    sys.modules.update(dict.fromkeys(["fcntl", "termios", "pwd", "grp", "resource"]))
    sysconfig.get_config_vars()  # which it finds by the name of the platform
    sys.platform, udp.LINUX = "other", False

    from app.cli import main as muster

    sys.argv[1:1] = ["--home"]
    muster()


if __name__ == "__main__":
    main()

"""Prepares a run's network from within its sandbox, then becomes the run's program.

It joins ports on the sandbox's own loopback to Unix sockets that lead out or in or, on an open network, bars the
machine's abstract sockets. It runs as a script, and so imports nothing of Relay's.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress

FILE = os.path.realpath(__file__)
ERROR_PREFIX = "sandbox: "
_CREATE_RULESET, _RESTRICT_SELF, _SCOPE_ABSTRACT_SOCKETS = 444, 446, 1


def join(one: socket.socket, other: socket.socket) -> None:
    """Pass bytes both ways until both sides have finished."""
    back = threading.Thread(target=_copy, args=(other, one), daemon=True)
    back.start()
    _copy(one, other)
    back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(65536):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _forward(client: socket.socket, name: str) -> None:
    with client, socket.socket(socket.AF_UNIX) as outside, suppress(OSError):
        outside.connect(name)
        join(client, outside)


def _accept(listener: socket.socket, name: str) -> None:
    while True:
        threading.Thread(target=_forward, args=(listener.accept()[0], name), daemon=True).start()


def _let_in(call: socket.socket, port: int) -> None:
    with call, suppress(OSError), socket.create_connection(("localhost", port)) as server:
        join(call, server)


def _call_out(port: int, name: str) -> None:
    """Keep one call waiting outside. Its first byte says that a client has come."""
    while True:
        call = socket.socket(socket.AF_UNIX)
        call.connect(name)
        if call.recv(1):
            threading.Thread(target=_let_in, args=(call, port), daemon=True).start()


def _forward_ports(pairs: list[str]) -> None:
    sockets = {port: path for port, _, path in (pair.partition("=") for pair in pairs)}
    inlets = {int(port): sockets.pop(port) for port in list(sockets) if port.startswith("+")}
    listeners = {socket.create_server(("127.0.0.1", int(port))): path for port, path in sockets.items()}
    if child := os.fork():
        os.waitpid(child, 0)
        return
    # Twice, so that the program has no child that it did not start.
    if os.fork():
        os._exit(0)
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for listener, path in listeners.items():
        threading.Thread(target=_accept, args=(listener, path)).start()
    for port, path in inlets.items():
        threading.Thread(target=_call_out, args=(port, path)).start()
    sys.exit()


def _bar_abstract_sockets() -> None:
    """Bar abstract sockets. They come with an open network, and X11's would let a run type into the person's terminal.

    Landlock can bar them since Linux 6.12. Those that the run makes itself still work.
    """
    with suppress(ImportError):
        import ctypes

        call, rules = ctypes.CDLL(None).syscall, (ctypes.c_uint64 * 3)(0, 0, _SCOPE_ABSTRACT_SOCKETS)
        if (ruleset := call(_CREATE_RULESET, rules, ctypes.c_size_t(ctypes.sizeof(rules)), 0)) >= 0:
            call(_RESTRICT_SELF, ruleset, 0)


def _main(arguments: list[str]) -> None:
    pairs, argv = arguments[: (cut := arguments.index("--"))], arguments[cut + 1 :]
    if pairs:
        _forward_ports(pairs)
    else:
        _bar_abstract_sockets()
    # Python ignores these signals and may set LC_CTYPE, and the program would inherit both.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:
        env = {name: value for name, _, value in (each.partition(b"=") for each in file.read().split(b"\0")) if name}
    try:
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        sys.exit(f"{ERROR_PREFIX}execvp {argv[0]}: {error.strerror}")


if __name__ == "__main__":
    _main(sys.argv[1:])

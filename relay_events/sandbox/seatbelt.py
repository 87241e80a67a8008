"""Confines a program on macOS, with a Seatbelt profile that denies all but what the view shows.

It has not been run on a Mac. The probe refuses a profile that does not load, or does not hold.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from relay_events.sandbox.access import Access
from relay_events.sandbox.caches import Placing
from relay_events.sandbox.network import Network
from relay_events.sandbox.view import View
from relay_events.sandbox.wrapped import Wrapped

PROGRAM = "/usr/bin/sandbox-exec"
# Left out on purpose: the keychain, Launch Services and Apple events, by which a program acts as the person, and
# kern.procargs2, which gives away other processes' variables.
_BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name-prefix "vm.") (sysctl-name-prefix "net.routetable.")
  (sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.ngroups" "kern.usrstack64" "kern.boottime"
    "kern.secure_kernel" "sysctl.proc_translated"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
  "com.apple.system.notification_center" "com.apple.system.logger" "com.apple.logd" "com.apple.bsd.dirhelper"
  "com.apple.trustd.agent"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write* file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx") (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))
"""
_OPEN = """\
(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.DNSConfiguration"
  "com.apple.SystemConfiguration.configd"))
"""


class Seatbelt:
    name = "Seatbelt"
    if_absent = f"macOS comes with it, as {PROGRAM}. Failing that, run Relay in a Linux VM."
    if_broken = "Start Relay outside any other sandbox, or in a Linux VM."

    def __init__(self) -> None:
        self.program = PROGRAM if os.access(PROGRAM, os.X_OK) else None

    def placing(self, store: Path) -> Placing:
        return "variable"

    def wrap(
        self,
        argv: Sequence[str],
        access: Access,
        env: Mapping[str, str],
        view: View,
        network: Network,
        cleanup: ExitStack,
    ) -> Wrapped:
        # Paths go in as parameters, so that no name can end a string and add a rule.
        rules = list(view.rules())
        paths = (f"-DPATH{number}={path}" for number, (path, _) in enumerate(rules))
        profile = "".join((_BASE, *_files([rule.kind for _, rule in rules]), *_network(network)))
        return Wrapped([str(self.program), "-p", profile, *paths, "--", *argv], env, b"sandbox-exec: ")


def _files(kinds: Sequence[str]) -> Iterator[str]:
    """Write the rules for files. The last rule that matches holds, and outer paths come first."""
    for number, kind in enumerate(kinds):
        path = f'(subpath (param "PATH{number}"))'
        yield f"({'deny' if kind == 'hide' else 'allow'} file-read-data file-read-xattr file-map-executable {path})\n"
        yield f"({'allow' if kind == 'write' else 'deny'} file-write* network-bind network-outbound {path})\n"


def _network(network: Network) -> Iterator[str]:
    """Write the network's rules. A run shares the machine's loopback, so a closed one gets single ports there."""
    if network.is_open:
        yield _OPEN
        return
    yield f'(allow network-bind network-inbound (local ip "localhost:{network.own_port}"))\n'
    for port in (network.own_port, *(network.proxy.listen_on_loopback() if network.proxy else ())):
        yield f'(allow network-outbound (remote ip "localhost:{port}"))\n'

"""Two network namespaces of the test's own, joined to each other and to nothing else."""

import ctypes
import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Computer:
    namespace: str
    address: str

    @contextmanager
    def entered(self):
        """This thread's new sockets and processes are in the namespace meanwhile."""
        with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{self.namespace}") as own:
            _enter(own)
            try:
                yield
            finally:
                _enter(home)


def _enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):  # os.setns is of Python 3.12
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _ip(command):
    if not (program := shutil.which("ip")):
        pytest.skip("iproute2 is not installed")
    ran = subprocess.run([program, *command.split()], capture_output=True, text=True)
    if ran.returncode:
        pytest.skip(f"network namespaces need root and veth: {ran.stderr.strip()}")


@contextmanager
def two_computers():
    """Their addresses are of the range that is reserved for examples."""
    name = f"crunchbench-{secrets.token_hex(4)}"
    pair = near, far = [Computer(f"{name}-{number}", f"192.0.2.{number}") for number in (1, 2)]
    with ExitStack() as stack:
        for each in pair:
            _ip(f"netns add {each.namespace}")
            stack.callback(_ip, f"netns delete {each.namespace}")
        _ip(f"-n {near.namespace} link add wire type veth peer name wire netns {far.namespace}")
        for each in pair:
            for command in (
                f"addr add {each.address}/30 dev wire",
                "link set wire up",
                "link set lo up",
            ):
                _ip(f"-n {each.namespace} {command}")
        yield pair

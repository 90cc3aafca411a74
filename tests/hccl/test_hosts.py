"""Two hosts: network namespaces that the ranks make, joined by a virtual cable and nothing else."""

import ctypes as c
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from jobs import LIMIT, REMOTE, STREAM_FAULT, refusal, says, stops_midway
from test_collectives import all_collectives, assert_alike

NEW_USER, NEW_NET = 0x10000000, 0x40000000
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"


def ip(*lines):
    command = [shutil.which("ip", path=PATH), "-batch", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


def move_in(r):
    """Rank 1 is alone on its host. Each host names its interface in a different way."""
    libc, user, group = c.CDLL(None), os.geteuid(), os.getegid()
    if r.rank == 0:
        assert libc.unshare(NEW_USER | NEW_NET) == 0
        maps = {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
        for _ in range(1, r.size):
            r.mail.put(os.getpid())
    else:
        first = r.mail.get(timeout=LIMIT)
        for kind in ("user", "net"):
            assert libc.setns(os.open(f"/proc/{first}/ns/{kind}", os.O_RDONLY), 0) == 0
    if r.rank == 1:
        assert libc.unshare(NEW_NET) == 0
        ip(f"link add cable1 type veth peer name cable0 netns {first}")
    r.meet()
    # A host outlives its rank. Otherwise the cable would go too, with the address at its other end.
    if r.rank == 1:
        r.mail.put(os.getpid())
    if r.rank == 0:
        os.open(f"/proc/{r.mail.get(timeout=LIMIT)}/ns/net", os.O_RDONLY)
    if r.rank < 2:
        cable = f"cable{r.rank}"
        ip(
            "link set lo up",
            f"address add 10.0.0.{r.rank + 1}/24 dev {cable}",
            f"link set {cable} up",
        )
    os.environ.update(
        [{"HCCL_SOCKET_IFNAME": "^lo,docker"}, {"HCCL_IF_IP": "10.0.0.2"}, {}][r.rank]
    )
    r.meet()


@pytest.fixture
def hosts(job, run):
    probe = "unshare --user --map-root-user --net ip link add cable0 type veth peer name cable1"
    tried = run("sh", "-c", probe, env={"PATH": PATH}, check=False)
    if tried.returncode != 0:
        pytest.skip(f"network namespaces cannot be made here: {tried.stderr.strip()}")
    return lambda *arguments, **options: job(*arguments, before=move_in, **options)


def test_collectives(hosts):
    assert_alike(hosts(3, all_collectives))


def test_a_rank_killed_midway_is_named(hosts):
    first, victim, third = hosts(3, stops_midway, 1, signal.SIGKILL)
    assert victim == -signal.SIGKILL
    says(first, STREAM_FAULT, "rank 1 is gone")
    says(third, STREAM_FAULT, "rank 1 is gone")


def names_no_interface(r):
    os.environ.pop("HCCL_SOCKET_IFNAME", None)
    r.share_root()
    refused = refusal(r.join) if r.rank == 1 else None
    r.meet()
    return refused


def test_by_default_another_host_cannot_join(hosts):
    says(hosts(2, names_no_interface)[1], REMOTE, "127.0.0.1", "HCCL_IF_IP")

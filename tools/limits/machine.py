"""The disk, the page cache, cgroups and the card, as seen from outside the daemon."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
READERS, BLOCK_BYTES, MOST_BLOCKS_EACH, SECTOR_BYTES = 4, 16 << 20, 128, 4096


def key_files(folder: Path) -> list[Path]:
    return [*folder.glob("*.params"), *folder.glob("*.derived")]


def empty_page_cache(folder: Path) -> None:
    """Of the keys alone, which needs no root and leaves other programs' pages."""
    for path in key_files(folder):
        with path.open("rb") as file:
            os.fdatasync(file.fileno())  # dirty pages would stay
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def disk_bytes_per_second(folder: Path) -> float:
    """Reads the folder's largest key past the page cache. Links are left out, since they may lead to another disk."""
    path = max(key_files(folder), key=lambda each: each.lstat().st_size)
    share = path.stat().st_size // READERS
    block = min(BLOCK_BYTES, share - share % SECTOR_BYTES)
    stride = share // block
    count = min(MOST_BLOCKS_EACH, stride)
    command = ["dd", f"if={path}", "of=/dev/null", "iflag=direct", "status=none", f"bs={block}", f"count={count}"]
    began = time.monotonic()
    readers = [subprocess.Popen([*command, f"skip={reader * stride}"]) for reader in range(READERS)]
    if any([reader.wait() for reader in readers]):
        raise SystemExit(f"{path} cannot be read past the page cache")
    return READERS * count * block / (time.monotonic() - began)


def bytes_read_from_disk(pid: int) -> int:
    fields = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return int(fields["read_bytes"])


def vram_bytes_in_use() -> int:
    """On the first card, by every program."""
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query)) << 20


@contextlib.contextmanager
def ram_limit(gib: int | None) -> Iterator[list[str]]:
    """Yields the words that start a command inside a new cgroup of that size."""
    if gib is None:
        yield []
        return
    controllers = CGROUPS / "cgroup.subtree_control"
    if not os.access(controllers, os.W_OK) or "memory" not in controllers.read_text().split():
        raise SystemExit(f"--cgroup-gib needs root, and cgroup v2 at {CGROUPS} with its memory controller")
    group = CGROUPS / f"cuzk-limits-{os.getpid()}"
    group.mkdir()
    try:
        (group / "memory.max").write_text(str(gib << 30))
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(group / "cgroup.procs")]
    finally:
        group.rmdir()

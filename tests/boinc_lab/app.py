"""A BOINC app that sleeps. The lab copies it into the project's folder, and the client runs it in a slot.

Arguments: SECONDS of work, the EXIT_CODE, and optionally the card's total speed with 1, 2, ... copies on it.
With speeds 1 1.25, two copies do 25 % more work than one, so each takes 1.6 times as long.
"""

import fcntl
import json
import mmap
import os
import re
import sys
import time
from pathlib import Path

LAB = Path("../../lab")
CHANNEL = (
    1024  # shared memory is a row of these; the first byte of each says that it holds a message
)
COMMANDS, STATUS = 0, 5 * CHANNEL


def told(tag):
    found = re.search(f"<{tag}>([^<]*)", Path("init_data.xml").read_text())
    return found and found[1]


def copies_on(device):
    """Each running copy holds a lock on its own file, which even a killed one gives up."""
    count = 0
    for path in LAB.glob(f"running-{device}-*"):
        try:
            with path.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            count += 1
        except FileNotFoundError:
            pass
    return max(count, 1)


def main():
    seconds, exit_code, speeds = (
        float(sys.argv[1]),
        int(sys.argv[2]),
        [float(each) for each in sys.argv[3:]],
    )
    name, device, client = told("result_name"), told("gpu_device_num"), os.getppid()
    checkpoint, mark = Path("checkpoint"), LAB / f"running-{device}-{os.getpid()}"
    done = float(checkpoint.read_text() or 0) if checkpoint.exists() else 0.0

    def log(event):
        line = {
            "name": name,
            "event": event,
            "at": time.time(),
            "device": int(device),
            "version": told("app_version"),
        }
        with (LAB / "truth.jsonl").open("a") as file:
            file.write(json.dumps(line) + "\n")

    def leave(event, status):
        log(event)
        mark.unlink()
        sys.exit(status)

    with open("boinc_mmap_file", "r+b") as file, mark.open("w") as held:
        memory = mmap.mmap(file.fileno(), 0)
        fcntl.flock(held, fcntl.LOCK_EX)
        log("start")
        print(f"Lab app: working on {name} from {done:.1f} s", file=sys.stderr, flush=True)
        paused, last = False, time.monotonic()
        while done < seconds:
            time.sleep(0.1)
            step, last = time.monotonic() - last, time.monotonic()
            if not paused:
                copies = copies_on(device) if speeds else 1
                done += step * (speeds[min(copies, len(speeds)) - 1] / copies if speeds else 1)
            command = (
                memory[COMMANDS + 1 : CHANNEL].partition(b"\0")[0] if memory[COMMANDS] else b""
            )
            if command:
                memory[COMMANDS] = 0
                paused = b"<suspend" in command or (paused and b"<resume" not in command)
            if b"<quit" in command or b"<abort" in command or os.getppid() != client:
                checkpoint.write_text(str(done))
                leave("stop", 194 if b"<abort" in command else 0)
            if not memory[STATUS]:
                # A new checkpoint time makes the client keep the elapsed time across a restart.
                status = (
                    f"<current_cpu_time>{done / 4:f}</current_cpu_time>\n"
                    f"<checkpoint_cpu_time>{done / 4:f}</checkpoint_cpu_time>\n"
                    f"<fraction_done>{min(done / seconds, 1):f}</fraction_done>\n\0"
                ).encode()
                memory[STATUS + 1 : STATUS + 1 + len(status)] = status
                memory[STATUS] = 1
        print(f"Lab app: {name} ends with status {exit_code}", file=sys.stderr, flush=True)
        if not exit_code:
            Path("boinc_finish_called").write_text("0\n")
        leave("end", exit_code)


if __name__ == "__main__":
    main()

"""Write simulated stderr logs of seven kinds of app, with 300 to 500 lines each. One in ten fails."""

import random

CARDS = ("NVIDIA GeForce RTX 3060", "GeForce GTX 660", "AMD Radeon RX 6600")


def clock(line):
    return f"{8 + line // 60:02}:{line % 60:02}:{line * 7 % 60:02}"


def brp(chance, pid, card):
    def stamped(line, text):
        return f"[{clock(line)}][{pid}][INFO ] {text}"

    start = ["Starting data processing...", f'Using CUDA device #0 "{card}" (960 cores)']
    steps = (
        lambda: "Checkpoint committed!",
        lambda: f"Seed for random number generator is {chance.randrange(10**9)}.",
        lambda: f"CUDA global memory status: {chance.randrange(2048)} MB used",
    )
    return [stamped(0, text) for text in start], lambda n: stamped(n, chance.choice(steps)())


def gw(chance, pid, card):
    start = [
        "This Einstein@home App was built at: Mar  1 2026 10:00:00",
        "Start of BOINC application 'einstein_O3AS_1.07_windows_x86_64__GW-opencl-nvidia.exe'.",
        f"OpenCL Device used for Search/Recalc and/or semi coherent step: '{card} (Platform: NVIDIA CUDA, global memory: 8192 MiB)'",
    ]
    return (
        start,
        lambda n: (
            f"2026-03-01 {clock(n)}.{chance.randrange(9999):04} ({pid}) [normal]: "
            f"sky point {n}/500, band {chance.uniform(600, 700):.3f} Hz done"
        ),
    )


def milkyway(chance, pid, card):
    start = [
        "<search_application> milkyway_separation 1.46 Windows x86 double OpenCL </search_application>",
        "Using device 0 on platform 0",
        f"Device '{card}' (NVIDIA Corporation:0x10de) (CL_DEVICE_TYPE_GPU)",
        "Driver version:      552.22",
    ]
    steps = (
        lambda: (
            f"Integration time: {chance.uniform(9, 11):f} s. Average time per iteration = {chance.random():f} ms"
        ),
        lambda: f"<stream_integral> {chance.uniform(0, 99):.15f} </stream_integral>",
        lambda: f"Running likelihood with {chance.randrange(10**5)} stars",
    )
    return start, lambda n: chance.choice(steps)()


def seti(chance, pid, card):
    start = [
        "setiathome_CUDA: Found 1 CUDA device(s):",
        f"   Device 1: {card} is okay",
        f"WU true angle range is :  {chance.random():f}",
    ]
    return (
        start,
        lambda n: (
            f"{chance.choice(('Pulse', 'Spike', 'Triplet'))}: peak={chance.uniform(1, 30):.5f}, "
            f"time={chance.uniform(1, 99):.2f}, d_freq={chance.uniform(1e9, 2e9):.2f}, fft_len=1024"
        ),
    )


def acemd(chance, pid, card):
    start = [f"# GPU [{card}] Platform [Windows] Rev [3212] VERSION [80]"]
    return start, lambda n: f"# GPU 0 : {chance.randrange(50, 80)}C, step {n * 5000}"


def wrapper(chance, pid, card):
    start = [
        f"{clock(0)} ({pid}): wrapper (7.17.26016): starting",
        f"{clock(0)} ({pid}): wrapper: running bin/python (run.py --device 0)",
    ]
    steps = (
        lambda n: (
            f"Extracting /home/ann/boinc/slots/{pid % 9}/lib/package_{chance.randrange(999)}.tar"
        ),
        lambda n: (
            f"+ iteration {n}, loss {chance.random():.6f}, {chance.uniform(80, 99):.1f} ns/day"
        ),
    )
    return start, lambda n: chance.choice(steps)(n)


def unknown(chance, pid, card):
    start = [f"Using OpenCL device: {card}"]
    return (
        start,
        lambda n: (
            f"p={chance.randrange(10**15)}, {chance.uniform(1, 9):.2f}M p/sec, {n / 5:.1f}% done"
        ),
    )


APPS = (brp, gw, milkyway, seti, acemd, wrapper, unknown)


def log(number, has_tags=True):
    chance, pid = random.Random(number), 1000 + number
    start, step = APPS[number % len(APPS)](chance, pid, chance.choice(CARDS))
    lines = [*start, *map(step, range(chance.randrange(300, 500) - len(start) - 6))]
    head = ["<core_client_version>8.0.2</core_client_version>", "<![CDATA["]
    if number % 10 == 9:
        head.append("<message>\nprocess exited with code 1 (0x1, -255)</message>")
        lines.append("CUDA error: an illegal memory access was encountered")
    else:
        lines.append(f"{clock(500)} ({pid}): called boinc_finish(0)")
    if not has_tags:  # as in a slot's stderr.txt
        return "\n".join([*lines, ""])
    return "\n".join([*head, "<stderr_txt>", *lines, "</stderr_txt>", "]]>", ""])


def write_logs(folder, count, has_tags=True):
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.txt").write_text(log(number, has_tags))

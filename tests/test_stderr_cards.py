"""Which card a log shows, on any vendor and inside any wrapper. The logs follow the apps' source."""

import pytest
from test_stderr import found

MOVED = {"left_out": "moved between cards", "restarts": 1}
DOCKER = "docker_wrapper 18 starting\ndocker_wrapper config:\n   use GPU: {}\nUsing podman\n"
GENEFER = "geneferg version 24.04.1\nRunning on device '{}', vendor '{}', version '3', driver '1'\n"
ASTEROIDS = (
    "OpenCL device Id: {}\nOpenCL device name: {} 11GB\nDevice driver version: 3617.0 (PAL)\n"
)
BRP_OPENCL = '[10:00:00][1][INFO ] Using OpenCL device "{}" by: {}\n'
# What each prints at every start, for a device's number.
ON_DEVICE = {
    "asteroids, OpenCL": ASTEROIDS.format("{}", "AMD Radeon RX 6700 XT"),
    "asteroids, CUDA": "CUDA Device number: {}\nCUDA Device: NVIDIA GeForce RTX 2070 8192MB \n",
    "brp": '[10:00:00][1][INFO ] Using CUDA device #{} "GeForce GTX 960" (0 CUDA cores)\n',
    "milkyway": "<search_application> milkyway_separation 1.46 OpenCL </search_application>\n"
    "Using device {} on platform 0\n",
    "seti": "setiathome_CUDA: Found 2 CUDA device(s):\n Device {}: GeForce GT 730 is okay\n",
    "acemd": "# GPU [GTX 980] Platform [Linux]\n#\tPCI ID\t: 0000:0{}:00.0\n",
    "genefer": "geneferg version 24.04.1\nCommand line: '-boinc -n 17 --device {}'\n",
    "wrapper": "10:00:00 (5): wrapper: starting\n10:00:00 (5): wrapper: running a (--device {})\n",
}


@pytest.mark.parametrize("start", ON_DEVICE.values(), ids=ON_DEVICE)
def test_a_move_between_like_cards_is_seen_and_a_plain_restart_is_none(start):
    assert found(start.format(1) + start.format(2), MOVED) == MOVED
    assert found(start.format(1) * 2, ["left_out"]) == {"left_out": None}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "BOINC GPU type 'ATI', deviceId=1, slot=0\n" + ASTEROIDS.format(1, "Radeon RX 6700 XT"),
            {"gpu": "Radeon RX 6700 XT", "gpu_index": 1, "driver": "3617.0 (PAL)", "restarts": 0},
        ),
        (BRP_OPENCL.format("gfx1031", "AMD") + BRP_OPENCL.format("gfx1100", "AMD"), MOVED),
        (BRP_OPENCL.format("Apple M2 Pro", "Apple"), {"gpu": "Apple M2 Pro", "resource": "apple"}),
        (BRP_OPENCL.format("Iris Pro", "Apple"), {"resource": "intel"}),
        (
            GENEFER.format("Intel(R) Arc(TM) A750 Graphics", "Intel(R) Corporation"),
            {"gpu": "Intel(R) Arc(TM) A750 Graphics", "resource": "intel"},
        ),
        (ASTEROIDS.format(0, "Intel(R) Graphics [0x56a0]"), {"gpu": None, "resource": "intel"}),
        ("GPU Summary String = [apple_gpu|AppleM1Pro|1|9MB|3|102].", {"gpu": "Apple M1 Pro"}),
        ("GPU Summary String = [INTEL||1|12000MB||300].", {"gpu": None, "resource": "intel"}),
        (
            "GPU Summary String = [CUDA|GTX1070|1|4095MB|41634|102][INTEL|UHD630|1|9MB||300].",
            {"gpu": None, "resource": None},
        ),
    ],
)
def test_the_card(text, expected):
    assert found(text, expected) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DOCKER.format("no"), {"resource": "cpu", "restarts": 0}),
        (DOCKER.format("yes") * 3, {"resource": "gpu", "gpu": None, "restarts": 2}),
        ("docker_wrapper config:\nuse GPU: yes\n" * 2, {"resource": "gpu", "restarts": 1}),
        (
            DOCKER.format("no") + "running docker command: create --device nvidia.com/gpu=all a",
            {"resource": "nvidia"},
        ),
        (
            DOCKER.format("no") + "create args: --device /dev/dri --device /dev/kfd",
            {"resource": "amd"},
        ),
        (DOCKER.format("no") + "create args: --device /dev/fuse", {"resource": "cpu"}),
        (
            # The wrapper prints its container's log twice, and that has a process of its own.
            DOCKER.format("yes")
            + (GENEFER.format("RTX 4070", "NVIDIA") + "09:00:00 (1): called boinc_finish(0)\n") * 2
            + "10:00:00 (77): called boinc_finish(0)",
            {"gpu": "RTX 4070", "resource": "nvidia", "restarts": 0, "outcome": "success"},
        ),
        (
            DOCKER.format("no") + 'Error: "exited" is not running: container state improper\n'
            "Error: no space left\n10:00:00 (7): called boinc_finish(1)",
            {"error": "Error: no space left"},
        ),
    ],
)
def test_a_docker_task(text, expected):
    assert found(text, expected) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("wsl_init(): no usable WSL distro", "app-error", "Podman"),
        (
            'Error response from daemon: could not select device driver ""',
            "gpu-missing",
            "container",
        ),
    ],
)
def test_a_docker_task_that_could_not_start_is_explained(db, write, line, code, words):
    (finding,) = db.explain(write("a.txt", DOCKER.format("yes") + line)).findings
    assert finding.code == code and words in finding.message


@pytest.mark.slow
def test_a_text_that_is_no_log_is_not_called_healthy(db, run, write):
    shopping = write("notes/shopping.txt", "milk\n2 eggs\nbread\n")
    for path in (shopping, shopping.parent):
        words = run("explain", path).words
        assert "Nothing was recognised" in words and "Nothing was found wrong" not in words
    assert not db.explain(shopping).recognised
    both = db.explain(shopping, write("log.txt", "10:00:00 (7): called boinc_finish(0)"))
    assert both.recognised and "shopping.txt" in both.notes[0] and "log.txt" not in both.notes[0]

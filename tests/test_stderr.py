import pytest
from farm_files import EINSTEIN_LOG, START, log_line
from test_cases import BRP_RESTARTED

from crunchbench import data
from crunchbench.collector.stderr import app_rules
from crunchbench.collector.stderr.facts import examine
from crunchbench.collector.stderr.pasted import cleaned

BUILT = "12:00:00 (7): [normal]: This Einstein@home App was built at: Jan 1 2020\n"
# One fixture for each app in data/stderr_apps.toml.
FIXTURES = {
    "brp": (
        BRP_RESTARTED,
        {"gpu": "GeForce GTX 960", "gpu_index": 1, "api": "CUDA", "bundle": 2, "restarts": 1},
    ),
    "gw": (
        BUILT
        + "Start of BOINC application 'einstein_O3AS_1.07_x86_64-pc-linux-gnu__GW-opencl-nvidia'.\n"
        "OpenCL Device used for Search/Recalc and/or semi coherent step: 'RTX 2060 (Platform: NVIDIA CUDA, mem)'",
        {
            "version": "1.07",
            "plan_class": "GW-opencl-nvidia",
            "gpu": "RTX 2060",
            "resource": "nvidia",
        },
    ),
    "einstein": (
        BUILT
        + "Start of BOINC application 'hsgamma_FGRPB1G_1.28_windows_x86_64__FGRPopencl2-ati.exe'.\n"
        'Using OpenCL device "Ellesmere" by: Advanced Micro Devices, Inc.',
        {
            "version": "1.28",
            "plan_class": "FGRPopencl2-ati",
            "resource": "amd",
            "error": None,
        },
    ),
    "milkyway": (
        "<search_application> milkyway_separation 1.46 Windows x86_64 double OpenCL </search_application>\n"
        "<number_WUs> 4 </number_WUs>\nUsing AVX path\nUsing device 1 on platform 0\n"
        "Device 'Tahiti' (Advanced Micro Devices, Inc.:0x1002) (CL_DEVICE_TYPE_GPU)\nBoard: AMD Radeon R9 200\n"
        "Driver version:      2841.5",
        {
            "version": "1.46",
            "bundle": 4,
            "gpu": "AMD Radeon R9 200",
            "gpu_index": 1,
            "driver": "2841.5",
        },
    ),
    "seti": (
        "setiathome_CUDA: Found 2 CUDA device(s):\n  Device 1: GeForce GTX 1080, 8192 MiB\n  Device 2: GeForce GT 730,\n"
        "   Device 2: GeForce GT 730 is okay\nSETI@Home Informational message -9 result_overflow",
        {"gpu": "GeForce GT 730", "gpu_index": 1, "left_out": "ended early"},
    ),
    "acemd": (
        "# GPU [GeForce GTX 980] Platform [Windows] Rev [3212] VERSION [80]\n# SWAN Device 1\t:\n"
        "#\tName\t\t: GeForce GTX 980\n#\tDriver version\t: r388_25 : 38831\nERROR: file x.cpp line 3: bad",
        {
            "gpu": "GeForce GTX 980",
            "gpu_index": 1,
            "driver": "388.31",
            "error": "ERROR: file x.cpp line 3: bad",
        },
    ),
    "genefer": (
        "geneferg version 24.04.1 (linux x64)\nCommand line: '-boinc -n 17 -b 1234 --device 1'\n"
        "Running on device 'NVIDIA GeForce RTX 4070', vendor 'NVIDIA Corporation', version 'OpenCL 3.0', driver '550.1'\n"
        "Resuming from a checkpoint.",
        {"gpu": "NVIDIA GeForce RTX 4070", "gpu_index": 1, "driver": "550.1", "restarts": 1},
    ),
    "asteroids": (
        "Application: period_search_10222.exe\nVersion: 102.22.0.0\nCUDA Device number: 0\n"
        "CUDA Device: NVIDIA GeForce RTX 2070 8192MB\nCUDA Device driver: 551.23",
        {"version": "102.22", "gpu": "NVIDIA GeForce RTX 2070", "gpu_index": 0, "driver": "551.23"},
    ),
    "numberfields": (
        "GPU Summary String = [CUDA|GeForceGTX1070|2|4095MB|41634|102].",
        {"gpu": None},
    ),
    "nfs": (
        "BOINC: running on CUDA device 1 of 2: NVIDIA GeForce RTX 3060",
        {"gpu": "NVIDIA GeForce RTX 3060", "gpu_index": 1, "resource": "nvidia", "api": "CUDA"},
    ),
    "other": ("OpenCL device: gfx1100", {"gpu": "gfx1100", "resource": "amd"}),
    "vboxwrapper": ("2024-01-01 10:00:00 (5): vboxwrapper version 26208\n" * 2, {"restarts": 1}),
    "docker_wrapper": (
        "docker_wrapper 18 starting\ndocker_wrapper config:\n   use GPU: yes\nUsing podman\n",
        {"resource": "gpu", "restarts": 0, "wrapper_version": "18", "engine": "podman"},
    ),
    "wrapper": (
        "10:00:00 (5): wrapper (7.7.26016): starting\n10:00:00 (5): wrapper: running acemd3 (--boinc --device 1)\n"
        "10:00:09 (6): child says hello\n10:01:00 (5): app exit status: 0x1\n10:01:00 (5): called boinc_finish(195)",
        {
            "gpu_index": 1,
            "restarts": 0,
            "exit_code": 195,
            "error": "app exit status: 0x1",
            "version": None,
        },
    ),
    "sycl": ("Offload Device: Intel(R) Xeon(R) Gold CPU", {"resource": "cpu", "gpu": None}),
}


def found(text, expected):
    facts = examine(text)
    known = facts.details | vars(facts)
    return {name: known.get(name) for name in expected}


@pytest.mark.parametrize("app", data.rules("stderr_apps"))
def test_each_app(app):
    text, expected = FIXTURES[app]
    expected = expected | {"program": data.rules("stderr_apps")[app]["name"]}
    assert found(text, expected) == expected


def test_brp_passes_count_working_time_across_midnight_and_a_restart():
    facts = examine(BRP_RESTARTED)
    assert [(each["seconds"], each["resumed_at_template"]) for each in facts.passes] == [
        (3000, None),
        (2700, 5123),
    ]
    assert (facts.span_s, facts.details["skipped_passes"], facts.truncated) == (31_501, 1, False)


def test_a_log_cut_to_its_end_states_no_more_than_it_knows():
    tail = "mmitted!\n" + "[10:00:00][9][INFO ] Checkpoint committed!\n" * 1495
    facts = examine(
        tail
        + "[11:00:00][9][INFO ] Data processing finished successfully!\n11:00:00 (9): called boinc_finish(0)"
    )
    assert (facts.truncated, facts.bundle, facts.passes[0]["seconds"], facts.outcome) == (
        True,
        None,
        None,
        "success",
    )


@pytest.mark.parametrize(
    ("message", "body", "expected"),
    [
        (
            "",
            "Error: retrying\n10:00:00 (1): called boinc_finish(0)",
            {"outcome": "success", "error": None},
        ),
        (
            "process exited with code 240 (0xf0, -16)",
            "called boinc_finish(1008)",
            {"exit_code": 1008},
        ),
        (
            "(unknown error) - exit code 3221225477 (0xc0000005)",
            "",
            {"exit_code": -1073741819, "outcome": "error"},
        ),
        (
            "process exited with code 1 (0x1, -255)",
            "0 errors so far\nFATAL: no input",
            {"error": "FATAL: no input"},
        ),
        (
            "exceeded elapsed time limit 9.00 (9.00G/1.00G)",
            "Breakpoint Encountered (0x80000003)",
            {"exit_code": 197},
        ),
        (
            "aborted by user",
            "10:00:00 (1): a\n10:00:00 (2): b",
            {"outcome": "aborted", "restarts": 1},
        ),
    ],
)
def test_an_unknown_app_still_gives_the_envelope(message, body, expected):
    text = f"<![CDATA[\n{f'<message>{message}</message>' if message else ''}\n<stderr_txt>\n{body}\n</stderr_txt>\n]]>"
    assert found(text, expected) == expected


REAL = {
    "stderr/einstein_brp_opencl_gfx1031_queue_error_2013": {
        "processes": ["57640"], "gpu": "gfx1031", "app_error": "2013", "exit_code": None, "bundle": None,
        "error": "Couldn't create OpenCL command queue (error: -6)!", "resource": "amd",
    },
    "stderr/einstein_gw_opencl_build_failure": {"processes": ["162207"], "app_error": "-1", "gpu": None, "error_line": 2},
    "stderr/numberfields_opencl_build_failure": {
        "vendor": "CAL", "cards": "1", "memory_mb": "16384", "driver": None, "opencl_level": "101", "error_line": 7,
    },
    "stderr/milkyway_separation_rx550_mesa_exit193_cut": {
        "client_version": "7.16.16", "exit_code": 193, "version": "1.46", "bundle": 5, "parameters": "20",
        "gpu_index": 0, "driver": "20.3.5", "compute_units": "8", "clock_mhz": "1071", "truncated": True, "error_line": 4,
        "gpu": "Radeon RX550/550 Series (POLARIS12, DRM 3.40.0, 5.10.0-20-amd64, LLVM 11.0.1)",
    },
    "stderr/milkyway_separation_cpu_unfinished": {
        "version": "1.36", "resource": "cpu", "instructions": "SSE3", "error": None, "exit_code": None, "bundle": None,
    },
    "stderr/seti_v8_cpu_arecibo_vlar": {
        "version": "8.00", "revision": "3290", "angle_range": "0.006294", "work_size": 44682313115760.140625,
        "span_s": 5660, "pulses": "11", "exit_code": 0, "restarts": 0, "error": None,
    },
    "stderr/seti_v8_cpu_arecibo_mid": {"work_size": 37144391205593.625, "span_s": 7558, "spikes": "9", "exit_code": 0},
    "stderr/seti_v8_cpu_gbt_vlar": {"work_size": 24221096653849.042969, "span_s": 3437, "exit_code": 0},
    "stderr/seti_v7_cpu_8_restarts_unfinished": {"version": "7.00", "restarts": 8, "span_s": None, "exit_code": None},
    "stderr/asteroids_cpu_avx_success": {"program_version": "102.15.0.1", "instructions": "AVX", "span_s": 661, "exit_code": 0},
    "stderr/asteroids_cpu_avx512_success": {"instructions": "AVX512", "span_s": 486, "exit_code": 0},
    "stderr/asteroids_cpu_4_starts_unfinished": {"program_version": "102.22.1.1", "restarts": 3, "exit_code": None},
    "stderr/asteroids_cpu_missing_input": {"restarts": 4, "version": None, "exit_code": None, "error_line": 2},
    "stderr/wrapper_atlas_exit195_entities": {
        "client_version": "7.15.0", "exit_code": 195, "wrapper_version": "7.7.26015", "program_name": "run_atlas",
        "arguments": "--nthreads 12", "span_s": 621, "child_cpu_s": "1.770000", "child_status": "0x2",
    },
    "stderr/vboxwrapper_26196_restart_cut": {
        "wrapper_version": "26196", "processes": ["22831", "24352"], "restarts": 1, "throttle_percent": "70", "exit_code": None,
    },
    "stderr_generated/brp_cpu_bundle3_clean": {
        "restarts": 0, "bundle": 3, "work_size": 4194304, "dispersion_measure": "109.9", "span_s": 48, "gpu": None,
    },
    "stderr_generated/brp_cpu_bundle3_restart_skip_pass": {"restarts": 1, "bundle": 3, "skipped_passes": 1, "span_s": 66},
    "stderr_generated/brp_cpu_bundle3_restart_no_banner_no_header": {"restarts": 1, "bundle": 3, "span_s": 68},
    "stderr_generated/brp_cpu_missing_input_exit3": {"app_error": "3", "exit_code": 3, "bundle": None, "error_line": 6},
    "fragments/time_limit_197_messages": {"exit_code": 197},
    "fragments/wcg_mip1_signal11_head": {"client_version": "7.16.11", "signal": 11, "exit_code": None, "truncated": True},
    "fragments/envelope_client6_finish_without_code": {"client_version": "6.10.58", "exit_code": None, "error": None},
    "fragments/acemd_standalone_nvml_pcie_line": {"gpu": "GeForce GTX 1070", "gpu_index": 0, "pcie_gen": 3, "pcie_width": 16},
}  # fmt: skip


@pytest.mark.parametrize("name", REAL)
def test_real_logs(corpus, name):
    assert (
        found(cleaned((corpus / "web" / f"{name}.txt").read_text(encoding="utf-8")), REAL[name])
        == REAL[name]
    )


@pytest.mark.slow
def test_real_passes_and_escapes(corpus, db, query):
    def passes(name, fact):
        return [
            each[fact]
            for each in examine(
                (corpus / f"web/stderr_generated/brp_cpu_bundle3_{name}.txt").read_text()
            ).passes
        ]

    assert (passes("clean", "seconds"), passes("restart_skip_pass", "dirty_pages")) == (
        [18, 17, 13],
        [19, 11, 19],
    )
    assert passes("restart_skip_pass", "resumed_at_template") == [None, 12, None]
    report = db.import_files(*(corpus / "web" / f"{name}.txt" for name in REAL))
    assert (report.failed, report.new_tasks) == ([], len(REAL))
    assert any("Нет такого файла" in row["text"] for row in query("FROM stderr"))


@pytest.mark.slow
def test_a_paste_is_a_task_of_its_own_or_joins_the_one_named(db, write, query):
    db.import_files(
        write("a.txt", BRP_RESTARTED),
        write("b.txt", BRP_RESTARTED.replace("\n", " \r\n").encode("utf-16")),
    )
    assert query("SELECT gpu, restarts, outcome, elapsed_s FROM tasks") == [
        {"gpu": "GTX 960", "restarts": 1, "outcome": "success", "elapsed_s": None}
    ]
    db.import_files("a.txt", task="PM0007_1_1_0")
    db.import_files(write(EINSTEIN_LOG, log_line(START, "PM0007_1_1_0", 5700)), host="den")
    assert query("SELECT host, gpu, bundle, elapsed_s FROM tasks WHERE name LIKE 'PM%'") == [
        {"host": "den", "gpu": "GTX 960", "bundle": 2, "elapsed_s": 5700}
    ]


def test_a_slot_directory(db, write, query):
    init = "<app_init_data><result_name>PM0007_1_1_0</result_name><app_version>152</app_version><gpu_type>NVIDIA"
    write("slots/0/init_data.xml", f"{init}</gpu_type><gpu_usage>0.5</gpu_usage></app_init_data>")
    db.import_files(write("slots/0/stderr.txt", BRP_RESTARTED[:200]).parent)
    assert query("SELECT version, gpu, concurrency, outcome FROM tasks") == [
        {"version": "1.52", "gpu": "GTX 960", "concurrency": 2, "outcome": "unfinished"}
    ]


@pytest.mark.slow
def test_better_rules_reach_old_tasks(db, write, query, monkeypatch):
    db.import_files(
        write("a.txt", "10:00:00 (1): novel app on Card Nine\n10:00:09 (1): called boinc_finish(0)")
    )
    assert query("SELECT gpu FROM tasks") == [{"gpu": None}]
    monkeypatch.setitem(
        data.rules("stderr_apps"), "novel", {"recognise": "novel app", "facts": ["on (?P<gpu>.+)"]}
    )
    monkeypatch.setattr(app_rules, "_prefilter", app_rules._prefilter.__wrapped__)  # not cached
    monkeypatch.setattr("crunchbench.collector.derive.rules.digest", lambda: "newer")
    assert query("SELECT gpu FROM tasks") == [{"gpu": "Card Nine"}]

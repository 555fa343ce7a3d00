"""Real outputs of the tools, against the values that are known for them."""

from statistics import mean

import pytest
from hardware_samples import facts, found_in

from crunchbench.collector.observations import Card, Event, Problem, Reading

NVIDIA = "driver pcie_gen pcie_gen_max pcie_width under_load"
LINKED = "pci_address pcie_gen pcie_width"
SENSORS = "temperature_c power_w"
# The file, what it gives, how many, and some facts of the first.
CASES = [
    ("nvidia-smi-xml/gtx-1070-ti.xml", Card, 1, NVIDIA, (None, 1, None, 16, False)),
    ("nvidia-smi-xml/quadro-p400.xml", Card, 1, NVIDIA, ("418.43", 1, 3, 16, False)),
    ("nvidia-smi-xml/tesla-t4.xml", Card, 1, NVIDIA, ("515.105.01", 3, 3, 8, False)),
    ("nvidia-smi-xml/a100-sxm4-v12.xml", Card, 1, "memory_mb pcie_gen", (81920, 4)),
    ("nvidia-smi-xml/a100-sxm4-v12.xml", Reading, 1, "load power_w", (None, 67.03)),
    ("nvidia-smi-xml/rtx-3080-v13.xml", Reading, 1, "load power_w", (65, 139.62)),
    ("nvidia-smi-q/rtx2080s-595-idle.txt", Card, 1, NVIDIA, ("595.71.05", 1, 3, 16, False)),
    ("nvidia-smi-q/rtx2080s-595-load.txt", Reading, 1, "load power_w pcie_gen", (8, 98.55, 3)),
    ("nvidia-smi-q/rtx2080s-610-windows-load.txt", Card, 1, NVIDIA, ("610.62", 3, 3, 16, True)),
    ("nvidia-smi-q/4x-rtx2080ti-545.txt", Card, 4, LINKED, ("0000:18:00.0", 3, 16)),
    ("nvidia-smi-q/8x-rtx4090-535.txt", Card, 8, NVIDIA, ("535.154.05", 1, 4, 16, False)),
    (
        "nvidia-smi-csv/rtx2080s-595-all-fields-idle.csv",
        Reading,
        1,
        "pcie_gen power_w throttled",
        (1, 39.32, 0),
    ),
    (
        "nvidia-smi-csv/rtx2080s-595-all-fields-load.csv",
        Reading,
        1,
        "pcie_gen power_w load",
        (3, 111.5, 8),
    ),
    (
        "nvidia-smi-csv/repeated-header-rtx2070.csv",
        Reading,
        224,
        "seen_at load",
        (1687460216.252, 22),
    ),
    ("nvidia-smi-csv/nounits-p100.csv", Reading, 1, SENSORS, (37, 28.16)),
    ("rocm-smi/vega-10-XT.json", Card, 1, f"name {LINKED}", (None, "0000:04:00.0", 3, 16)),
    (
        "rocm-smi/rx6700xt_rocm430.json",
        Card,
        1,
        f"name memory_mb {LINKED}",
        (None, 12272, "0000:07:00.0", 4, 16),
    ),
    ("rocm-smi/rx6700xt_rocm612.json", Reading, 1, f"clock_mhz {SENSORS}", (0, 45, 6)),
    (
        "rocm-smi/mi100_rocm602.json",
        Card,
        4,
        f"power_limit_w {LINKED}",
        (290, "0000:83:00.0", 4, 16),
    ),
    (
        "rocm-smi/mi100-text-2021.txt",
        Reading,
        1,
        f"card pcie_gen {SENSORS}",
        ("0000:65:00.0", 3, 39, 39),
    ),
    ("lspci/mi100-behind-own-bridge.txt", Card, 1, LINKED, ("0000:65:00.0", 3, 16)),
    ("lspci/h100-behind-switch.txt", Card, 1, LINKED, ("0000:19:00.0", 5, 16)),
    ("lspci/aws-grid-k520-vm.txt", Card, 1, NVIDIA, (None, 1, 3, 16, False)),
    ("lspci/plain-no-link-data.txt", Card, 8, "name pcie_gen", ("Vega 20", None)),
    ("lspci/machine-readable-mmv.txt", Card, 0, "", None),
    (
        "lspci/rx9060xt-upstream-port-x1-fragment.txt",
        Reading,
        1,
        "card pcie_gen pcie_width",
        (None, 1, 1),
    ),
    ("clinfo/amd-flavour-mi100.txt", Card, 1, "pci_address memory_mb", ("0000:65:00.0", 32752)),
    ("clinfo/nvidia-gtx1650.txt", Card, 1, "pci_address driver", ("0000:01:00.0", "525.60.11")),
    ("clinfo/intel-gpu-and-cpu.txt", Card, 1, "name", ("Intel(R) HD Graphics",)),
    ("clinfo/apple-m4.txt", Card, 1, "vendor", ("apple",)),
    ("sycl-ls/2023-max1100.txt", Card, 4, "driver", ("23.22.26516.29",)),
    ("sycl-ls/2024-max1550-from-docs.txt", Card, 2, "name", ("Intel(R) Data Center GPU Max 1550",)),
    ("sycl-ls/cpu-only.txt", Card, 0, "", None),
    ("gpu-z/nvidia-bus-load-2021.txt", Reading, 9, "load bus_load throttled", (16, 1, 0)),
    ("gpu-z/nvidia-loaded-2024.txt", Reading, 356, "load power_w", (99, 104.4)),
    ("gpu-z/nul-padded-header-dashes.txt", Reading, 47, "seen_at", (1712846595,)),
    ("gpu-z/amd-duplicate-column.txt", Reading, 99, SENSORS, (50, 8)),
    ("gpu-z/old-names-2017.txt", Reading, 3, "clock_mhz", (300,)),
    (
        "xid/119-dmesg-T.log",
        Event,
        5,
        "code pci_address seen_at",
        (119, "0000:9b:00.0", 1740327858),
    ),
    ("xid/13-iso-burst.log", Event, 17, "code seen_at", (13, 1737434504.283302)),
    (
        "xid/79-uptime-with-sxid.log",
        Event,
        1,
        "code pci_address seen_at",
        (79, "0000:91:00.0", None),
    ),
]


@pytest.mark.parametrize(
    ("file", "kind", "count", "names", "first"), CASES, ids=[case[0] for case in CASES]
)
def test_real_file(corpus, file, kind, count, names, first):
    found = found_in(corpus / "host" / file, kind)
    assert (len(found), next(iter(facts(found, names)), None)) == (count, first)
    assert len(found_in(corpus / "host" / file, Problem)) == ("fragment" in file)


def test_two_cards_of_one_log_stay_apart(corpus):
    readings = found_in(corpus / "host/nvidia-smi-csv/two-gpus-units-a6000.csv", Reading)
    assert [
        round(mean(each.load for each in readings if each.card == card), 2) for card in "01"
    ] == [91.04, 0.01]


def test_log_without_header(corpus, run, query):
    columns = "timestamp,utilization.gpu,utilization.memory,memory.used,memory.free,temperature.gpu,power.draw"
    run("import", corpus / "host/nvidia-smi-csv/noheader-units.csv", "--columns", columns)
    assert query("SELECT count(*) AS n, arg_min(power_w, seen_at) AS w FROM readings") == [
        {"n": 300, "w": 11.64}
    ]

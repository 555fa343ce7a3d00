import pytest

from crunchbench.data import gpus

MODELS = [
    (
        "GTX 750 Ti",
        "Maxwell",
        ["NVIDIA GeForce GTX 750 Ti (2048MB)", "gtx750ti", "GM107 [GeForce GTX 750 Ti]", "750ti"],
    ),
    ("GTX 660", "Kepler", ["GeForce GTX 660/PCIe/SSE2", "GTX-660", "EVGA GTX 660"]),
    ("GTX 580", "Fermi", ["GeForce GTX 580"]),
    ("GTX 1060 6GB", "Pascal", ["GP106 [GeForce GTX 1060 6GB]", "gtx 1060 6 GB"]),
    ("GTX TITAN X", "Maxwell", ["GeForce GTX TITAN X"]),
    ("TITAN XP", "Pascal", ["NVIDIA TITAN Xp"]),
    ("RTX 2070", "Turing", ["TU106 [GeForce RTX 2070 Rev. A]"]),
    (
        "RTX 3080",
        "Ampere",
        ["[2] NVIDIA NVIDIA GeForce RTX 3080", "GA102 [GeForce RTX 3080 Lite Hash Rate]", "3080"],
    ),
    (
        "RTX 3060 Laptop GPU",
        "Ampere",
        ["GA106M [GeForce RTX 3060 Mobile / Max-Q]", "GeForce RTX 3060 Laptop GPU"],
    ),
    ("RTX 4070 Ti SUPER", "Ada", ["NVIDIA GeForce RTX 4070 Ti SUPER", "rtx4070tisuper"]),
    ("RTX 5090", "Blackwell", ["NVIDIA_GeForce_RTX_5090"]),
    ("Tesla T4", "Turing", ["TU104GL [Tesla T4]", "NVIDIA T4"]),
    ("Quadro P400", "Pascal", ["GP107GL [Quadro P400]"]),
    ("H200", "Hopper", ["NVIDIA H200"]),
    ("Radeon RX 580", "Polaris", ["Radeon RX 580 Series", "rx580", "AMD Radeon (TM) RX 580"]),
    ("Radeon RX 550", "Polaris", ["Radeon RX550/550 Series (POLARIS12, DRM 3.40)"]),
    ("Radeon RX 6950 XT", "RDNA 2", ["AMDRadeonRX6950XT(radeonsi,navi21)", "6950xt"]),
    ("Radeon RX 7900 XTX", "RDNA 3", ["AMD Radeon RX 7900 XTX", "RX7900XTX"]),
    ("Radeon HD 5800", "TeraScale", ["CAL ATI Radeon HD 5800 series (Cypress)"]),
    ("Instinct MI100", "CDNA", ["Arcturus GL-XL [Instinct MI100]", "AMD Instinct MI100", "mi100"]),
    ("Navi 22 [Radeon RX 6700/6700 XT / 6800M]", "RDNA 2", []),
    ("gfx908", "CDNA", ["gfx908:sramecc+:xnack-"]),
    ("Intel HD 4000", "Gen7", ["Intel(R) HD Graphics 4000", "hd4000"]),
    (
        "Intel UHD 630",
        "Gen9",
        ["Intel CoffeeLake-S GT2 [UHD Graphics 630]", "Intel(R) UHD Graphics 630 [0x3e92]"],
    ),
    (
        "Intel Arc A770",
        "Alchemist",
        ["Intel(R) Arc(TM) A770 Graphics", "DG2 [Arc A770]", "arc a770"],
    ),
    ("Apple M4 Pro", None, ["apple m4 pro"]),
]


@pytest.mark.parametrize(
    ("name", "architecture", "spellings"), MODELS, ids=[model[0] for model in MODELS]
)
def test_one_name_for_one_model(name, architecture, spellings):
    assert {gpus.model_name(spelling) for spelling in (name, *spellings)} == {name}
    assert gpus.architecture(name) == architecture
    assert {gpus.vendor_of(spelling) for spelling in spellings} <= {gpus.vendor_of(name), None}


@pytest.mark.parametrize(
    ("one", "other", "loosely", "same"),
    [
        ("gfx1031", "Radeon RX 6700 XT", False, True),
        ("gfx1031", "Radeon RX 580", False, False),
        ("H100 SXM5 80GB", "H100 80GB HBM3", True, True),
        ("GTX 1060 3GB", "GTX 1060 6GB", False, False),
        ("RTX 3080", "RTX 3080 Ti", True, False),
    ],
)
def test_which_names_may_be_one_card(one, other, loosely, same):
    assert gpus.may_be_same(one, other, loosely) is same


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("GTX1060-6GB", "GTX 1060 6GB"),
        ("gtx 1060 6g", "GTX 1060 6GB"),
        ("RTX 2070S", "RTX 2070 SUPER"),
        ("EVGA RTX 3080 Ti FTW3", "RTX 3080 Ti"),
    ],
)
def test_shop_names(typed, name):
    assert gpus.model_name(typed) == name

from xml.etree import ElementTree

import pytest

from crunchbench.collector.tune.app_config import AppConfig, MalformedError, share_for
from crunchbench.collector.tune.journal import Usage
from crunchbench.collector.tune.target import config_file

BEFORE = {"nv": Usage(1.0, 0.2)}
SHARES = "<gpu_versions><gpu_usage>1</gpu_usage><cpu_usage>0.7</cpu_usage></gpu_versions>"


def in_config(text):
    return f"<app_config>{text}</app_config>"


@pytest.mark.parametrize("tasks", range(1, 17))
def test_a_share_fits_just_that_many_tasks(tasks):
    assert tasks * share_for(tasks) <= 1 < (tasks + 1) * share_for(tasks)


def test_only_the_number_changes_where_the_user_has_one():
    def text(share):
        mine = SHARES.replace(">1<", f">{share}<")
        return in_config(
            f"\r\n<!-- <app><name>wave</name>{SHARES}</app> -->\r\n<app><name>wave2</name>{SHARES}</app>"
            f"<app>\t<name> wave </name>{mine}<future/></app><app_version><app_name>wave</app_name>"
            f"<ngpus>{share}</ngpus><cmdline>-a && <b></cmdline></app_version>"
        )

    assert AppConfig(text(1), "wave").with_share(0.33, BEFORE) == text(0.33)


@pytest.mark.parametrize(
    "text",
    [
        None,
        " \n",
        in_config(""),
        in_config("\n  <app>\n    <name>wave</name>\n  </app>\n"),
        in_config(
            "<app><name>wave</name><gpu_versions><gpu_usage>1</gpu_usage></gpu_versions></app>"
        ),
        in_config("<app><name>wave</name><gpu_versions/></app>"),
        in_config(f"<app><name>other</name>{SHARES}</app>"),
    ],
)
def test_a_share_is_added_with_the_cpu_usage_in_effect(text):
    edited = ElementTree.fromstring(AppConfig(text, "wave").with_share(0.5, BEFORE))
    [shares] = edited.findall("app[name='wave']/gpu_versions")
    assert [(each.tag, each.text) for each in shares] == [
        ("gpu_usage", "0.5"),
        ("cpu_usage", "0.2"),
    ]


def test_added_lines_end_as_the_users_do():
    edited = AppConfig(in_config("\r\n"), "wave").with_share(0.5, BEFORE)
    assert edited.count("\n") == edited.count("\r\n") > 5


@pytest.mark.parametrize(
    "text",
    [
        "<app_config>",
        in_config("<app>"),
        "<app_config/>",
        "notes",
        in_config("").encode("utf-16").decode("l1"),
    ],
)
def test_a_file_that_the_client_could_not_read_is_not_edited(text):
    with pytest.raises(MalformedError):
        AppConfig(text, "wave")


@pytest.mark.parametrize(
    ("address", "folder"),
    [
        ("https://einstein.phys.uwm.edu/", "einstein.phys.uwm.edu"),
        ("http://127.0.0.1:8080/lab/", "127.0.0.1_8080_lab"),
        ("http://../", "_"),
        ("http://a/../../b", "a_.._.._b"),
    ],
)
def test_the_file_is_always_in_a_projects_folder(address, folder, tmp_path):
    assert config_file(tmp_path, address) == tmp_path / "projects" / folder / "app_config.xml"

"""The files of a scratch data directory. Every address in them is the mock project's."""


def _tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>\n" for tag, value in values.items())


def cc_config(fake_gpus, log_flags):
    numbers = " ".join(map(str, range(fake_gpus)))
    coproc = _tags(coproc="\n" + _tags(type="NVIDIA", count=fake_gpus, device_nums=numbers, peak_flops=1e12))
    switches = (
        "no_info_fetch dont_contact_ref_site skip_cpu_benchmarks allow_multiple_clients suppress_net_info "
        "dont_use_vbox use_all_gpus no_priority_change"
    )
    options = _tags(**dict.fromkeys(switches.split(), 1), ncpus=12) + (coproc if fake_gpus else "")
    return _tags(cc_config="\n" + _tags(log_flags="\n" + _tags(**dict.fromkeys(log_flags, 1)), options="\n" + options))


def nvc_config(url):
    addresses = _tags(client_download_url=url, client_version_check_url=url, network_test_url=url)
    return _tags(nvc_config="\n" + addresses)


def preferences():
    always = _tags(run_on_batteries=1, run_if_user_active=1, run_gpu_if_user_active=1, suspend_cpu_usage=0)
    room = _tags(leave_apps_in_memory=1, disk_min_free_gb=0.01, disk_max_used_pct=100)
    return _tags(global_preferences="\n" + always + room)


def account(url, key):
    return _tags(account="\n" + _tags(master_url=url, authenticator=key))


def app_info(versions):
    """`versions` are (app, version number, plan class). One with a plan class uses a GPU."""
    text = _tags(file_info="\n<name>app</name>\n<executable/>\n")
    text += "".join(_tags(app="\n" + _tags(name=app)) for app in dict.fromkeys(app for app, *_ in versions))
    for app, number, plan_class in versions:
        version = _tags(app_name=app, version_num=number, plan_class=plan_class, api_version="7.20.5", flops=1e9)
        version += _tags(avg_ncpus=0.2 if plan_class else 1, file_ref="\n<file_name>app</file_name>\n<main_program/>\n")
        version += _tags(coproc="\n" + _tags(type="NVIDIA", count=1)) if plan_class else ""
        text += _tags(app_version="\n" + version)
    return _tags(app_info="\n" + text)


def app_config(app, gpu_usage):
    shares = _tags(gpu_usage=gpu_usage, cpu_usage=0.2)
    return _tags(app_config="\n" + _tags(app="\n" + _tags(name=app, gpu_versions="\n" + shares)))

"""BOINC's tables, from its db/schema.sql, and the few columns of them that are ever read."""

import re

from ...util.words import listing

NUMBER, REAL, TEXT = "BIGINT", "DOUBLE", "VARCHAR"

# In the server's order, which a dump may rely on. BOINC only ever adds columns at the end.
COLUMNS = {
    table: columns.split()
    for table, columns in {
        "result": """id create_time workunitid server_state outcome client_state hostid userid
            report_deadline sent_time received_time name cpu_time xml_doc_in xml_doc_out stderr_out
            batch file_delete_state validate_state claimed_credit granted_credit opaque random
            app_version_num appid exit_status teamid priority mod_time elapsed_time flops_estimate
            app_version_id runtime_outlier size_class peak_working_set_size peak_swap_size
            peak_disk_usage""",
        "host": """id create_time userid rpc_seqno rpc_time total_credit expavg_credit expavg_time
            timezone domain_name serialnum last_ip_addr nsame_ip_addr on_frac connected_frac
            active_frac cpu_efficiency duration_correction_factor p_ncpus p_vendor p_model p_fpops
            p_iops p_membw os_name os_version m_nbytes m_cache m_swap d_total d_free
            d_boinc_used_total d_boinc_used_project d_boinc_max n_bwup n_bwdown credit_per_cpu_sec
            venue nresults_today avg_turnaround host_cpid external_ip_addr max_results_day
            error_rate product_name gpu_active_frac p_ngpus p_gpu_fpops misc""",
        "workunit": """id create_time appid name xml_doc batch rsc_fpops_est rsc_fpops_bound
            rsc_memory_bound rsc_disk_bound need_validate canonical_resultid canonical_credit
            transition_time delay_bound error_mask file_delete_state assimilate_state hr_class
            opaque min_quorum target_nresults max_error_results max_total_results
            max_success_results result_template_file priority mod_time rsc_bandwidth_bound
            fileset_id app_version_id transitioner_flags size_class keywords app_version_num""",
        "app_version": """id create_time appid version_num platformid xml_doc min_core_version
            max_core_version deprecated plan_class pfc_n pfc_avg pfc_scale expavg_credit
            expavg_time beta""",
        "app": """id create_time name min_version deprecated user_friendly_name
            homogeneous_redundancy weight beta target_nresults min_avg_pfc host_scale_check
            homogeneous_app_version non_cpu_intensive locality_scheduling n_size_classes
            fraction_done_exact""",
    }.items()
}


def _typed(numbers: str, reals: str = "", texts: str = "") -> dict[str, str]:
    kinds = {NUMBER: numbers, REAL: reals, TEXT: texts}
    return {name: kind for kind, names in kinds.items() for name in names.split()}


# No other column is read from any form, so no user's name, address or key can be stored.
WANTED = {
    "result": _typed(
        """id workunitid hostid appid app_version_id app_version_num outcome validate_state
        exit_status""",
        "sent_time received_time elapsed_time cpu_time granted_credit",
        "name mod_time stderr_out",
    ),
    "host": _typed(
        "id p_ncpus", "rpc_time expavg_time", "serialnum misc p_model os_name os_version"
    ),
    "workunit": _typed("id appid", "rsc_fpops_est", "name"),
    "app_version": _typed("id appid version_num", texts="plan_class"),
    "app": _typed("id", texts="name user_friendly_name"),
}

# Each table needs one column of each of these groups.
_NEEDED = {
    "result": ["id name", "hostid", "outcome", "elapsed_time"],
    "host": ["id"],
    "workunit": ["id"],
    "app_version": ["id"],
    "app": ["id", "name"],
}
# People's own sheets have columns such as name and cpu_time too, but not these.
_ONLY_IN_RESULT = {"hostid", "workunitid", "server_state", "validate_state", "app_version_id"}


def lacks(table: str, columns: set[str]) -> str | None:
    """Return the complaint, if a table lacks a column that it needs."""
    groups = [group.split() for group in _NEEDED[table]]
    missing = [" or ".join(group) for group in groups if columns.isdisjoint(group)]
    return f"the {table} table has no column {listing(missing)}" if missing else None


def table_with(header: list[str], file_name: str) -> str | None:
    """Return the table that a file with these columns holds, if it is a server's."""
    if not any(name in columns for columns in COLUMNS.values() for name in header):
        return None
    words = re.sub(r"[^a-z]+", "_", file_name.lower())
    for table, columns in COLUMNS.items():
        share = sum(name in columns for name in header) / max(len(header), 1)
        is_named = re.search(rf"(?:^|_){table}_(?!version)", words)
        if table != "result":
            is_plural = words.startswith(f"{table}s_") and "id" in header and share > 0.8
            is_singular = is_named and ("id" in header or words.startswith(f"{table}_"))
            if is_plural or (is_singular and share > 0.5):
                return table
        elif _ONLY_IN_RESULT & set(header) and (
            share > 0.5 if is_named else share > 0.8 and "outcome" in header
        ):
            return table
    return None

-- The faults that NVIDIA's driver logged, by card and code.
SELECT host, pci_address, code, count(*) AS lines, max(seen_at) AS last
FROM events WHERE kind = 'xid' AND host IN (FROM chosen_hosts) GROUP BY ALL ORDER BY ALL

-- Tasks that are known to have run on a log's card, and that no other log has covered.
SELECT id, start, finish FROM task_setups t ANTI JOIN sensed USING (id)
WHERE host = $host AND finish_exact AND finish > $since AND start < $until AND start < finish
    AND resource IS DISTINCT FROM 'cpu'
    -- While a task is suspended, the card's readings are another task's.
    AND finish - start <= 1.2 * elapsed_s + 30
    AND CASE WHEN $addressed AND pci_address IS NOT NULL THEN pci_address = $card
        -- Without addresses, it must have been the only card of its make, or the only one at all.
        ELSE coalesce(cards, gpu_index + 1, 1) = 1 AND NOT ({during_a_rival_log})
            AND coalesce(nullif(resource, 'gpu') = $vendor, NOT EXISTS (
                FROM card_periods p WHERE p.host = t.host AND p.resource = 'gpu' AND p.card = ''
                    AND p.cards IS DISTINCT FROM 1 AND finish >= p.since AND finish < p.until))
    END

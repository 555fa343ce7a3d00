-- Other people's computers, known only for having run the same workunits as the user's.
CREATE OR REPLACE VIEW wingmen WITH (defer_binding) AS SELECT host FROM other_hosts WHERE is_wingman;

-- What cards cost, from lists of hosts and from published rows.
CREATE OR REPLACE VIEW card_prices WITH (defer_binding) AS
SELECT host, gpu, price FROM listed_setups WHERE price IS NOT NULL
UNION SELECT host, gpu, price FROM resolved_summaries WHERE price IS NOT NULL

-- Each fetch from a server's database read the results that changed from `since` on, and the next may start at `until`.
CREATE TABLE server_fetches (import BIGINT NOT NULL, server VARCHAR NOT NULL, since DOUBLE NOT NULL, until DOUBLE NOT NULL);

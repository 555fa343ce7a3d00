"""The database. Tables named seen_* and job_log hold evidence; all else is derived from them."""

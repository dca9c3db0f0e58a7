"""Moving stored jobs, and crawls in Redis, from older formats to the present one.

Each part states its own format: job.json, each SQLite file in its `user_version`, and a crawl in
Redis in its `shared` hash. job.json and that hash are marked before anything else changes, because
they are what an older release checks. Every writer then migrates the parts that are still behind,
so a migration that was killed goes on at the next start. A reader changes nothing, and sees each
old part through an adapter.

`files` and `fleet` run the steps. The package `to_N` holds the steps and the adapters that lead to
format N. To add a step, append a function to one of its lists, and extend the adapter beside it if
a command that only reads would notice the change.
"""

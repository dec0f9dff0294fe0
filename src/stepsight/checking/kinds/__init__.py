"""A module for each kind of finding. Its `find` takes an `Examination`, and yields a `Suspicion` for each fault."""

"""What stepsight writes: photos into pages, and results into shards."""

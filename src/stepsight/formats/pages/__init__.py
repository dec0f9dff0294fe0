"""Documentation pages to guides: each format becomes blocks, and one step finder reads those."""

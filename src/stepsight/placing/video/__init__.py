"""A video to stills: its footage is cut into scenes, and those are aligned to the steps like an ordered roll."""

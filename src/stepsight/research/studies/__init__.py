"""The papers' tables and figures, with every model on the same data, trainer and scorer."""

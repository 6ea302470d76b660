"""The stages of `prepare`. Each hands tasks to the workers, which meet only in the draft folder."""

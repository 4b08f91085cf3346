"""Generated data for `trodden demo`. The results it shows come from the real pipeline."""

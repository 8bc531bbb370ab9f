"""Run grids of problems, learners and seeds: specs, resumable execution and summaries."""

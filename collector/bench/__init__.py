"""Run programs on identical input, each run in a scratch folder, and time them."""

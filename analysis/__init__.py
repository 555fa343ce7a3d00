"""Rows out of the documented views; verdicts, findings, charts and reports."""

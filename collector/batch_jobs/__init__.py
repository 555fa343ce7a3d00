"""Batch jobs under Torque, PBS Pro and Slurm."""

"""The experiment on the number of tasks a GPU: changing the setting safely, and
timing what follows.
"""

"""Schedule the runs of `bench`, and judge them."""

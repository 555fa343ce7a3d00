"""What `Database` returns: plain data from the layers below, given one manner by `Result`."""

"""Projects' web sites: reading their pages, saved or pasted, and fetching them."""

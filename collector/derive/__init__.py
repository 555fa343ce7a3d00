"""Evidence into tasks. `steps` lists the steps in order, with what each needs and makes."""

"""Arrays in, values out. No I/O, no SQL and no words. docs/method.md describes the model."""

"""What a computer's cards are, and what their sensors read: from the machine
itself, or from a tool's output.
"""

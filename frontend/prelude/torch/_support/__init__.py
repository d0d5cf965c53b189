"""What the operators are made with."""

"""Takes live functions, classes and objects, and writes a program that rebuilds them in Braze."""

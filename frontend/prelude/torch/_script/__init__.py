"""What the serialised code in a `torch.jit.save` archive means. frontend/archive/ reads the file.

That code has Python's syntax, but `torch.NAME` there is the operator `aten::NAME`, which also takes
numbers, lists, dicts and strs; dtypes are ints; and strs count bytes.
"""

# The archive's format version, which picks among the meanings that some operators have had.
version = 10

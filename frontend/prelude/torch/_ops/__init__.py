"""PyTorch's operators, by topic. The signature is the schema, and the body is the formula."""

"""`torchvision`, as far as its operators go. A real one beside the program takes its place."""

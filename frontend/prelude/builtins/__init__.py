"""Python's built-in names.

Each part may use those above it while it loads, and any of them once it is called. Private names
are copied too: the frontend and the specialiser call some of them. Annotations are never
evaluated, so they use names from `typing` without importing it.
"""

# ruff: noqa: I001
from .object_model import *
from .exception_types import *
from .scalar_types import *
from .complex_type import *
from .sequence_types import *
from .range_types import *
from .dict_type import *
from .set_types import *
from .str_formatting import *
from .str_type import *
from .iterator_types import *
from .iteration_functions import *
from .loop_views import *
from .reflection_functions import *
from .statement_helpers import *

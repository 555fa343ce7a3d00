"""Is the new BOINC app faster on my card?

>>> import crunchbench
>>> db = crunchbench.example()  # or crunchbench.Database() for your own tasks
>>> db.compare(gpu="GTX 660").comparisons[0].verdict
'faster'
"""

import os

__version__ = "0.1.0"

# Python started in a checkout finds this folder first, where the subpackages lie beside it.
if os.path.isfile(os.path.join(os.path.dirname(__path__[0]), "collector", "observations.py")):
    __path__.append(os.path.dirname(__path__[0]))

from .api import Database, example
from .errors import CrunchbenchError

__all__ = ["CrunchbenchError", "Database", "__version__", "example"]

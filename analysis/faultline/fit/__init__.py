"""Turns a log of faults into failure modes for a scenario.

It is the command faultline-fit, and the function `faultline.fit(log, nodes=N, ...)`, which is
described in `faultline.fit.function`.
"""

import sys
from types import ModuleType

from faultline.fit.function import fit


class _CallablePackage(ModuleType):
    """The package and the function have one name, and importing the first would hide the second."""

    __call__ = staticmethod(fit)
    __wrapped__ = staticmethod(fit)  # where inspect.signature looks


sys.modules[__name__].__class__ = _CallablePackage

import ctypes

import pytest


@pytest.fixture(scope="module")
def runtime():
    """For uncanny.atb, in a process whose other tests start and end the runtime too."""
    from uncanny import _core

    library = ctypes.CDLL(_core.__file__)
    library.aclFinalize()
    assert library.aclInit(None) == 0
    yield
    assert library.aclFinalize() == 0

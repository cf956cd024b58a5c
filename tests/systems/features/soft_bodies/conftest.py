import pytest

from support import ENGINES_3D


@pytest.fixture(params=ENGINES_3D)
def engine(request):
    return request.param

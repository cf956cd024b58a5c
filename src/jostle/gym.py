"""Games as Gymnasium environments. Needs the extra `gym`."""

from jostle.systems.base.libraries import import_problem

try:
    from jostle.runtime.gym.environment import JostleEnv
except ImportError as error:
    raise ImportError(import_problem("Gymnasium, which jostle.gym needs,", "gym", error), name=error.name) from None

__all__ = ["JostleEnv"]

"""The figures' clips. About X, a hanging limb swings back and the spine bows. About Y, a figure turns to its left."""

import math

from jostle.assets.make_skirmish.figures import SIDES
from jostle.assets.make_skirmish.glb import Clip, Point, Pose


def pose(**bones: Point | float) -> Pose:
    """`arm_r` is the bone "arm.R", and one number is a turn about X."""
    names = {name: name.replace("_l", ".L").replace("_r", ".R") for name in bones}
    return {names[name]: (turn, 0, 0) if isinstance(turn, float | int) else turn for name, turn in bones.items()}


def legs(left: float, left_knee: float, right: float, right_knee: float, drop: float = 0) -> Pose:
    return pose(thigh_l=(left, 0, 7), shin_l=left_knee, thigh_r=(right, 0, -7), shin_r=right_knee, shift=(0, -drop, 0))


GUARD = legs(-18, 22, 2, 18, 0.02) | pose(
    spine=4, arm_r=(-8, 0, -16), forearm_r=-50, hand_r=10, arm_l=(-15, -25, 16), forearm_l=-65, cape=5
)
LUNGE = GUARD | legs(-50, 50, 28, 25, 0.13) | pose(cape=35, hem=20)
TUCK = GUARD | legs(-110, 120, -110, 120, 0.2) | pose(spine=50, head=35, arm_r=(-30, 0, -30), hand_r=80)
RAISED = pose(spine=-14, arm_r=(-165, 0, 28), forearm_r=-15, hand_r=65, arm_l=(-30, 0, 50))
SMASHED = LUNGE | pose(spine=38, head=-25, arm_r=(-75, 15, 0), forearm_r=-5, hand_r=55, arm_l=(35, 0, 30))
FLUNG = pose(spine=-25, head=-20, forearm_r=-15, hand_r=50, arm_l=(-50, 0, 55), arm_r=(-50, 0, -55), cape=25)
BOMB_HELD = pose(arm_l=(-172, 0, 0), arm_r=(-172, 0, 0), forearm_l=0, forearm_r=0, spine=0, head=0)


def cut(yaw: float) -> Pose:
    """The sword arm is held out level, this many degrees to the left."""
    arm = pose(arm_r=(-88, 0.55 * yaw, 0), forearm_r=-8, hand_r=80, arm_l=(15, 0, 35))
    return LUNGE | arm | pose(spine=(10, 0.45 * yaw, 0), head=(0, -0.35 * yaw, 0))


def stride(phase: float, stoop: float) -> Pose:
    swing, lift = math.sin(phase), math.cos(phase)
    bounce = 0.06 - 0.1 * abs(swing)
    body = legs(-12 - 50 * swing, 50 + 42 * lift, -12 + 50 * swing, 50 - 42 * lift, bounce)
    flutter = math.sin(2 * phase)
    body |= pose(spine=(stoop, 12 * swing, 0), head=(-0.7 * stoop, -10 * swing, 0), cape=24 + 7 * flutter)
    for side, sign in SIDES.items():
        body |= {f"arm.{side}": (5 + 42 * swing * sign, 0, 16 * sign), f"forearm.{side}": (-65, 0, 0)}
    return body | pose(hem=10 - 16 * math.cos(2 * phase), hand_r=25)


def run(seconds: float, stoop: float) -> Clip:
    return {seconds * key / 12: stride(key * math.tau / 12, stoop) for key in range(13)}


def whirl(key: int) -> Pose:
    return cut(-70) | pose(hips=(0, 90 * key, 0), cape=70, arm_l=(0, 0, 80))


BREATH = GUARD | legs(-23, 32, -3, 28, 0.045) | pose(spine=8, head=-4, forearm_r=-56, cape=10, hem=6)
LYING = FLUNG | legs(-8, 15, 0, 5) | pose(hips=-90, shift=(0, -0.46, -0.5), spine=0, head=(0, 35, 0), cape=0)
LYING |= pose(arm_l=(0, 0, 75), arm_r=(0, 0, -75), hand_r=85)
CHEER = GUARD | pose(arm_r=(-165, 0, 25), forearm_r=-10, hand_r=75, head=-15, spine=-6)
SHARED: dict[str, Clip] = {
    "idle": {0: GUARD, 0.8: BREATH, 1.6: GUARD},
    "hit": {0: GUARD, 0.07: GUARD | FLUNG, 0.2: GUARD | FLUNG | pose(spine=-12), 0.36: GUARD},
    "death": {
        0: GUARD | FLUNG,
        0.2: FLUNG | legs(-50, 40, -25, 60) | pose(hips=-55, shift=(0, 0.15, -0.25)),
        0.42: LYING,
        0.52: LYING | legs(-35, 20, -25, 10) | pose(shift=(0, -0.36, -0.5)),
        0.68: LYING,
    },
    "cheer": {
        0: CHEER | legs(-30, 55, -30, 55, 0.1) | pose(forearm_r=-50),
        0.2: CHEER | legs(-10, 30, 10, 30, -0.22),
        0.32: CHEER | legs(-10, 30, 10, 30, -0.22) | pose(cape=35),
        0.55: CHEER | legs(-30, 55, -30, 55, 0.1) | pose(forearm_r=-50),
    },
}
LEAP = GUARD | legs(-65, 85, 20, 45) | pose(arm_l=(-20, 0, 60), arm_r=(10, 0, -55))
KNIGHT: dict[str, Clip] = SHARED | {
    "run": run(0.5, 16),
    "jump": {0: GUARD | legs(5, 5, 15, 10), 0.2: LEAP, 0.6: LEAP | legs(-25, 30, 5, 25) | pose(cape=75, hem=30)},
    "attack": {0: cut(-90), 0.06: cut(-125), 0.11: cut(0), 0.16: cut(85), 0.34: cut(95)},
    "backhand": {0: cut(95), 0.06: cut(110), 0.11: cut(0), 0.16: cut(-105), 0.34: cut(-120)},
    "spin": {0: whirl(0), 0.1: whirl(-1)} | {0.16 + 0.05 * key: whirl(key) for key in range(5)} | {0.55: cut(-70)},
    "dive": {0: LEAP, 0.14: LEAP | RAISED | pose(cape=100)},
    "slam": {0: SMASHED | legs(-80, 110, 10, 100, 0.3), 0.2: SMASHED | legs(-80, 110, 10, 100, 0.3), 0.35: GUARD},
    "roll": {0.09 * key: TUCK | pose(hips=20 + 85 * key) for key in range(4)} | {0.4: GUARD},
}
# The blow lands 0.6 s into "attack".
ENEMY: dict[str, Clip] = SHARED | {
    "run": run(0.55, 24),
    "attack": {
        0: GUARD,
        0.25: GUARD | RAISED,
        0.5: GUARD | RAISED | pose(spine=-24, forearm_r=-35),
        0.6: SMASHED,
        0.85: SMASHED,
        1.1: GUARD,
    },
}
SAPPER: dict[str, Clip] = {
    name: {seconds: each | BOMB_HELD for seconds, each in clip.items()}
    for name, clip in (SHARED | {"run": run(0.36, 0)}).items()
}

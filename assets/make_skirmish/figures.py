"""The knight and his enemies, on one skeleton. They face +Z, so their left is +X."""

from jostle.assets.make_skirmish.glb import Mesh, Skeleton

SIDES = {"L": 1, "R": -1}
SKELETON: Skeleton = {
    "hips": ("", (0, 0.7, 0)),
    "spine": ("hips", (0, 0.8, 0)),
    "head": ("spine", (0, 1.26, 0)),
    "cape": ("spine", (0, 1.22, -0.2)),
    "hem": ("cape", (0, 0.85, -0.28)),
    **{
        f"{bone}.{side}": (parent.format(side), (x * sign, y, 0))
        for side, sign in SIDES.items()
        for bone, parent, x, y in (
            ("arm", "spine", 0.36, 1.16),
            ("forearm", "arm.{}", 0.39, 0.92),
            ("hand", "forearm.{}", 0.4, 0.68),
            ("thigh", "hips", 0.15, 0.66),
            ("shin", "thigh.{}", 0.16, 0.37),
        )
    },
}
STEEL, GOLD, BLUE, RED = "#d3dcea steel", "#ffc83d steel", "#2f6fe0", "#e8403f"
LEATHER, WOOD, IVORY, INK = "#6b4430", "#a9713f", "#fbf3e4", "#20243a"


def _limbs(mesh: Mesh, sleeve: str, fist: str, hose: str, boot: str, girth: float) -> None:
    for side, x in SIDES.items():
        arm, forearm, thigh, shin = (f"{bone}.{side}" for bone in ("arm", "forearm", "thigh", "shin"))
        elbow = ((0.39 * x, 0.92, 0), 0.085 * girth, f"{arm}+{forearm}")
        mesh.tube(sleeve, ((0.35 * x, 1.2, 0), 0.1 * girth, arm), elbow, ((0.4 * x, 0.72, 0), 0.095 * girth, forearm))
        mesh.ball(fist, (0.4 * x, 0.67, 0), 0.12 * girth, f"hand.{side}")
        knee = ((0.16 * x, 0.37, 0), 0.1 * girth, f"{thigh}+{shin}")
        mesh.tube(hose, ((0.14 * x, 0.72, 0), 0.13 * girth, thigh), knee, ((0.16 * x, 0.1, 0), 0.085 * girth, shin))
        mesh.lathe(boot, (0.16 * x, 0, 0), (0.11 * girth, 0.05), (0.13 * girth, 0.28), bone=shin, sides=6)
        mesh.box(boot, (0.16 * x, 0.06, 0.06), (0.2 * girth, 0.12, 0.36), shin)


def _torso(mesh: Mesh, color: str, skirt: str, belly: float, chest: float) -> None:
    waist, neck = ((0, 0.76, 0), belly, "hips+spine"), ((0, 1.29, 0), 0.14, "spine")
    ribs = [((0, 0.95, 0), max(belly * 1.08, chest * 0.93), "spine"), ((0, 1.18, 0), chest, "spine")]
    mesh.tube(color, waist, *ribs, neck, sides=8, depth=0.78)
    mesh.tube(skirt, ((0, 0.5, 0), belly + 0.09, "hips"), ((0, 0.76, 0), belly, "hips"), sides=8, depth=0.78)
    mesh.tube(LEATHER, *(((0, y, 0), belly + 0.03, "hips") for y in (0.72, 0.81)), sides=8, depth=0.8)
    mesh.box(GOLD, (0, 0.765, 0.75 * belly + 0.03), (0.12, 0.12, 0.04), "hips")


def knight() -> Mesh:
    mesh = Mesh()
    _limbs(mesh, "#8792ad", STEEL, "#39445c", STEEL, 1)
    _torso(mesh, BLUE, BLUE, 0.25, 0.32)
    mesh.lathe(STEEL, (0, 1.27, 0), (0.22, 0), (0.29, 0.1), (0.29, 0.36), (0.2, 0.5), (0.04, 0.56), bone="head")
    mesh.lathe(GOLD, (0, 1.6, 0), (0.305, 0), (0.3, 0.05), bone="head")
    mesh.box(INK, (0, 1.51, 0.22), (0.36, 0.08, 0.12), "head")
    mesh.box(INK, (0, 1.43, 0.25), (0.07, 0.16, 0.06), "head")
    plume = [((0, 1.82, 0.1), 0.03), ((0, 1.94, -0.04), 0.12), ((0, 1.92, -0.26), 0.13), ((0, 1.68, -0.52), 0.01)]
    mesh.tube(RED, *((place, radius, "head") for place, radius in plume))
    cape = [((0, 1.24, -0.2), 0.22, "cape"), ((0, 0.85, -0.29), 0.32, "cape+hem"), ((0, 0.42, -0.34), 0.4, "hem")]
    mesh.tube(RED, *cape, depth=0.14)
    mesh.box(GOLD, (0, 1.05, 0.23), (0.07, 0.26, 0.04), "spine")
    mesh.box(GOLD, (0, 1.08, 0.23), (0.22, 0.07, 0.04), "spine")
    for side, x in SIDES.items():
        mesh.ball(STEEL, (0.36 * x, 1.18, 0), 0.17, f"arm.{side}")
    for color, radius, out in ((GOLD, 0.31, 0.48), (BLUE, 0.25, 0.5), (STEEL, 0.09, 0.54)):
        mesh.tube(
            color, ((out, 0.8, 0), radius, "forearm.L"), ((out + 0.05, 0.8, 0), radius * 0.92, "forearm.L"), sides=8
        )
    return mesh


def _brute(skin: str, rags: str, girth: float, belly: float, head: float, ears: float) -> Mesh:
    mesh, y = Mesh(), 1.24 + 0.8 * head
    _limbs(mesh, skin, skin, skin, LEATHER, girth)
    _torso(mesh, skin, rags, belly, 0.27 * girth**0.6)
    mesh.ball(skin, (0, y, 0.05), head, "head", 8)
    mesh.tube(skin, ((0, y - 0.03, head), 0.07, "head"), ((0, y - 0.1, head + 0.24), 0.01, "head"), sides=4)
    mesh.box(INK, (0, y - 0.48 * head, 0.75 * head), (0.95 * head, 0.06, 0.4 * head), "head")
    for x in SIDES.values():
        ear = ((0.8 * head * x, y, 0), 0.13, "head"), (((head + ears) * x, y + 0.45 * ears, -0.08), 0, "head")
        mesh.tube(skin, *ear, sides=4, depth=0.35)
        mesh.ball("#fff06a unlit", (0.38 * head * x, y + 0.15 * head, 0.95 * head), 0.2 * head, "head", 4)
        brow = ((0.03 * x, y + 0.2 * head, 1.12 * head), 0.035), ((0.7 * head * x, y + 0.5 * head, 0.85 * head), 0.035)
        mesh.tube(INK, *((place, radius, "head") for place, radius in brow), sides=4)
        mesh.lathe(IVORY, (0.38 * head * x, y - 0.55 * head, head), (0.035, 0), (0, 0.13), bone="head", sides=4)
    return mesh


def _club(mesh: Mesh, length: float, radius: float) -> None:
    grip = [(-0.15, 0.04), (0.3, 0.05), (0.85 * length, radius), (length, 0.5 * radius)]
    mesh.tube(WOOD, *(((-0.4, 0.67, z), width, "hand.R") for z, width in grip))
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        tip = (-0.4 + 1.8 * radius * x, 0.67 + 1.8 * radius * y, 0.8 * length)
        mesh.tube(IVORY, ((-0.4, 0.67, 0.8 * length), 0.09, "hand.R"), (tip, 0, "hand.R"), sides=4)


def goblin() -> Mesh:
    mesh = _brute("#8fd435", "#8a3b2c", 0.85, 0.24, 0.35, 0.42)
    mesh.lathe("#8a3b2c", (0, 1.74, 0.02), (0.26, 0), (0.17, 0.14), (0, 0.32), bone="head")
    _club(mesh, 0.85, 0.13)
    return mesh


def sapper() -> Mesh:
    """Carries a bomb over its head."""
    mesh = _brute("#ff7a3d", INK, 0.8, 0.22, 0.3, 0.34)
    mesh.ball("#343a56 steel", (0, 2.12, 0), 0.42, "head", 10)
    mesh.lathe(GOLD, (0, 2.5, 0), (0.11, 0), (0.11, 0.1), (0.03, 0.1), (0.03, 0.25), bone="head", sides=6)
    return mesh


def ogre() -> Mesh:
    mesh = _brute("#a57be0", "#4a2f3a", 1.5, 0.38, 0.24, 0.12)
    for side, x in SIDES.items():
        horn = [((0.12 * x, 1.55, 0.05), 0.07), ((0.3 * x, 1.66, 0.05), 0.06), ((0.32 * x, 1.9, 0.1), 0)]
        mesh.tube(IVORY, *((place, radius, "head") for place, radius in horn), sides=5)
        mesh.ball("#4b5068 steel", (0.38 * x, 1.19, 0), 0.21, f"arm.{side}")
        mesh.tube(IVORY, ((0.42 * x, 1.3, 0), 0.07, f"arm.{side}"), ((0.6 * x, 1.55, 0), 0, f"arm.{side}"), sides=4)
    _club(mesh, 1.15, 0.18)
    return mesh

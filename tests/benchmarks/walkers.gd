# The walkers of runtime/cli/workloads.py, on Godot 3.
extends SceneTree

const SETTLE = 10
const STEPS = 60
var first
var steps = 0
var started

class Walker extends KinematicBody:
	var goal
	var fall = 0.0
	var nearby = PhysicsShapeQueryParameters.new()
	var reach = SphereShape.new()

	func _ready():
		goal = -translation.x
		reach.radius = 1.5
		nearby.set_shape(reach)

	func _physics_process(dt):
		var here = translation
		var space = get_world().direct_space_state
		var way = Vector3(goal - here.x, 0, 7.5 - here.z).normalized()
		var ahead = space.intersect_ray(here, here + way * 10, [self])
		if ahead and here.distance_to(ahead.position) < 2:
			way = Vector3(-way.z, 0, way.x)
		nearby.transform = Transform(Basis(), here)
		var pace = 3 / (1 + 0.1 * space.intersect_shape(nearby).size())
		fall = move_and_slide(Vector3(way.x * pace, fall - 9.81 * dt, way.z * pace), Vector3.UP).y

func add(body, shape, place, tilt = 0):
	var collider = CollisionShape.new()
	collider.shape = shape
	collider.rotation_degrees.x = tilt
	body.add_child(collider)
	body.translation = place
	root.add_child(body)
	return body

func add_box(place, size):
	var shape = BoxShape.new()
	shape.extents = size / 2
	add(StaticBody.new(), shape, place)

func cpu_seconds():
	var file = File.new()
	file.open("/proc/self/schedstat", File.READ)
	return float(file.get_line().split(" ")[0]) / 1e9

func _initialize():
	add_box(Vector3(0, -0.5, 0), Vector3(200, 1, 200))
	for n in 100:
		add_box(Vector3(12 * (n % 10) - 54, 1.5, 12 * (n / 10) - 54), Vector3(2, 3, 2))
	var capsule = CapsuleShape.new()
	capsule.radius = 0.3
	capsule.height = 1.2
	for n in 200:
		# Godot 3's capsules lie along Z.
		var walker = add(Walker.new(), capsule, Vector3(4 * (n % 25) - 48.3, 0.9, 4 * (n / 25) - 39.7), 90)
		first = first if first else walker

func _idle(_dt):
	steps += 1
	if steps == SETTLE:
		started = cpu_seconds()
	if steps == SETTLE + STEPS:
		print("seconds ", (cpu_seconds() - started) / STEPS)
		quit(0 if abs(first.translation.x + 45.7) < 0.5 else 1)

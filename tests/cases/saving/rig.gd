extends NetworkTest
## Copies of the yard, each in a world of its own.

const YARD := preload("yard.tscn")
const Yard := preload("yard.gd")
const CRATE_FILE := "res://cases/saving/crate.tscn"

var _scratch_paths := []


func _init():
	NsWorld.allow(CRATE_FILE)


func _exit_tree():
	for path in _scratch_paths:
		DirAccess.remove_absolute(path)


## Puts a level into a new physics world, and returns it.
func stage(level: Node3D = YARD.instantiate()) -> Node3D:
	var world := SubViewport.new()
	world.own_world_3d = true
	add(world).add_child(level)
	return level


## Plays until the truck is on its way, the safe is half cracked and the jumper is in the air.
func play_to_the_middle(yard: Yard):
	await ticks(30)
	yard.begin()
	await ticks(110)
	yard.get_node("Jumper").jump()
	await ticks(10)


## Checks that the things of `yard` are where `expected` says.
func check_poses(yard: Yard, expected: Dictionary, on_foot: float, for_bodies: float, when := ""):
	var poses := yard.poses()
	check_eq(poses.keys(), expected.keys(), when)
	for path in poses.keys().filter(func(path): return path in expected):
		var tolerance := for_bodies if path in Yard.BODIES or path == "Driver" else on_foot
		# A point that is away from the origin shows a wrong rotation too.
		for point in [Vector3.ZERO, Vector3.FORWARD]:
			var message := "%s %s" % [path, when]
			check_near(poses[path] * point, expected[path] * point, tolerance, message)


func write_file(path: String, bytes: PackedByteArray):
	FileAccess.open(path, FileAccess.WRITE).store_buffer(bytes)


## A path for a file that no other test process uses.
func scratch_path(title: String) -> String:
	var path := "user://%d_%s" % [OS.get_process_id(), title]
	_scratch_paths.append(path)
	return path

extends Node3D
## A level with one of each thing that checkpoints and recordings hold. The kept samples are of it.

const CRATE := preload("crate.tscn")
const CHARACTERS := ["Driver", "Jumper", "Thief", "Rider", "Lift"]
const BODIES := ["Rig/Truck", "Rig/Trailer", "Cargo", "Dropped"]

@export var prize: Node3D

## What has been used, in order.
var used := []


## Takes the coin, drops a crate, drives off in a curve, walks, and begins to crack the safe.
func begin():
	$Thief/Hands.interact($Coin/Use)
	drop_crate("Dropped", Vector3(-20, 3, 0))
	$Driver.attach_to($Rig/Truck/Seat.drive.seat)
	$Rig/Truck.throttle = 0.5
	$Rig/Truck.steer = 0.1
	$Jumper.set_input_direction(Vector3.LEFT)
	$Thief/Hands.interact($Safe/Use)


func drop_crate(title: String, place: Vector3) -> RigidBody3D:
	var crate: RigidBody3D = CRATE.instantiate()
	if title:
		crate.name = title
	crate.position = place
	add_child(crate)
	return crate


## The global transform of each thing that moves, by its path.
func poses() -> Dictionary:
	var found := {}
	for path in (CHARACTERS + BODIES).filter(has_node):
		found[path] = get_node(path).global_transform
	return found


func _on_used(_user: Node, _action_id: StringName, what: String):
	used.append(what)

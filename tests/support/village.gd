class_name Village
## Builds a small game from scripted scenes, the same on every peer.

const DOOR := preload("res://support/scenes/door.tscn")
const PICKUP := preload("res://addons/ns_gameplay/examples/interaction/pickup.tscn")
const CAR := preload("res://support/scenes/vehicle_seat.tscn")


class Player:
	extends KCC
	var items := []

	func add_item(item: String) -> bool:
		items.append(item)
		return true

	func use():
		$Interaction.begin_interact()
		$Interaction.end_interact()

	func get_out():
		for seat in $Interaction.get_seats():
			seat.release(self)

	## Walks towards `goal`, slowing down over the last metre.
	func head_for(goal: Vector3):
		set_input_direction((goal - global_position).slide(Vector3.UP).limit_length())


## Ground, with stairs to the north of the origin and a ramp to the south.
static func level() -> Node3D:
	var root := Node3D.new()
	root.name = "Village"
	put(root, "Ground", Level.ground(2000.0), Vector3.DOWN / 2.0)
	put(root, "Stairs", Level.stairs(8, 0.18, 0.28, 8.0), Vector3(0, 0, -3))
	var ramp := Level.ramp(deg_to_rad(25), 4.0, 8.0, Vector3(0, 0, 7))
	put(root, "Ramp", ramp, ramp.position)
	return root


## Adds `node` to `parent` with a name and a position, and returns it.
static func put(parent: Node, node_name: String, node: Node3D, position: Vector3) -> Node3D:
	node.name = node_name
	node.position = position
	parent.add_child(node)
	return node


## A character that uses whatever is nearest, and that other characters walk through.
static func player() -> Player:
	var kcc := Player.new()
	kcc.collision_layer = 0
	var component := NsInteractionComponent.new()
	component.name = "Interaction"
	component.position.y = 1.4
	kcc.add_child(component)
	var sensor := NsInteractionAreaSensor.new()
	sensor.add_child(Level.collider(Vector3.ONE * 5.0))
	component.add_child(sensor, true)
	return kcc


## A car with a scripted seat, without its keyboard.
static func car() -> NsVehicle:
	var vehicle: NsVehicle = CAR.instantiate()
	vehicle.get_node("Keys").free()
	return vehicle

extends RefCounted
## Something in the town that moves: its copies on the peers, and what it has done lately.

enum Kind { PLAYER, VEHICLE, BODY, DOOR }

## How many of its last actions a failure prints.
const HISTORY_LENGTH := 6

var title: String
## The name of the town's child that it is or belongs to.
var scene_title: String
var kind: Kind
## The peer that plays a player, counted as in [NetworkTest].
var peer := 0
## The last tick on which a script has put it somewhere, which no rule of motion explains.
var placed_on := 0
var history: Array[String] = []

## Its state on the server at the start of this tick. [method measure] sets these.
var centre := Vector3.ZERO
var velocity := Vector3.ZERO
## How fast the fastest point of it moves.
var top_speed := 0.0
## A sphere of this radius round `centre` holds it.
var radius := 1.0

var _towns: Array
var _path: NodePath
## The middle of its first shape, in its own space.
var _local_centre := Vector3.UP * 0.6


func _init(towns: Array, node: Node3D, thing_kind: Kind):
	_towns = towns
	_path = towns[0].get_path_to(node)
	title = str(_path)
	scene_title = _path.get_name(0)
	kind = thing_kind
	var shapes := colliders()
	if shapes:
		_local_centre = shapes[0].transform * _bounds_of(shapes[0]).get_center()
	for collider in shapes:
		var bounds: AABB = collider.transform * _bounds_of(collider)
		radius = maxf(
			radius, bounds.get_center().distance_to(_local_centre) + bounds.size.length() / 2.0
		)
	measure()


## Its copy on a peer, or null if that peer has none.
func on(peer_index: int) -> Node3D:
	return _towns[peer_index].get_node_or_null(_path)


## Its collision shapes on the server. A character's capsule has no node, and is not listed.
func colliders() -> Array:
	return on(0).get_children().filter(func(child): return child is CollisionShape3D)


## A vehicle's seat on a peer.
func seat_on(peer_index: int) -> NsDriverSeat:
	var vehicle := on(peer_index)
	return vehicle.get_node("DriverSeat") if vehicle else null


func is_seated() -> bool:
	return kind == Kind.PLAYER and on(0).get_seat() != null


func centre_on(peer_index: int) -> Vector3:
	return on(peer_index).global_transform * _local_centre


func measure():
	var node := on(0)
	var before := centre
	centre = centre_on(0)
	if node is RigidBody3D:
		velocity = node.linear_velocity
		top_speed = velocity.length() + node.angular_velocity.length() * radius
	elif node is KCC:
		# A step up or down takes one tick, and shows as a speed that is not kept.
		velocity = node.velocity.slide(Vector3.UP) if node.is_on_floor() else node.velocity
		top_speed = velocity.length()
	else:
		# A door's edge moves twice as fast as its middle.
		velocity = (centre - before) * Engine.physics_ticks_per_second
		top_speed = 2.0 * velocity.length()


## Whether the two could have touched in the last tick or two, or are a truck and its trailer.
func is_near(other: RefCounted) -> bool:
	if other.scene_title == scene_title:
		return other != self
	var travel: float = 2.0 * (top_speed + other.top_speed) / Engine.physics_ticks_per_second
	return centre.distance_to(other.centre) < radius + other.radius + travel


func note(tick: int, action: String):
	history.append("tick %d: %s" % [tick, action])
	if history.size() > HISTORY_LENGTH:
		history.pop_front()


func describe() -> String:
	var state := "%s, at %.2v with velocity %.2v" % [title, centre, velocity]
	return "\n      ".join([state] + history)


func _bounds_of(collider: CollisionShape3D) -> AABB:
	return collider.shape.get_debug_mesh().get_aabb()

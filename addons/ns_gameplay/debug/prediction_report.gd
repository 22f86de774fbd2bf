extends RefCounted
## Describes a client's predicted group for the debug overlay: its members, and where the server
## last had each.

const Marks := preload("marks.gd")
const Markup := preload("markup.gd")

## The colour of a member where the server last had it.
const SERVER_COLOR := Color(0.4, 0.7, 1.0)
## The most members that are listed. All of them are outlined.
const MAX_MEMBERS := 6
## The outline of a member that has no collision shapes.
const DEFAULT_BOUNDS := AABB(-Vector3.ONE / 4.0, Vector3.ONE / 2.0)


## The panel that lists the members, as BBCode. Those that are farthest from the server's pose come
## first. The text is empty if nothing is predicted.
static func text(network: NsNetwork) -> String:
	var distances: Dictionary[Node3D, float] = {}
	for member: Node3D in network.get_predicted_group():
		var server_position := network.get_server_transform(member).origin
		distances[member] = member.global_position.distance_to(server_position)
	if distances.is_empty():
		return ""
	var members := distances.keys()
	members.sort_custom(func(a: Node3D, b: Node3D) -> bool: return distances[a] > distances[b])

	var rows: Array[Array] = []
	for member: Node3D in members.slice(0, MAX_MEMBERS):
		var server := Markup.tint("server", SERVER_COLOR)
		rows.append([Markup.name_of(member), "%.2f m from the %s" % [distances[member], server]])
	if members.size() > MAX_MEMBERS:
		rows.append(["", "and %d more" % (members.size() - MAX_MEMBERS)])
	var heading := "%s  %d\n" % [Markup.tint("Predicted group", Markup.ACCENT), members.size()]
	return heading + Markup.table(rows)


## Adds two outlines of each member to [param marks]: where it is drawn, and where the server last
## had it. A line joins them.
static func mark(network: NsNetwork, marks: Marks) -> void:
	var on_server := marks.pen(SERVER_COLOR)
	var predicted := marks.pen(Color.WHITE)
	for member: Node3D in network.get_predicted_group():
		var bounds := _bounds_of(member)
		var server_pose := network.get_server_transform(member)
		var middle := bounds.get_center()
		on_server.box(bounds, server_pose)
		on_server.line(server_pose * middle, member.global_transform * middle)
		predicted.box(bounds, member.global_transform)


## The box round a member's collision shapes, in its own space.
static func _bounds_of(member: Node3D) -> AABB:
	var kcc := member as KCC
	if kcc:
		var size := Vector3(2.0 * kcc.radius, kcc.data.height, 2.0 * kcc.radius)
		return AABB(Vector3(-kcc.radius, 0.0, -kcc.radius), size)
	var boxes: Array[AABB] = []
	var body := member as CollisionObject3D
	for owner_id: int in body.get_shape_owners() if body else PackedInt32Array():
		for index: int in body.shape_owner_get_shape_count(owner_id):
			var mesh := body.shape_owner_get_shape(owner_id, index).get_debug_mesh()
			boxes.append(body.shape_owner_get_transform(owner_id) * mesh.get_aabb())
	if boxes.is_empty():
		return DEFAULT_BOUNDS
	return boxes.reduce(func(all: AABB, one: AABB) -> AABB: return all.merge(one))

@tool
extends RefCounted
## Measures a vehicle at rest, for its gizmo and its warnings.
##
## Nothing is simulated in the editor, so the measures come from the nodes. They are all in the
## vehicle's own space.

## The wheels' contact points are rounded to this, in metres, so that a motorbike's lie on one line.
const CONTACT_ROUNDING := 0.01


## The wheels that carry `vehicle` itself, and not its trailer.
static func wheels(vehicle: RigidBody3D) -> Array[NsVehicleSuspension]:
	var found: Array[NsVehicleSuspension] = []
	for wheel: NsVehicleSuspension in vehicle.find_children(
		"*", "NsVehicleSuspension", true, false
	):
		var carrier: Node = wheel.physics_body if wheel.physics_body else wheel.get_parent()
		while carrier is not RigidBody3D:
			carrier = carrier.get_parent()
		if carrier == vehicle and wheel.is_inside_tree():
			found.append(wheel)
	return found


## The point at which each of the vehicle's wheels touches the ground.
static func contacts(vehicle: RigidBody3D) -> PackedVector3Array:
	var points := PackedVector3Array()
	for wheel: NsVehicleSuspension in wheels(vehicle):
		points.append(vehicle.to_local(wheel.global_position) + Vector3.DOWN * wheel.wheel_radius)
	return points


## The outline round the contact points, seen from above. It is empty if they lie on one line.
static func footprint(vehicle: RigidBody3D) -> PackedVector2Array:
	var points := PackedVector2Array()
	for contact: Vector3 in contacts(vehicle):
		points.append(Vector2(contact.x, contact.z).snappedf(CONTACT_ROUNDING))
	var outline := Geometry2D.convex_hull(points)
	# The outline ends with its first point again.
	return outline if outline.size() > 3 else PackedVector2Array()


## The mean height of the contacts.
static func ground_level(vehicle: RigidBody3D) -> float:
	var points := contacts(vehicle)
	var level := 0.0
	for contact: Vector3 in points:
		level += contact.y / points.size()
	return level


## The centre of mass. Unless it is custom, it is estimated from the bounding boxes of the shapes.
static func center_of_mass(vehicle: RigidBody3D) -> Vector3:
	if vehicle.center_of_mass_mode == RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM:
		return vehicle.center_of_mass
	var moment := Vector3.ZERO
	var volume := 0.0
	for collider: CollisionShape3D in colliders(vehicle):
		var box := collider.shape.get_debug_mesh().get_aabb()
		moment += collider.transform * box.get_center() * box.get_volume()
		volume += box.get_volume()
	return moment / volume if volume > 0.0 else Vector3.ZERO


## The vehicle's collision shapes that are enabled.
static func colliders(vehicle: RigidBody3D) -> Array[CollisionShape3D]:
	var found: Array[CollisionShape3D] = []
	for child: Node in vehicle.get_children():
		var collider := child as CollisionShape3D
		if collider and collider.shape and not collider.disabled:
			found.append(collider)
	return found


## The height of a collision shape's lowest point.
static func lowest_point(collider: CollisionShape3D) -> float:
	var mesh := collider.shape.get_debug_mesh()
	var lowest := INF
	if mesh.get_surface_count() > 0:
		for point: Vector3 in mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX]:
			lowest = minf(lowest, (collider.transform * point).y)
	return lowest

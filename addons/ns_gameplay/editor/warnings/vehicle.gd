@tool
extends RefCounted
## Finds mistakes in a vehicle's set-up, for its configuration warnings.

const Chassis := preload("../chassis.gd")


## The warnings for [param node]. There are none unless it is a vehicle or an articulated part.
static func find(node: Node) -> PackedStringArray:
	if node is NsVehicle:
		var vehicle := node as NsVehicle
		return _check_ground_contact(vehicle) + _check_balance(vehicle) + _check_powertrain(vehicle)
	var part := node as NsVehicleArticulated
	if part and part.limited and part.lower_limit >= part.upper_limit:
		var text := "It cannot move: the lower limit, %.2f, is not below the upper one, %.2f."
		return [text % [part.lower_limit, part.upper_limit]]
	return []


static func _check_ground_contact(vehicle: NsVehicle) -> PackedStringArray:
	var found := PackedStringArray()
	if vehicle.collision_mask == 0:
		found.append("The collision mask has no layer, so the wheels find no ground.")
	if Chassis.wheels(vehicle).is_empty():
		return found
	for collider: CollisionShape3D in Chassis.colliders(vehicle):
		var depth := Chassis.ground_level(vehicle) - Chassis.lowest_point(collider)
		if depth >= 0.0:
			var text := '"%s" reaches %.2f m below the tyres and drags: raise it, or lower the wheels.'
			found.append(text % [collider.name, depth])
	return found


## Warns if the vehicle tips over at rest, or would tip in a turn before its tyres slide.
static func _check_balance(vehicle: NsVehicle) -> PackedStringArray:
	var outline := Chassis.footprint(vehicle)
	if outline.is_empty():
		return []
	var center := Chassis.center_of_mass(vehicle)
	var center_from_above := Vector2(center.x, center.z)
	var margin := _distance_to_outline(center_from_above, outline)
	if not Geometry2D.is_point_in_polygon(center_from_above, outline):
		return ["The centre of mass is %.2f m outside the wheels, so it tips at rest." % margin]

	# The vehicle tips if the torque of its tyres, grip * height, is more than that of its weight,
	# which acts at `margin` from the outer wheels.
	var height := center.y - Chassis.ground_level(vehicle)
	var wheels := Chassis.wheels(vehicle)
	var grip := 0.0
	for wheel: NsVehicleSuspension in wheels:
		grip += wheel.tire.friction / wheels.size()
	var is_protected := vehicle.body_dynamics.enabled and vehicle.body_dynamics.rollover_protection
	if is_protected or grip * height <= margin:
		return []
	var text := (
		"These wheels tip the vehicle before it slides: it tips at %.2f g, and the tyres hold %.2f g."
		+ " Lower the centre of mass by %.2f m, widen the track, or turn on rollover protection."
	)
	return [text % [margin / height, grip, height - margin / grip]]


static func _distance_to_outline(point: Vector2, outline: PackedVector2Array) -> float:
	var distance := INF
	for index: int in outline.size() - 1:
		var nearest := Geometry2D.get_closest_point_to_segment(
			point, outline[index], outline[index + 1]
		)
		distance = minf(distance, nearest.distance_to(point))
	return distance


static func _check_powertrain(vehicle: NsVehicle) -> PackedStringArray:
	var found := PackedStringArray()
	var engine := vehicle.engine
	var gearbox := vehicle.transmission
	if not engine.enabled or engine.mode != NsVehicleEngine.MODE_STANDARD:
		return found
	if engine.idle_rpm > engine.max_rpm / 2.0:
		var text := "The engine idles at %d rpm, not %d: the idle is at most half of max_rpm."
		found.append(text % [engine.max_rpm / 2.0, engine.idle_rpm])
	var highest_gear := gearbox.shift_speeds.size() + 1
	var is_by_speed := gearbox.mode == NsVehicleTransmission.MODE_AUTOMATIC_BY_SPEED
	if is_by_speed and highest_gear < gearbox.gear_ratios.size():
		var text := "The transmission's shift speeds reach gear %d of %d: add one for each change."
		found.append(text % [highest_gear, gearbox.gear_ratios.size()])
	return found

extends RefCounted
## A vehicle's controls, and each wheel's load and slip, for the overlay.

const Marks := preload("marks.gd")
const Markup := preload("markup.gd")

## A force's arrow is a metre long for this acceleration of the wheel's share of the mass, in m/s².
const ONE_METRE := 9.8


static func text(vehicle: NsVehicle) -> String:
	var gear: String = {-1: "R", 0: "N"}.get(vehicle.gear, str(vehicle.gear))
	var motion := "%.0f km/h, gear %s, %.0f rpm\n" % [vehicle.speed * 3.6, gear, vehicle.rpm]
	var controls := [vehicle.applied_throttle, vehicle.applied_brake, vehicle.applied_steer]
	var rows: Array[Array] = [["Wheel"]]
	for title: String in ["Load", "Travel", "Slip", "Angle"]:
		rows[0].append(Markup.tint(title, Markup.FAINT))
	for wheel: NsVehicleSuspension in vehicle.get_wheels():
		var state := "detached" if wheel.detached else "in the air"
		var row := [Markup.name_of(wheel), "%.0f N" % wheel.load if wheel.in_contact else state]
		row.append("%+d mm" % roundi(wheel.compression * 1000.0))
		row.append(Markup.tint("%+d%%" % roundi(wheel.slip_ratio * 100.0), _color(wheel)))
		row.append(Markup.tint("%+.1f°" % rad_to_deg(wheel.slip_angle), _color(wheel)))
		rows.append(row)
	var pedals := "throttle %.2f, brake %.2f, steer %+.2f\n" % controls
	return Markup.heading("Vehicle", vehicle) + motion + pedals + Markup.table(rows)


static func mark(vehicle: NsVehicle, marks: Marks) -> void:
	var wheels := vehicle.get_wheels()
	var scale := wheels.size() / (vehicle.mass * ONE_METRE)
	for wheel: NsVehicleSuspension in wheels:
		if not wheel.in_contact:
			continue
		var point := wheel.contact_point
		var normal := wheel.contact_normal
		var ahead := (-wheel.global_basis.z).slide(normal).normalized().rotated(
			normal, -wheel.steer_angle
		)
		var force := ahead * wheel.tire_force.x + ahead.cross(normal) * wheel.tire_force.y
		marks.pen(Markup.ACCENT).arrow(point, point + normal * wheel.load * scale)
		marks.pen(_color(wheel)).arrow(point, point + force * scale)


static func _color(wheel: NsVehicleSuspension) -> Color:
	return Markup.GOOD.lerp(Markup.BAD, wheel.skid)

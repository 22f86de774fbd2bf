extends RefCounted
## Describes a vehicle for the debug overlay: its controls, and each wheel's load and slip.

const Marks := preload("marks.gd")
const Markup := preload("markup.gd")

## The arrow of a force is one metre long if the force gives this acceleration, in m/s², to the
## wheel's share of the vehicle's mass.
const ACCELERATION_PER_METRE := 9.8


## The panel for [param vehicle], as BBCode.
static func text(vehicle: NsVehicle) -> String:
	var gear: String = {-1: "R", 0: "N"}.get(vehicle.gear, str(vehicle.gear))
	var motion := "%.0f km/h, gear %s, %.0f rpm\n" % [vehicle.speed * 3.6, gear, vehicle.rpm]
	var controls := [vehicle.applied_throttle, vehicle.applied_brake, vehicle.applied_steer]
	var rows: Array[Array] = [["Wheel"]]
	for title: String in ["Load", "Travel", "Slip", "Angle"]:
		rows[0].append(Markup.tint(title, Markup.FAINT))
	for wheel: NsVehicleSuspension in vehicle.get_wheels():
		rows.append(_wheel_row(wheel))
	var pedals := "throttle %.2f, brake %.2f, steer %+.2f\n" % controls
	return Markup.heading("Vehicle", vehicle) + motion + pedals + Markup.table(rows)


## Adds arrows for each wheel's load and tyre force to [param marks].
static func mark(vehicle: NsVehicle, marks: Marks) -> void:
	var wheels := vehicle.get_wheels()
	var scale := wheels.size() / (vehicle.mass * ACCELERATION_PER_METRE)
	for wheel: NsVehicleSuspension in wheels:
		if not wheel.in_contact:
			continue
		var point := wheel.contact_point
		var normal := wheel.contact_normal
		var unsteered := (-wheel.global_basis.z).slide(normal).normalized()
		var ahead := unsteered.rotated(normal, -wheel.steer_angle)
		var force := ahead * wheel.tire_force.x + ahead.cross(normal) * wheel.tire_force.y
		marks.pen(Markup.ACCENT).arrow(point, point + normal * wheel.load * scale)
		marks.pen(_skid_color(wheel)).arrow(point, point + force * scale)


static func _wheel_row(wheel: NsVehicleSuspension) -> Array:
	var load_text := "%.0f N" % wheel.load
	if not wheel.in_contact:
		load_text = "detached" if wheel.detached else "in the air"
	return [
		Markup.name_of(wheel),
		load_text,
		"%+d mm" % roundi(wheel.compression * 1000.0),
		Markup.tint("%+d%%" % roundi(wheel.slip_ratio * 100.0), _skid_color(wheel)),
		Markup.tint("%+.1f°" % rad_to_deg(wheel.slip_angle), _skid_color(wheel)),
	]


## Green for a wheel that grips, and red for one that skids.
static func _skid_color(wheel: NsVehicleSuspension) -> Color:
	return Markup.GOOD.lerp(Markup.BAD, wheel.skid)

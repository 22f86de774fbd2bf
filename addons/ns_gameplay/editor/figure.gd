@tool
extends RefCounted
## Works out the lines and the handles of one node's gizmo, in the node's own space.
## [code]gizmos.gd[/code] draws them.

const Chassis := preload("chassis.gd")
const Lines := preload("../debug/lines.gd")
const Wiring := preload("wiring.gd")

## The classes that have a gizmo.
const CLASSES: Array[StringName] = [
	&"KCC",
	&"NsVehicle",
	&"NsVehicleSuspension",
	&"NsInteractionComponent",
	&"NsInteractableActor",
	&"NsInteractionViewSensor",
]
## The radius of the sphere that marks a vehicle's centre of mass, in metres.
const MASS_MARK_RADIUS := 0.12
## The radius of the rings at the step height and the crouch height, in radii of the capsule.
const RING_SIZE := 1.25

## The outline of the node itself.
var shape := Lines.new()
## Lines for the node's directions and limits. They show through other objects.
var guides := Lines.new()
## Lines that would crowd a level, and show only while the node is selected.
var details := Lines.new()
## The properties that can be dragged. Each is a length, and is given with its direction from the
## origin.
var handles: Dictionary[StringName, Vector3] = {}


func _init(node: Node3D) -> void:
	if node is KCC:
		_draw_character(node as KCC)
	elif node is NsVehicle:
		_draw_vehicle(node as NsVehicle)
	elif node is NsVehicleSuspension:
		_draw_wheel(node as NsVehicleSuspension)
	elif node is NsInteractionViewSensor:
		_draw_view(node as NsInteractionViewSensor)
	else:
		_draw_reach(node)


## An interaction component's reach is always shown, and an actor's only while it is selected.
func _draw_reach(node: Node3D) -> void:
	var reach: float = node.get(&"max_distance")
	if reach > 0.0:
		var lines := shape if node is NsInteractionComponent else details
		lines.sphere(Vector3.ZERO, reach)
		handles[&"max_distance"] = Vector3.RIGHT


func _draw_character(kcc: KCC) -> void:
	shape.capsule(kcc.radius, kcc.height)
	guides.arrow(Vector3.ZERO, Vector3.FORWARD * kcc.radius * 2.0)
	for processor: Variant in kcc.processors:
		if processor is KCCStepUpProcessor:
			details.circle(Vector3.UP * processor.step_height, Vector3.UP, kcc.radius * RING_SIZE)
		elif processor is KCCCrouchProcessor:
			details.circle(Vector3.UP * processor.height, Vector3.UP, kcc.radius * RING_SIZE)
	handles = {&"radius": Vector3.RIGHT, &"height": Vector3.UP}


func _draw_vehicle(vehicle: NsVehicle) -> void:
	var center := Chassis.center_of_mass(vehicle)
	guides.sphere(center, MASS_MARK_RADIUS)
	guides.arrow(center, center + Vector3.FORWARD)
	var level := Chassis.ground_level(vehicle)
	var outline := Chassis.footprint(vehicle)
	for index: int in outline.size() - 1:
		var from := Vector3(outline[index].x, level, outline[index].y)
		details.line(from, Vector3(outline[index + 1].x, level, outline[index + 1].y))
	if not outline.is_empty():
		details.line(center, Vector3(center.x, level, center.z))


func _draw_wheel(wheel: NsVehicleSuspension) -> void:
	var radius := wheel.wheel_radius
	var side := Vector3.RIGHT * wheel.wheel_width / 2.0
	var travel := Vector3.UP * wheel.travel
	shape.circle(side, Vector3.RIGHT, radius)
	shape.circle(-side, Vector3.RIGHT, radius)
	for spoke: Vector3 in [Vector3.UP, Vector3.DOWN, Vector3.FORWARD, Vector3.BACK]:
		shape.line(spoke * radius - side, spoke * radius + side)
	guides.line(-travel, travel)
	for end: Vector3 in [-travel, travel]:
		guides.line(end + Vector3.FORWARD * radius / 4.0, end + Vector3.BACK * radius / 4.0)
		details.arc(end, Vector3.FORWARD * radius, end.normalized() * radius, PI)
	if wheel.max_steer_angle != 0.0:
		for angle: float in [-wheel.max_steer_angle, wheel.max_steer_angle]:
			details.arrow(Vector3.ZERO, Vector3.FORWARD.rotated(Vector3.UP, angle) * radius * 2.0)
	handles = {&"wheel_radius": Vector3.FORWARD, &"travel": Vector3.UP}


func _draw_view(sensor: NsInteractionViewSensor) -> void:
	var source := Wiring.view_source(sensor)
	if sensor.mode != NsInteractionViewSensor.MODE_FORWARD or not source.is_inside_tree():
		return
	var eye := sensor.to_local(source.global_position)
	var ahead := eye.direction_to(sensor.to_local(source.to_global(Vector3.FORWARD)))
	# The trace's length counts from the user, however far behind it the camera is.
	var component := Wiring.component_of(sensor)
	var has_user := component != null and component.is_inside_tree()
	var user := sensor.to_local(component.global_position) if has_user else eye
	var axis := ahead * (maxf((user - eye).dot(ahead), 0.0) + sensor.trace_distance)
	shape.arrow(eye, eye + axis)
	if sensor.trace_shape != NsInteractionViewSensor.SHAPE_RAY:
		shape.circle(eye + axis, ahead, sensor.trace_radius)
	if sensor.assist_angle > 0.0:
		shape.cone(eye, axis, sensor.assist_angle)

@tool
extends RefCounted
## Collects line segments, as pairs of points, for a gizmo or the overlay.

## How many segments a full circle has.
const CIRCLE_STEPS := 32
## The length of an arrow's head, as a fraction of the arrow's length.
const HEAD_FRACTION := 0.25
## The greatest length of an arrow's head, in metres.
const MAX_HEAD_LENGTH := 0.15

var points := PackedVector3Array()


func line(from: Vector3, to: Vector3) -> void:
	points.append(from)
	points.append(to)


## Adds an arc that begins at `center + start`, and turns towards `center + side` by `angle`.
func arc(center: Vector3, start: Vector3, side: Vector3, angle := TAU) -> void:
	var steps := ceili(CIRCLE_STEPS * angle / TAU)
	var last := center + start
	for step: int in steps:
		var step_angle := angle * (step + 1) / steps
		var next := center + start * cos(step_angle) + side * sin(step_angle)
		line(last, next)
		last = next


func circle(center: Vector3, normal: Vector3, radius: float) -> void:
	var start := _perpendicular(normal) * radius
	arc(center, start, normal.normalized().cross(start))


func sphere(center: Vector3, radius: float) -> void:
	for normal: Vector3 in [Vector3.RIGHT, Vector3.UP, Vector3.BACK]:
		circle(center, normal, radius)


## Adds an upright capsule that stands on the origin.
func capsule(radius: float, height: float) -> void:
	var low := Vector3.UP * radius
	var high := Vector3.UP * maxf(height - radius, radius)
	circle(low, Vector3.UP, radius)
	circle(high, Vector3.UP, radius)
	for side: Vector3 in [Vector3.RIGHT * radius, Vector3.BACK * radius]:
		arc(low, side, -low, PI)
		arc(high, side, low, PI)
		line(low + side, high + side)
		line(low - side, high - side)


## Adds the twelve edges of `bounds`, which is given in the space of `pose`.
func box(bounds: AABB, pose: Transform3D) -> void:
	for corner: int in 8:
		# Each bit of a corner's index says at which end of one axis it lies.
		for axis_bit: int in [1, 2, 4]:
			if not corner & axis_bit:
				var other := corner | axis_bit
				line(pose * bounds.get_endpoint(corner), pose * bounds.get_endpoint(other))


func arrow(from: Vector3, to: Vector3) -> void:
	if from.is_equal_approx(to):
		return
	var back := ((from - to) * HEAD_FRACTION).limit_length(MAX_HEAD_LENGTH)
	var side := _perpendicular(back) * back.length() / 2.0
	var other_side := back.normalized().cross(side)
	line(from, to)
	for barb: Vector3 in [side, -side, other_side, -other_side]:
		line(to, to + back + barb)


## Adds a cone whose side is as long as `axis`. `angle` is the angle between the axis and the side.
func cone(tip: Vector3, axis: Vector3, angle: float) -> void:
	var center := tip + axis * cos(angle)
	var radius := axis.length() * sin(angle)
	circle(center, axis, radius)
	for quarter: int in 4:
		line(
			tip,
			center + _perpendicular(axis).rotated(axis.normalized(), quarter * PI / 2.0) * radius
		)


## Any unit vector at right angles to `direction`.
static func _perpendicular(direction: Vector3) -> Vector3:
	var is_upright := absf(direction.normalized().y) > 0.9
	return direction.cross(Vector3.BACK if is_upright else Vector3.UP).normalized()

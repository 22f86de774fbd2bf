@tool
extends RefCounted
## Collects line segments, as pairs of points, for a gizmo or the overlay.

const CIRCLE_STEPS := 32
## An arrow's head, as a share of its length, and at most in metres.
const HEAD_SHARE := 0.25
const LONGEST_HEAD := 0.15

var points := PackedVector3Array()


func line(from: Vector3, to: Vector3) -> void:
	points.append(from)
	points.append(to)


## Turns from `center + start` towards `center + side`.
func arc(center: Vector3, start: Vector3, side: Vector3, angle := TAU) -> void:
	var steps := ceili(CIRCLE_STEPS * angle / TAU)
	var last := center + start
	for step: int in steps:
		var turned := angle * (step + 1) / steps
		var next := center + start * cos(turned) + side * sin(turned)
		line(last, next)
		last = next


func circle(center: Vector3, normal: Vector3, radius: float) -> void:
	var start := _across(normal) * radius
	arc(center, start, normal.normalized().cross(start))


func sphere(center: Vector3, radius: float) -> void:
	for normal: Vector3 in [Vector3.RIGHT, Vector3.UP, Vector3.BACK]:
		circle(center, normal, radius)


## Stands on the origin.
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


func arrow(from: Vector3, to: Vector3) -> void:
	if from.is_equal_approx(to):
		return
	var back := ((from - to) * HEAD_SHARE).limit_length(LONGEST_HEAD)
	var side := _across(back) * back.length() / 2.0
	line(from, to)
	for barb: Vector3 in [
		side, -side, back.normalized().cross(side), side.cross(back.normalized())
	]:
		line(to, to + back + barb)


## `angle` is from the axis to the side, and the side is as long as the axis.
func cone(tip: Vector3, axis: Vector3, angle: float) -> void:
	var center := tip + axis * cos(angle)
	var radius := axis.length() * sin(angle)
	circle(center, axis, radius)
	for quarter: int in 4:
		line(tip, center + _across(axis).rotated(axis.normalized(), quarter * PI / 2.0) * radius)


static func _across(direction: Vector3) -> Vector3:
	var is_upright := absf(direction.normalized().y) > 0.9
	return direction.cross(Vector3.BACK if is_upright else Vector3.UP).normalized()

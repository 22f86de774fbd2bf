extends Label
## A small graph in the debug overlay. It shows the latest value as text, above a plot of the
## recent ones.

const Markup := preload("markup.gd")
## How many values are plotted.
const MAX_SAMPLES := 100

## A format string with two places: one for the latest value, and one for the greatest.
@export var caption := ""

## The recent values, oldest first.
var samples := PackedFloat32Array()


func add(value: float) -> void:
	samples.append(value)
	samples = samples.slice(-MAX_SAMPLES)
	text = caption % [value, _peak()]
	queue_redraw()


func _draw() -> void:
	var height := size.y - get_line_height()
	var peak := _peak()
	var points := PackedVector2Array()
	for index: int in samples.size():
		var x_fraction := float(MAX_SAMPLES - samples.size() + index) / (MAX_SAMPLES - 1)
		var y_fraction := samples[index] / peak if peak > 0.0 else 0.0
		points.append(Vector2(size.x * x_fraction, size.y - height * y_fraction))
	draw_rect(Rect2(0.0, size.y - height, size.x, height), Color(Markup.FAINT, 0.12))
	if points.size() > 1:
		draw_polyline(points, Markup.GOOD, 1.0, true)


func _peak() -> float:
	return 0.0 if samples.is_empty() else Array(samples).max()

extends Label
## A figure's latest value, over a plot of its last ones.

const Markup := preload("markup.gd")
const LENGTH := 100

## The caption, with a place for the latest value and one for the greatest.
@export var caption := ""

var samples := PackedFloat32Array()


func add(value: float) -> void:
	samples.append(value)
	samples = samples.slice(-LENGTH)
	text = caption % [value, _peak()]
	queue_redraw()


func _draw() -> void:
	var height := size.y - get_line_height()
	var peak := _peak()
	var points := PackedVector2Array()
	for index: int in samples.size():
		var across := float(LENGTH - samples.size() + index) / (LENGTH - 1)
		var up := samples[index] / peak if peak > 0.0 else 0.0
		points.append(Vector2(size.x * across, size.y - height * up))
	draw_rect(Rect2(0.0, size.y - height, size.x, height), Color(Markup.FAINT, 0.12))
	if points.size() > 1:
		draw_polyline(points, Markup.GOOD, 1.0, true)


func _peak() -> float:
	return 0.0 if samples.is_empty() else Array(samples).max()

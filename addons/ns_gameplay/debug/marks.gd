extends Control
## Draws lines of the world over the picture, so that nothing is added to the world itself.

const Lines := preload("lines.gd")
const WIDTH := 2.0

var _lines: Dictionary[Color, Lines] = {}


func clear() -> void:
	_lines.clear()


## Takes the lines of one colour, in world space.
func pen(color: Color) -> Lines:
	if color not in _lines:
		_lines[color] = Lines.new()
	return _lines[color]


func _process(_delta: float) -> void:
	if is_visible_in_tree():
		queue_redraw()


func _draw() -> void:
	var camera := get_viewport().get_camera_3d()
	if not camera:
		return
	for color: Color in _lines:
		var points := _lines[color].points
		var flat := PackedVector2Array()
		for index: int in range(0, points.size(), 2):
			var from := points[index]
			var to := points[index + 1]
			if not camera.is_position_behind(from) and not camera.is_position_behind(to):
				flat.append(camera.unproject_position(from))
				flat.append(camera.unproject_position(to))
		if not flat.is_empty():
			draw_multiline(flat, color, WIDTH)

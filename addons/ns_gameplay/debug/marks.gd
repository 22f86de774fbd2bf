extends Control
## Draws the debug overlay's 3D lines on top of the screen, so that nothing is added to the world.

const Lines := preload("lines.gd")
## The width of a line, in pixels.
const WIDTH := 2.0

var _lines: Dictionary[Color, Lines] = {}


func clear() -> void:
	_lines.clear()


## Returns the lines of one colour, to which more can be added. They are in world space.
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
		var on_screen := PackedVector2Array()
		for index: int in range(0, points.size(), 2):
			var from := points[index]
			var to := points[index + 1]
			if not camera.is_position_behind(from) and not camera.is_position_behind(to):
				on_screen.append(camera.unproject_position(from))
				on_screen.append(camera.unproject_position(to))
		if not on_screen.is_empty():
			draw_multiline(on_screen, color, WIDTH)

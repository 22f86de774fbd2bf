extends RefCounted
## One line chart. It is described as strokes and labels, so that the same code can draw it on a
## canvas and write it to an SVG file.

## The size of the whole chart, in pixels.
const SIZE := Vector2(380.0, 280.0)
## The part of the chart in which the grid and the curve are drawn.
const FRAME := Rect2(52.0, 54.0, 308.0, 180.0)
const FONT_SIZE := 13
const PAPER := Color("fbfbf8")
const INK := Color("22272e")
const GRID := Color("d8dbe0")
const LINE := Color("1f6feb")

var title: String
var summary: String
var x_label: String
var y_label: String
var points := PackedVector2Array()


func _init(chart_title: String, x_title: String, y_title: String) -> void:
	title = chart_title
	x_label = x_title
	y_label = y_title


## Calls `stroke(points, color, width)` and `label(baseline, text)` for all that it shows.
func trace(stroke: Callable, label: Callable) -> void:
	label.call(Vector2(12.0, 20.0), "%s: %s" % [title, y_label])
	label.call(Vector2(12.0, 38.0), summary)
	label.call(Vector2(FRAME.position.x, FRAME.end.y + 36.0), x_label)

	# Choose a grid with round steps that holds the origin and all the points.
	var bounds := Rect2()
	for point in points:
		bounds = bounds.expand(point)
	var step := Vector2(_round_step(bounds.size.x), _round_step(bounds.size.y))
	var first := (bounds.position / step).floor()
	var cells := ((bounds.end / step).ceil() - first).max(Vector2.ONE)
	var to_pixels := func(point: Vector2) -> Vector2:
		var fraction := (point / step - first) / cells
		return FRAME.position + FRAME.size * Vector2(fraction.x, 1.0 - fraction.y)

	# Draw the grid's lines and their labels, first along x and then along y.
	for axis in 2:
		for cell in int(cells[axis]) + 1:
			var from := first * step
			var to := (first + cells) * step
			from[axis] = (first[axis] + cell) * step[axis]
			to[axis] = from[axis]
			stroke.call(PackedVector2Array([to_pixels.call(from), to_pixels.call(to)]), GRID, 1.0)
			var offset := Vector2(-8.0, 17.0) if axis == 0 else Vector2(-40.0, 4.0)
			label.call(to_pixels.call(from) + offset, String.num(from[axis], 3).trim_suffix(".0"))

	if points.size() > 1:
		stroke.call(PackedVector2Array(Array(points).map(to_pixels)), LINE, 2.0)


func draw_on(canvas: Control) -> void:
	canvas.draw_rect(Rect2(Vector2.ZERO, SIZE), PAPER)
	var label := func(at: Vector2, text: String) -> void:
		canvas.draw_string(ThemeDB.fallback_font, at, text, 0, -1.0, FONT_SIZE, INK)
	trace(canvas.draw_polyline, label)


## The chart as an SVG group, with its top left corner at `corner`.
func to_svg(corner: Vector2) -> String:
	var lines: Array[String] = [
		'<g transform="translate(%d %d)" font-size="%d">' % [corner.x, corner.y, FONT_SIZE],
		'<rect width="%d" height="%d" fill="#%s"/>' % [SIZE.x, SIZE.y, PAPER.to_html(false)],
	]
	var stroke := func(path: PackedVector2Array, color: Color, width: float) -> void:
		var pairs := Array(path).map(func(at: Vector2) -> String: return "%.1f,%.1f" % [at.x, at.y])
		var style := 'fill="none" stroke="#%s" stroke-width="%d"' % [color.to_html(false), width]
		lines.append('<polyline %s points="%s"/>' % [style, " ".join(pairs)])
	var label := func(at: Vector2, text: String) -> void:
		lines.append('<text x="%d" y="%d">%s</text>' % [at.x, at.y, text.xml_escape()])
	trace(stroke, label)
	return "\n".join(lines) + "\n</g>\n"


## The step of a grid that covers `span` in at most six steps. It is 1, 2 or 5 times a power of ten.
static func _round_step(span: float) -> float:
	var min_step := maxf(span, 0.01) / 6.0
	var power := pow(10.0, floorf(log(min_step) / log(10.0)))
	for factor: float in [1.0, 2.0, 5.0]:
		if factor * power >= min_step:
			return factor * power
	return 10.0 * power

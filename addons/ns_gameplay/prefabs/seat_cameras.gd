extends RefCounted
## Shows one of a seat's two cameras in a viewport, and gives the view back afterwards.
##
## A camera draws only in the viewport that it is under. In split screen that is not the player's.
## So a stand-in camera is put into the player's viewport, and copies the seat's in each frame.

const ChaseCamera := preload("chase_camera.gd")

var _chase: ChaseCamera
var _eyes: Camera3D
var _stand_in: StandIn
# The camera to return to.
var _previous: Camera3D


func _init(chase: ChaseCamera, eyes: Camera3D) -> void:
	_chase = chase
	_eyes = eyes


## Whether one of the seat's cameras is the current one of its own viewport.
func is_current() -> bool:
	return _chase.camera.current or _eyes.current


func show_in(viewport: Viewport, is_inside: bool) -> void:
	var source := _eyes if is_inside else _chase.camera
	var shown := viewport.get_camera_3d()
	if shown and shown not in [_eyes, _chase.camera] and shown is not StandIn:
		_previous = shown
	if not is_inside:
		_chase.go_behind()
	if viewport == source.get_viewport():
		source.make_current()
		return
	if not is_instance_valid(_stand_in):
		_stand_in = StandIn.new()
		viewport.add_child.call_deferred(_stand_in)
	_stand_in.source = source
	_stand_in.make_current()
	_chase.is_copied = not is_inside


func give_view_back() -> void:
	var has_view := is_instance_valid(_stand_in)
	if has_view:
		has_view = _stand_in.current
		_stand_in.current = false
		_stand_in.queue_free()
		_stand_in = null
	var is_whole := is_instance_valid(_eyes) and is_instance_valid(_chase)
	if is_whole:
		_chase.is_copied = false
	if not is_instance_valid(_previous):
		return
	# A seat that has left the tree has lost the view, and the engine has chosen any other camera.
	if has_view or not is_whole or not _eyes.is_inside_tree() or is_current():
		_previous.make_current()
	# Outside the tree a camera remembers that it was current, and takes the view when it returns.
	if is_whole:
		_chase.camera.clear_current(false)
		_eyes.clear_current(false)


class StandIn:
	extends Camera3D

	## It runs after the nodes that move the source.
	const PRIORITY := 1000

	var source: Camera3D

	func _init() -> void:
		process_priority = PRIORITY
		physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF

	func _process(_delta: float) -> void:
		if not (is_instance_valid(source) and source.is_inside_tree()):
			return
		global_transform = source.get_global_transform_interpolated()
		for property: StringName in [&"fov", &"near", &"far", &"cull_mask", &"environment"]:
			set(property, source.get(property))

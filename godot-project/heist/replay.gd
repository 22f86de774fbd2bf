extends CanvasLayer
## Records the getaway on the server, and then shows it to everyone in a copy of the level.

const LEVEL := preload("level.tscn")
## The camera circles the van at this offset, by this many radians a second.
const CAMERA_OFFSET := Vector3(0.0, 4.0, 6.5)
const CAMERA_RATE := 0.3

var _van: Node3D

@onready var playback: NsPlayback = $NsPlayback
@onready var _recorder: NsRecorder = $NsRecorder
@onready var _camera: Camera3D = $Screen/View/Camera


func _process(_delta: float) -> void:
	if _van:
		var target := _van.get_global_transform_interpolated().origin + Vector3.UP
		var offset := CAMERA_OFFSET.rotated(Vector3.UP, playback.get_position() * CAMERA_RATE)
		_camera.look_at_from_position(target + offset, target)


func start_recording() -> void:
	_recorder.stop()
	_recorder.start()


func show_to_everyone() -> void:
	_play.rpc(_recorder.get_last(_recorder.memory_seconds))
	_recorder.stop()


@rpc("call_local", "reliable")
func _play(recording: PackedByteArray) -> void:
	var copy := LEVEL.instantiate()
	$Screen/View.add_child(copy)
	_van = copy.get_node("Van")
	_camera.make_current()
	playback.root = copy
	playback.open_bytes(recording)
	_start_again()
	show()


func _start_again() -> void:
	playback.seek(0.0)
	playback.play()

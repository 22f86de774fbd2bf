extends SubViewportContainer
## Shows the last seconds again, in a copy of the level that has a world of its own.

const SECONDS := 4.0
## Where the camera is, from the node that it watches.
const CAMERA_OFFSET := Vector3(6.0, 4.0, 6.0)

@export var level: Node
## When this character is hit by something, the kill cam shows it.
@export var victim: KCC

var _watched: Node3D

@onready var _recorder: NsRecorder = $NsRecorder
@onready var _playback: NsPlayback = $NsPlayback
@onready var _camera: Camera3D = $View/Camera


func _ready() -> void:
	_recorder.root = level
	_recorder.start()
	victim.hit_by.connect(_on_victim_hit_by)


func _process(_delta: float) -> void:
	if is_instance_valid(_watched) and _watched.is_inside_tree():
		var target := _watched.get_global_transform_interpolated().origin
		_camera.look_at_from_position(target + CAMERA_OFFSET, target)
		_camera.make_current()


func replay(killer: Node3D) -> void:
	if visible:
		return
	var scene: PackedScene = load(level.scene_file_path)
	var copy := scene.instantiate()
	$View.add_child(copy)
	_watched = copy.get_node_or_null(level.get_path_to(killer))
	_playback.root = copy
	if _playback.open_bytes(_recorder.get_last(SECONDS)) == OK:
		show()
		_playback.play()
		await _playback.finished
		hide()
	copy.queue_free()


func _on_victim_hit_by(body: Node3D, _impulse: Vector3) -> void:
	# The replay includes the second after the hit.
	await get_tree().create_timer(1.0).timeout
	if is_instance_valid(body):
		replay(body)

extends Area3D
## A finish line. It records each lap of a car, and races a ghost of the best one against it.

## Crossing the line again sooner than this is no lap, in seconds.
const MIN_LAP_TIME := 5.0

@export var car: NsVehicle
## The car's model, without a driver's seat.
@export var ghost_scene: PackedScene

var best_time := INF
var _best_lap := PackedByteArray()

@onready var _recorder: NsRecorder = $NsRecorder
@onready var _playback: NsPlayback = $NsPlayback


func _on_body_entered(body: Node3D) -> void:
	if body != car:
		return
	var lap_time := _recorder.get_length()
	if lap_time > MIN_LAP_TIME and lap_time < minf(best_time, _recorder.memory_seconds):
		best_time = lap_time
		_best_lap = _recorder.get_last(lap_time)
	_recorder.root = car
	_recorder.start()
	if not _best_lap.is_empty():
		# The engine does not let an area's signal add or move bodies.
		_start_ghost.call_deferred()


func _start_ghost() -> void:
	if not _playback.only:
		var ghost: NsVehicle = ghost_scene.instantiate()
		add_child(ghost)
		_make_see_through(ghost)
		_playback.only = ghost
	_playback.open_bytes(_best_lap)
	_playback.play()


func _make_see_through(ghost: Node) -> void:
	var glass := StandardMaterial3D.new()
	glass.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	glass.albedo_color = Color(0.6, 0.85, 1.0, 0.35)
	for mesh: MeshInstance3D in ghost.find_children("*", "MeshInstance3D"):
		mesh.material_override = glass

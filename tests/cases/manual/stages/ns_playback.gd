extends "../stage.gd"
## Records a small level, for the example to play.

const PATH := "user://match.replay"

var _level := Node3D.new()
var _level_scene := PackedScene.new()
var _recorder := NsRecorder.new()


func _ready():
	var character := KCC.new()
	_level.add_child(character, true)
	character.owner = _level
	_level_scene.pack(_level)
	add_child(_level)
	add_child(_recorder)
	_recorder.root = _level
	_recorder.start(PATH)
	character.set_input_direction(Vector3.FORWARD)


func argument_for(_argument: Dictionary) -> Variant:
	_recorder.stop()
	_level.free()
	return _level_scene


func check_result(subject: Object):
	test.check(subject.playback.get_position() > 0.0, "the recording plays")
	subject.playback.close()
	DirAccess.remove_absolute(PATH)

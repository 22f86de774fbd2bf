extends SceneTree
## The main loop of a test run. It logs an error if the physics backend is not the requested one,
## because Godot falls back silently when it does not know a backend's name.

const SPACE_CLASSES: Dictionary[String, String] = {
	"jolt": "JoltPhysicsDirectSpaceState3D",
	"godot": "GodotPhysicsDirectSpaceState3D",
}


func _initialize() -> void:
	physics_frame.connect(_check_backend, CONNECT_ONE_SHOT)


func _check_backend() -> void:
	var wanted: String = OS.get_environment("NS_BACKEND")
	var running: String = root.world_3d.direct_space_state.get_class()
	if running != SPACE_CLASSES.get(wanted):
		push_error("Asked for the %s backend, but the space is a %s." % [wanted, running])

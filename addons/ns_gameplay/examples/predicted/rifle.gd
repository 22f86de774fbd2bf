extends Node3D
## A rifle for the [KCC] above it. The left mouse button fires, and R reloads.

const MAGAZINE := 12
const EYE_HEIGHT := 1.6
const REACH := 100.0

# The inputs. The aim is one too, because the character's look is newer on its player's machine.
var aim := Vector3.ZERO
var trigger := false
var reload := false
# The state. It is private: only the player and the server know it.
var ammunition := MAGAZINE
var cooldown := 0.0

@onready var _predicted: NsPredicted = $NsPredicted
@onready var _character: KCC = get_parent()
@onready var _spark: CPUParticles3D = $Spark


func _physics_process(_delta: float) -> void:
	aim = _character.data.look_direction
	trigger = Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT)
	reload = Input.is_physical_key_pressed(KEY_R)


func _predicted_tick(delta: float) -> void:
	cooldown = maxf(cooldown - delta, 0.0)
	if cooldown > 0.0:
		return
	if reload and ammunition < MAGAZINE:
		ammunition = MAGAZINE
		cooldown = 1.5
	elif trigger and ammunition > 0:
		ammunition -= 1
		cooldown = 0.125
		_fire()


func _fire() -> void:
	var spread := Vector3(_predicted.randf(), _predicted.randf(), _predicted.randf())
	var direction := (aim + (spread - Vector3.ONE / 2.0) * 0.01).normalized()
	var eye := _character.data.target_position + _character.up_direction * EYE_HEIGHT
	# On the server, this finds the other players where the shooter saw them.
	var hit := _predicted.intersect_ray(eye, eye + direction * REACH)
	var target: Object = hit.get("collider")
	if multiplayer.is_server() and target and target.has_method(&"take_damage"):
		target.call(&"take_damage", 10)
	_character.add_external_velocity(-direction * 0.5)
	_predicted.emit_once(&"fired", [hit.get("position", eye + direction * REACH)])


func _on_predicted_event(_name: StringName, arguments: Array) -> void:
	_spark.global_position = arguments[0]
	_spark.restart()

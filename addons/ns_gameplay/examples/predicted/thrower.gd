extends Node3D
## Lets the [KCC] above it throw grenades, with the right mouse button.

const Grenade := preload("grenade.gd")
const GRENADE := preload("grenade.tscn")
const SPEED := 12.0

# The inputs.
var aim := Vector3.ZERO
var throw := false
# The state.
var cooldown := 0.0

@onready var _predicted: NsPredicted = $NsPredicted
@onready var _character: KCC = get_parent()


func _physics_process(_delta: float) -> void:
	aim = _character.data.look_direction
	throw = Input.is_mouse_button_pressed(MOUSE_BUTTON_RIGHT)


func _predicted_tick(delta: float) -> void:
	cooldown = maxf(cooldown - delta, 0.0)
	if throw and cooldown == 0.0:
		cooldown = 1.0
		var hand := _character.data.target_position + Vector3.UP * 1.5
		var grenade: Grenade = _predicted.spawn(GRENADE, Transform3D(Basis.IDENTITY, hand))
		grenade.velocity = aim * SPEED + Vector3.UP * 2.0

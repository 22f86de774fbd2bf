class_name Ladder
extends KCCProcessor
## Climbs when the character walks towards its provider's -Z, and descends when it walks away.
## Put it in a thin area in front of a wall. A jump lets go.

@export_custom(PROPERTY_HINT_NONE, "suffix:m/s") var speed := 2.5


func _get_state_defaults() -> Dictionary:
	return {has_let_go = false}


func _prepare_data(kcc: KCC, data: KCCData) -> void:
	var inwards := -kcc.get_current_provider().global_basis.z
	var climb := data.input_direction.dot(inwards)
	if data.is_grounded and climb <= 0.0:
		data.set_state(&"has_let_go", false)
	elif data.jump_requested and not data.get_state(&"has_let_go"):
		data.set_state(&"has_let_go", true)
		data.dynamic_velocity = (data.up_direction - inwards) * speed
		data.has_jumped = true
	elif not data.get_state(&"has_let_go"):
		# Leaning on the wall carries the character over its top.
		var sideways := data.input_direction.slide(inwards)
		data.kinematic_velocity = (data.up_direction * climb + inwards + sideways) * speed
		data.dynamic_velocity = Vector3.ZERO

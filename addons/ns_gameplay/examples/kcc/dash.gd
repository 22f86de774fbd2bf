extends KCCProcessor
## Shoots the character straight ahead when its input [code]dash[/code] is true.

@export_custom(PROPERTY_HINT_NONE, "suffix:m/s") var speed := 20.0
@export_custom(PROPERTY_HINT_NONE, "suffix:s") var duration := 0.2
## From the start of one dash to the start of the next.
@export_custom(PROPERTY_HINT_NONE, "suffix:s") var cooldown := 1.0


func _get_state_defaults() -> Dictionary:
	return {age = cooldown, direction = Vector3.ZERO}


func _get_input_defaults() -> Dictionary:
	return {dash = false}


func _prepare_data(kcc: KCC, data: KCCData) -> void:
	var age: float = data.get_state(&"age")
	if age >= cooldown and data.get_input(&"dash"):
		age = 0.0
		var heading := data.input_direction if data.input_direction else data.look_direction
		data.set_state(&"direction", heading.slide(data.up_direction).normalized())
	if age < duration:
		var direction: Vector3 = data.get_state(&"direction")
		kcc.add_external_delta(direction * speed * minf(data.delta, duration - age))
		data.kinematic_velocity = Vector3.ZERO
		data.dynamic_velocity = Vector3.ZERO
	data.set_state(&"age", minf(age + data.delta, cooldown))

extends KCCProcessor
## Lifts the character while its input [code]thrust[/code] is true and it has fuel.

## It must be more than the gravity.
@export_custom(PROPERTY_HINT_NONE, "suffix:m/s²") var acceleration := 30.0
## Seconds of thrust in a full tank. Standing refills it at the same rate.
@export var capacity := 1.5


func _get_state_defaults() -> Dictionary:
	return {fuel = capacity}


func _get_input_defaults() -> Dictionary:
	return {thrust = false}


func _set_dynamic_velocity(_kcc: KCC, data: KCCData) -> void:
	var fuel: float = data.get_state(&"fuel")
	if data.get_input(&"thrust"):
		var burn := minf(fuel, data.delta)
		data.dynamic_velocity += data.up_direction * acceleration * burn
		data.set_state(&"fuel", fuel - burn)
	elif data.is_grounded:
		data.set_state(&"fuel", minf(fuel + data.delta, capacity))

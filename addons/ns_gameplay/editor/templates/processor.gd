# meta-name: Processor
# meta-description: A boost with a setting, an input and a state
# meta-default: true
extends KCCProcessor

# Characters can share a processor, and a move may be replayed. So keep only settings in variables.
@export var speed_multiplier := 2.0


# The player's script calls set_input(&"boost", true).
func _get_input_defaults() -> Dictionary:
	return {boost = false}


# Each character has its own copy of this state, which is saved and replayed with the character.
func _get_state_defaults() -> Dictionary:
	return {seconds_left = 2.0}


func _set_kinematic_speed(_kcc: KCC, data: KCCData) -> void:
	var seconds_left: float = data.get_state(&"seconds_left")
	if data.get_input(&"boost") and seconds_left > 0.0:
		data.kinematic_speed *= speed_multiplier
		data.set_state(&"seconds_left", seconds_left - data.delta)

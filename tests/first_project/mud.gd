extends KCCProcessor


func _set_kinematic_speed(kcc: KCC, data: KCCData) -> void:
	data.kinematic_speed *= 0.5
	kcc.suppress_processors()

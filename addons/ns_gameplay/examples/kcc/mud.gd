extends KCCProcessor
## Halves the speed. Put it in a [KCCProcessorProvider] under an [Area3D].


func _set_kinematic_speed(kcc: KCC, data: KCCData) -> void:
	data.kinematic_speed *= 0.5
	kcc.suppress_processors()  # No sprinting in mud.

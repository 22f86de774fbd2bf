extends AnimatableBody3D

var open := false:
	set(value):
		open = value
		$Use.prompt_text = "Close" if open else "Open"
		var swing := create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
		var time := 0.0 if $Use.is_restoring() else 0.4
		swing.tween_property(self, "rotation:y", PI / 2 if open else 0.0, time)


func _on_use_interacted(_user: Node, _action_id: StringName) -> void:
	open = not open

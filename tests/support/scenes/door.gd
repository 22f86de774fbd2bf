extends AnimatableBody3D
## A door, under a node that places it. Its child "Use" has "open" in its synced properties.

var open := false:
	set(value):
		open = value
		$Use.prompt_text = "Close" if open else "Open"
		if _swing:
			_swing.kill()
		_swing = create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
		_swing.tween_property(
			self, "rotation:y", PI / 2 if open else 0.0, 0.0 if $Use.is_restoring() else 0.4
		)

var _swing: Tween


func _on_use_interacted(_user: Node, _action_id: StringName) -> void:
	open = not open

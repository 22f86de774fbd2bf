extends StaticBody3D
## A downed friend. Up to three helpers share the bar of the child action "Revive".

var is_down := true:
	set(value):
		is_down = value
		($Use as NsInteractableActor).enabled = is_down
		rotation.z = PI / 2 if is_down else 0.0


func _on_revive_interacted(_user: Node) -> void:
	is_down = false

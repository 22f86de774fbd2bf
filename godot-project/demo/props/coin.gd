extends StaticBody3D
## Taken by walking up to it: its action's trigger is Auto, and the player has an area sensor.

const TURN_SPEED := 2.5


func _process(delta: float) -> void:
	($Mesh as Node3D).rotate_y(TURN_SPEED * delta)


func _execute_interaction(user: Node, _option: NsInteractionOption) -> bool:
	return user.has_method("add_item") and user.call("add_item", "coin")

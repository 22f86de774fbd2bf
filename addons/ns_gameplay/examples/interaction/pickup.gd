extends RigidBody3D
## A pickup. Its child "Use" has "Free When Spent" on, so it goes when the pawn accepts it.

@export var item := "lockpick"


func _execute_interaction(user: Node, _option: NsInteractionOption) -> bool:
	return user.has_method("add_item") and user.call("add_item", item)

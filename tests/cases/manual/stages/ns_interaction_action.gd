extends "../stage.gd"
## Puts the action under an actor.


func parent_for(_node: Node) -> Node:
	var actor := NsInteractableActor.new()
	add_node("Crate").add_child(actor)
	return actor

extends "../stage.gd"
## Puts the sensor on a character that stands beside a usable crate.

var _component := NsInteractionComponent.new()
var _actor := NsInteractableActor.new()


func parent_for(_node: Node) -> Node:
	var character: KCC = add_node("KCC")
	character.add_child(_component)
	var crate: Node3D = add_node("Crate")
	crate.position.x = character.position.x + 1.5
	crate.add_child(_actor)
	return character


func check_result(_subject: Object):
	test.check(_actor in _component.get_targets(), "the sensor finds the crate")

extends "../stage.gd"
## Puts the sensor on a character with a component and a camera, and shows the cursor.


func parent_for(_node: Node) -> Node:
	var character: KCC = add_node("KCC")
	character.add_child(NsInteractionComponent.new())
	character.add_child(Camera3D.new())
	return character


func argument_for(_argument: Dictionary) -> Variant:
	return true

extends "../stage.gd"
## Puts the component on a character, and presses and releases its key.


func parent_for(_node: Node) -> Node:
	return add_node("KCC")


func check_result(subject: Object):
	var presses := test.record(subject.pressed)
	var releases := test.record(subject.released)
	for is_pressed in [true, false]:
		var event := InputEventAction.new()
		event.action = &"interact"
		event.pressed = is_pressed
		get_viewport().push_input(event)
		await test.ticks(2)
	test.check_eq([presses.size(), releases.size()], [1, 1])

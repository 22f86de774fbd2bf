extends "usable_object.gd"
## The switch turns its lamp off, and the player's script passes its key on.


func check_result(subject: Object):
	if subject is KCC:
		var presses := test.record(subject.component.pressed)
		var event := InputEventAction.new()
		event.action = &"interact"
		event.pressed = true
		get_viewport().push_input(event)
		test.check_eq(presses.size(), 1)
	else:
		var user := await add_user()
		test.check(user.interact(subject).succeeded)
		test.check(not subject.lamp.visible)

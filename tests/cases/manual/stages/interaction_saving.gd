extends "../stage.gd"
## A room is as the player left it.


func argument_for(_argument: Dictionary) -> Variant:
	return load(ADDON % "examples/interaction/lockpick")


func check_result(subject: Object):
	subject.get_child(0).is_open = true
	subject.leave_room()
	await test.ticks(2)
	subject.enter_room()
	test.check_eq(subject.get_child_count(), 1)
	test.check(subject.get_child(0).is_open)

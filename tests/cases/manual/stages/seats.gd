extends "../stage.gd"
## The player gets in and out, and is rescued.


func check_result(subject: Object):
	if "rescue_point" in subject:
		test.check_near(subject.player.global_position, subject.rescue_point.global_position, 0.01)
		return
	test.check_eq(subject.seat.occupant, null)
	subject.start_race()
	test.check_eq(subject.seat.occupant, subject.player)


## An action cannot stand in the level by itself.
func argument_for(argument: Dictionary) -> Variant:
	return null if argument.class_name == &"NsInteractionAction" else super(argument)

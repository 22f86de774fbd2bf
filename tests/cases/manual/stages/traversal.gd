extends "../stage.gd"
## The agent reaches a link that leads on to a ledge.

const LEDGE := Vector3(0, 1, -1.2)


func argument_for(argument: Dictionary) -> Variant:
	if argument.name != "link":
		return super(argument)
	return {link_exit_position = LEDGE}


func place(script: GDScript) -> Object:
	add_child(Level.box(Vector3.ONE, LEDGE + Vector3.DOWN / 2.0))
	return super(script)


func check_result(subject: Object):
	if "mantle_to" in source:
		await test.seconds(1.5)
		test.check_near(subject.position, LEDGE, 0.05)

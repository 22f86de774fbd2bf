extends "usable_object.gd"
## The door opens, and the bandage heals.


func argument_for(argument: Dictionary) -> Variant:
	if argument.name != "door":
		return super(argument)
	var door: Node3D = add_node("Door")
	door.position = Vector3(-0.5, 0, -1.5)
	return door


func check_result(subject: Object):
	if "health" in subject:
		await test.seconds(3.0)
		test.check_eq([subject.health, subject.items.size()], [100.0, 0])
	else:
		test.check(get_node("Door/NsMechanism").is_open())
